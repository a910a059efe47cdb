import { isInLineForGate } from "@/lib/run/blockers";
import { allAttemptsOf } from "@/lib/run/candidates/queries";
import type { Recorded } from "@/lib/run/events";
import { fold } from "@/lib/run/fold";
import { attemptsOf, dependenciesOf, subtasksOf } from "@/lib/run/queries";
import { type Observed, type Standing, standing, type WaitingFor } from "@/lib/run/standing";
import type { Run, Work } from "@/lib/run/state";
import {
  candidateOfJob,
  isAttempt,
  type Job,
  jobName,
  jobVerdict,
  nodeOfWork,
  stepOfJob,
} from "./graph-nodes";
import { setupText } from "./setup";

export interface Interval {
  from: number;
  to: number;
}

export interface Span extends Interval {
  kind: "setup" | "agent" | "gate" | "failed" | "wait";
  label: string;
  job: string | null;
  /** A task's candidates run side by side, so each has a lane in its row. They count from 1. */
  lane?: number;
}

export interface Timeline extends Interval {
  /** By graph node, for those that have begun. */
  rows: Map<string, Span[]>;
  /** When nothing at all ran, and why. */
  waits: (Interval & { label: string })[];
}

/** Shorter gaps are only Weft moving from one thing to the next. */
const SHORTEST_WAIT = 2_000;

export const WAIT_LABELS: Record<WaitingFor, string> = {
  plan: "Waiting for your approval of the plan",
  review: "Waiting for your review",
  answer: "Waiting for an answer",
  "usage-limit": "Waiting out a usage limit",
  budget: "Budget reached",
  limit: "Waiting for a limit that runs share",
  login: "Waiting for a login",
  apply: "Waiting to apply",
  branch: "Waiting for the branch",
  claim: "Waiting for a claimed task",
  merge: "Waiting for a merge",
  worker: "Waiting for a worker",
  tasks: "Waiting for tasks",
};

function waitLabel({ state, waitingFor }: Standing, hadDriver: boolean): string {
  if (waitingFor) return WAIT_LABELS[waitingFor];
  if (state === "failed") return "Failed, until resumed";
  if (state === "done") return "Done, until resumed";
  return hadDriver ? "Git work between steps" : "Stopped";
}

/** The gaps in `busy`, which is sorted by start. */
function gapsIn(busy: readonly Interval[], whole: Interval): Interval[] {
  const gaps: Interval[] = [];
  let reached = whole.from;
  for (const { from, to } of [...busy, { from: whole.to, to: whole.to }]) {
    if (from - reached >= SHORTEST_WAIT) gaps.push({ from: reached, to: from });
    reached = Math.max(reached, to);
  }
  return gaps;
}

const RESTARTS: Recorded["type"][] = ["driver-started", "run-resumed", "inputs-changed"];

/** Replays the log to the middle of each gap, and asks where the run stood. */
function explain(
  gaps: readonly Interval[],
  events: readonly Recorded[],
  driverAlive: boolean,
): Timeline["waits"] {
  let run: Run | null = null;
  return gaps.map((gap) => {
    const now = (gap.from + gap.to) / 2;
    const seen = Math.max(1, events.findLastIndex(({ at }) => at <= now) + 1);
    run = fold(run, events.slice(run?.seq ?? 0, seen));
    // Whatever a person changed meanwhile, a driver that had to start was not there before.
    const endsInRestart = events
      .slice(seen)
      .some(({ type, at }) => at <= gap.to && RESTARTS.includes(type));
    const hadDriver = !run.stopRequested && (events[seen] ? !endsInRestart : driverAlive);
    if (run.driverPid === null && endsInRestart) return { ...gap, label: "Starting" };
    return { ...gap, label: waitLabel(standing(run, { now, driverAlive: hadDriver }), hadDriver) };
  });
}

/** A driver that died could not say when, so what it left running ends at the last sign of life. */
function lastSigns(events: readonly Recorded[]): Interval[] {
  return events.flatMap((event, index) => {
    if (event.type !== "driver-started") return [];
    const before = events.findLast(
      ({ type }, earlier) => earlier < index && type !== "run-resumed" && type !== "inputs-changed",
    );
    return [{ from: before?.at ?? event.at, to: event.at }];
  });
}

/** When each piece of work let its dependants go; more than once if the branch was reset. */
function settlings(events: readonly Recorded[]): Map<string, number[]> {
  const times = new Map<string, number[]>();
  for (const event of events) {
    if (event.type !== "landed" && event.type !== "work-settled") continue;
    times.set(event.work, [...(times.get(event.work) ?? []), event.at]);
  }
  return times;
}

/** The time between a task's jobs, which are in order, and since the last if it is in line. */
function waitsBetween(run: Run, work: Work, jobs: readonly Job[], end: number): Span[] {
  // In an open run, and for a parent, it is a person or a subtask that takes the time.
  if (run.policy.name !== "sealed" || work.kind !== "task" || subtasksOf(run, work).length > 0)
    return [];
  return jobs.flatMap((job, index): Span[] => {
    const next = jobs[index + 1];
    const hasAsked = isAttempt(job) && job.outcome?.kind === "needs-help";
    if (job.endedAt === null || hasAsked || (!next && !isInLineForGate(run, work))) return [];
    if (candidateOfJob(run, job)) return [];
    const label = next && isAttempt(next) ? "Waiting for its next attempt" : "In line for the gate";
    return [{ kind: "wait", label, job: null, from: job.endedAt, to: next?.startedAt ?? end }];
  });
}

/** The time a task spent ready but not started, and waiting for an answer. */
function waitsOfWork(run: Run, work: Work, settled: Map<string, number[]>, end: number): Span[] {
  const attempts = attemptsOf(run, work);
  const waits: Span[] = attempts.flatMap(({ outcome, endedAt }, index): Span[] => {
    if (outcome?.kind !== "needs-help" || endedAt === null) return [];
    const to = attempts[index + 1]?.startedAt ?? (work.phase === "blocked" ? end : endedAt);
    return [{ kind: "wait", label: "Waiting for an answer", job: null, from: endedAt, to }];
  });
  const [first] = allAttemptsOf(run, work);
  if (first && work.kind === "task" && run.policy.name === "sealed") {
    const freed = dependenciesOf(run, work)
      .flatMap(({ id }) => settled.get(id) ?? [])
      .filter((at) => at <= first.startedAt);
    waits.push({
      kind: "wait",
      label: "Ready, waiting for its turn",
      job: null,
      from: Math.max(run.startedAt, ...freed),
      to: first.startedAt,
    });
  }
  return waits;
}

/** Who ran when, and what the run waited on. `events` is the whole log behind `run`. */
export function timeline(run: Run, events: readonly Recorded[], observed: Observed): Timeline {
  const { state } = standing(run, observed);
  const end =
    state === "running" || state === "waiting"
      ? Math.max(observed.now, run.updatedAt)
      : run.updatedAt;
  const undriven = lastSigns(events);

  function spanOf(job: Job): Span {
    const verdict = jobVerdict(job, observed.driverAlive);
    const to = job.endedAt ?? end;
    const isOutsiders = isAttempt(job) && job.holder !== null;
    const death = isOutsiders
      ? undefined
      : undriven.find((gap) => job.startedAt < gap.to && gap.to <= to);
    const kind = isAttempt(job) ? "agent" : "gate";
    return {
      kind: verdict.state === "failed" ? "failed" : kind,
      label: `${jobName(run, job)}: ${verdict.words.toLowerCase()}`,
      job: job.id,
      lane: candidateOfJob(run, job)?.number,
      from: job.startedAt,
      to: death?.from ?? to,
    };
  }

  const rows = new Map<string, Span[]>();
  const add = (node: string, span: Span): void =>
    void rows.set(node, [...(rows.get(node) ?? []), span]);
  // The gate on the base ran before the log began.
  const gates = [...run.gates.values()].filter(({ purpose }) => purpose !== "base");
  const jobs: Job[] = [...run.attempts.values(), ...gates].sort(
    (a, b) => a.startedAt - b.startedAt,
  );
  const setUpAt = new Map(
    events.flatMap((event) =>
      event.type === "job-set-up" ? [[event.job, event.at] as const] : [],
    ),
  );
  const jobsOf = new Map<string | null, Job[]>();
  const busy = jobs.map((job) => {
    jobsOf.set(job.work, [...(jobsOf.get(job.work) ?? []), job]);
    const work = job.work === null ? undefined : run.work.get(job.work);
    const span = spanOf(job);
    const node = work ? nodeOfWork(work) : stepOfJob(job);
    const ready = Math.min(setUpAt.get(job.id) ?? span.from, span.to);
    if (job.setup) {
      const label = `${jobName(run, job)}: ${setupText(job.setup)}`;
      add(node, { ...span, kind: "setup", label, to: ready });
    }
    add(node, { ...span, from: ready });
    return span;
  });
  const settled = settlings(events);
  for (const work of run.work.values()) {
    // A winner's attempts are its task's.
    if (work.candidate && work.phase === "done") continue;
    const waits = [
      ...waitsOfWork(run, work, settled, end),
      ...waitsBetween(run, work, jobsOf.get(work.id) ?? [], end),
    ];
    for (const span of waits) if (span.to - span.from >= SHORTEST_WAIT) add(nodeOfWork(work), span);
  }
  const whole = { from: run.startedAt, to: end };
  return { ...whole, rows, waits: explain(gapsIn(busy, whole), events, observed.driverAlive) };
}

const TICK_SECONDS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200,
];
const MOST_TICKS = 6;
const DAY = 86_400_000;

/** Round times to mark on the axis. */
export function ticksOf({ from, to }: Interval): number[] {
  const least = (to - from) / MOST_TICKS;
  const step =
    TICK_SECONDS.map((seconds) => seconds * 1000).find((each) => each >= least) ??
    Math.ceil(least / DAY) * DAY;
  return Array.from(
    { length: Math.floor((to - from) / step) + 1 },
    (_, index) => from + index * step,
  );
}
