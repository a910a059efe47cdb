import { UNKNOWN_USAGE } from "@/lib/agents/report";
import { DEFAULT_SETTINGS, type Role, type Settings } from "@/lib/config/settings";
import type { Recorded, RunEvent } from "@/lib/run/events";
import { fold } from "@/lib/run/fold";
import type { Outcome } from "@/lib/run/state";

export const EDITS = { base: "base", head: "edited", files: ["a.txt"] };

export function tasksOf(graph: Record<string, string[]>) {
  return Object.entries(graph).map(([id, dependencies]) => ({
    id,
    title: `Task ${id}`,
    content: "Do it.",
    dependencies,
    done: false,
  }));
}

/** A log written by hand, with times in seconds. */
export function story(graph: Record<string, string[]>, settings: Partial<Settings> = {}) {
  const events: Recorded[] = [];
  const at = (second: number, ...added: RunEvent[]) => {
    for (const event of added) events.push({ ...event, seq: events.length + 1, at: second * 1000 });
  };
  at(
    0,
    {
      type: "run-started",
      id: "r1",
      kind: "sealed",
      branch: "graph/r1",
      target: "main",
      base: "base",
      origin: {
        checkout: "/repo",
        startBranch: "main",
        planPath: null,
        specPath: null,
        format: "weft",
        selection: {},
        overrides: {},
      },
      settings: { ...DEFAULT_SETTINGS, provider: "claude", validate: ["npm test"], ...settings },
      inputs: { spec: null, reviewGuide: null, testingGuide: null, cases: [] },
    },
    { type: "tasks-added", tasks: tasksOf(graph), control: { starts: "auto", lands: "auto" } },
    { type: "driver-started", pid: 100 },
  );
  return { events, at, run: () => fold(null, events) };
}

export function started(attempt: string, work: string, role: Role = "worker"): RunEvent {
  return {
    type: "attempt-started",
    attempt,
    work,
    role,
    provider: "claude",
    model: null,
    holder: null,
    start: { kind: "fresh", base: "base" },
  };
}

export function ended(
  attempt: string,
  outcome: Outcome = { kind: "done", summary: "Done.", unchanged: false },
): RunEvent {
  return { type: "attempt-ended", attempt, outcome, edits: EDITS, usage: UNKNOWN_USAGE };
}

export function landed(work: string): RunEvent[] {
  return [
    { type: "car-boarded", work, into: null },
    { type: "landed", work, commit: `commit-${work}` },
  ];
}
