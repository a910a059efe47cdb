import { UNKNOWN_USAGE } from "@/lib/agents/report";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { NOTHING_SURVEYED } from "@/lib/proof/types";
import { accept, type Intent } from "@/lib/run/accept";
import { DRIVER, RIGHTS } from "@/lib/run/actors";
import type { Recorded, RunEvent } from "@/lib/run/events";
import { fold, record } from "@/lib/run/fold";
import { schedule } from "@/lib/run/schedule";
import type { Run } from "@/lib/run/state";
import { resultBlock } from "../rig/steered";

export function task(id: string, more: object = {}) {
  return { id, title: id, content: `Build ${id}.`, dependencies: [], done: false, ...more };
}

export function agentEnding(end: object, usage = UNKNOWN_USAGE) {
  return { kind: "agent", report: { end, tail: "", usage, session: null } };
}

export function saying(fields: object = {}, usage = UNKNOWN_USAGE) {
  return agentEnding({ kind: "finished", text: resultBlock(fields) }, usage);
}

export function snapshotOf(edits: object) {
  return { edits, markers: [], nested: [], dropped: [], strayed: null };
}

/** The pure rules with a log and a clock, and nothing else. */
export class Model {
  run: Run = null;
  log: Recorded[] = [];
  now = 1_000_000;
  /** What `decide` finds when a round looks at the tests. */
  survey = NOTHING_SURVEYED;
  /** Called for each event, with the run before and after it. */
  onEvent: (event: Recorded, before: Run, after: Run) => void = null;
  /** Called for each intent, with whether it was accepted. */
  onIntent: (intent: Intent, actor, isAccepted: boolean, before: Run) => void = null;

  /** With null for the tasks, a planner is asked for them. */
  constructor(
    tasks: object[],
    settings: object = {},
    cases: object[] = [],
    kind = "sealed",
    origin = {},
  ) {
    this.append([
      {
        type: "run-started",
        id: "r",
        kind,
        origin: {
          checkout: "/repo",
          startBranch: "main",
          planPath: null,
          specPath: null,
          format: "weft",
          selection: {},
          overrides: {},
          ...origin,
        },
        settings: { ...DEFAULT_SETTINGS, provider: "claude", validate: ["check"], ...settings },
        inputs: { spec: null, reviewGuide: null, testingGuide: null, cases },
        branch: "graph/r",
        target: "main",
        base: "base",
      },
    ]);
    this.send(tasks ? { type: "load-plan", tasks } : { type: "request-plan", unseen: false });
  }

  append(events: RunEvent[]) {
    // As in the store, an event is what survives JSON.
    for (const event of record(this.run, JSON.parse(JSON.stringify(events)), this.now)) {
      const before = this.run;
      this.run = fold(before, [event]);
      this.log.push(event);
      this.onEvent?.(event, before, this.run);
    }
  }

  /** By default a person sends what a person may, and the driver the rest. */
  send(intent: Intent, actor = RIGHTS[intent.type] ? { kind: "person" } : DRIVER) {
    const decision = accept(this.run, actor, intent, this.now);
    const before = this.run;
    if (decision.ok) this.append(decision.value);
    this.onIntent?.(intent, actor, decision.ok, before);
    return decision;
  }

  /** Records what `schedule` decides, and returns the rest. */
  decide() {
    const decided = schedule(this.run, this.now);
    this.append(decided.events);
    if (!decided.effects.some(({ type }) => type === "survey")) return decided;
    this.send({ type: "record-survey", round: this.run.rounds.length, survey: this.survey });
    return this.decide();
  }

  /** The live attempt of a piece of work. */
  attemptOn(work: string) {
    return this.run.attempts.get(this.run.work.get(work).current);
  }

  /** Ends the work's live attempt with one file changed, and lets the rules go on. */
  end(work: string, ending: object) {
    const { id } = this.attemptOn(work);
    const snapshot = snapshotOf({ base: this.run.tip, head: `${id}-edits`, files: [work] });
    this.send({ type: "finish-attempt", attempt: id, ending, snapshot });
    return this.decide();
  }
}
