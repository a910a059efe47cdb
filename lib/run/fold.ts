import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { reopen, workReducers } from "./attempts/reducers";
import { pullRequestReducers } from "./delivery/pull-request";
import { Draft } from "./draft";
import type { LifeEvent, Recorded, RunEvent, RunStarted } from "./events";
import { fleetReducers } from "./fleet/fleet";
import { outsideReducers } from "./outside";
import { unappliedLandings } from "./queries";
import type { Reducers } from "./reducers";
import { reviewReducers } from "./review/reducers";
import type { Run } from "./state";
import { Table } from "./table";
import { trainReducers } from "./train/reducers";

function begin({ type: _type, at, ...started }: Recorded<RunStarted>): Run {
  return {
    ...started,
    settings: { ...DEFAULT_SETTINGS, ...started.settings },
    startedAt: at,
    updatedAt: at,
    tip: started.base,
    diffBase: started.base,
    targetSeen: started.targetSeen ?? started.base,
    foreign: null,
    work: new Table(),
    tasks: [],
    removed: [],
    revision: 0,
    attempts: new Table(),
    gates: new Table(),
    liveAttempts: [],
    liveGates: [],
    train: [],
    announced: null,
    landings: [],
    rounds: [],
    findings: new Table(),
    fixPassesSpent: 0,
    reviewRequested: false,
    approval: null,
    humanReviews: [],
    dropped: false,
    pullRequest: null,
    roleSession: null,
    fleet: null,
    targetUnchecked: false,
    applied: null,
    holds: [],
    pauses: new Table(),
    notices: [],
    alerted: [],
    costUsd: null,
    driverPid: null,
    driverFault: null,
    stopRequested: false,
  };
}

const lifeReducers: Reducers<LifeEvent> = {
  "driver-started"({ run }, { pid }) {
    run.driverPid = pid;
    run.driverFault = null;
    run.stopRequested = false;
    run.fleet &&= { ...run.fleet, seen: null };
    // A new driver looks again at whatever held the last one.
    run.holds = [];
  },
  "driver-failed"({ run }, { message }) {
    run.driverFault = message;
  },
  "stop-requested"({ run }) {
    run.stopRequested = true;
  },
  "run-resumed"(draft) {
    const { run } = draft;
    run.dropped = false;
    run.fixPassesSpent = 0;
    run.holds = [];
    run.foreign &&= { gate: null };
    for (const [provider, pause] of run.pauses) {
      draft.put("pauses", provider, { ...pause, until: 0 });
    }
    for (const work of [...run.work.values()]) {
      if (work.phase === "failed" && work.setback?.reason === "gate-failed") {
        draft.work(work.id, { phase: "ready", spent: {}, recheck: true });
      } else if (work.phase === "failed") {
        reopen(draft, work);
      } else if (work.phase !== "done" && work.phase !== "cancelled") {
        draft.work(work.id, { spent: {}, recheck: work.phase === "landing" });
      }
    }
    // The cause may have been outside the code, so the gate looks again before a fixer is paid.
    if (run.rounds.at(-1)?.gateVerdict === "failed" && !run.approval) {
      draft.round({ superseded: true });
    }
  },
  "inputs-changed"(draft, { origin, settings, inputs, target, voidsReview }) {
    // An open run leaves what it has applied with the old target, and brings none of it along.
    const leavesAll = draft.run.kind === "open" && unappliedLandings(draft.run).length === 0;
    if (target !== draft.run.target) draft.run.targetSeen = leavesAll ? draft.run.tip : null;
    Object.assign(draft.run, {
      origin,
      settings: { ...DEFAULT_SETTINGS, ...settings },
      inputs,
      target,
    });
    if (!voidsReview) return;
    draft.round({ superseded: true });
    draft.run.train = draft.run.train.map((car) => ({ ...car, gate: null }));
  },
  "hold-placed"({ run }, { hold }) {
    run.holds = [...run.holds.filter(({ kind }) => kind !== hold.kind), hold];
  },
  "hold-lifted"({ run }, { kind }) {
    run.holds = run.holds.filter((hold) => hold.kind !== kind);
  },
  "provider-paused"(draft, { provider, pause }) {
    draft.put("pauses", provider, pause);
  },
  noticed({ run }, { text, work, at }) {
    run.notices = [...run.notices, { text, work, at }];
  },
  alerted({ run }, { key }) {
    run.alerted = [...run.alerted, key];
  },
  applied({ run }, { commit, mode, at }) {
    if (mode === "commits" && commit !== run.base) run.targetSeen = commit;
    run.applied = { commit, mode, at };
    run.holds = run.holds.filter(({ kind }) => kind !== "apply");
    // A drop that arrived while the target was being moved came too late.
    run.dropped = false;
  },
};

const reducers: Reducers<Exclude<RunEvent, RunStarted>> = {
  ...lifeReducers,
  ...workReducers,
  ...trainReducers,
  ...reviewReducers,
  ...pullRequestReducers,
  ...outsideReducers,
  ...fleetReducers,
};

/** Folds events into a run, or into nothing when the first is `run-started`. Neither is changed. */
export function fold(run: Run | null, events: readonly Recorded[]): Run {
  if (run && events.length === 0) return run;
  let draft = run && new Draft(run);
  for (const event of events) {
    if (event.type === "run-started") {
      draft = new Draft(begin(event));
      continue;
    }
    if (!draft) break;
    const reduce = reducers[event.type] as (draft: Draft, event: Recorded) => void;
    reduce(draft, event);
    draft.run.seq = event.seq;
    // A pull request opened the next morning does not make the run take all night.
    if (event.type !== "pull-request-opened") draft.run.updatedAt = event.at;
  }
  if (!draft) throw new Error("A run's log must begin with run-started.");
  return draft.run;
}

export function evolve(run: Run | null, event: Recorded): Run {
  return fold(run, [event]);
}

/** Numbers and dates new events so that they follow the run's last. */
export function record(run: Run | null, events: readonly RunEvent[], now: number): Recorded[] {
  return events.map((event, index) => ({ ...event, seq: (run?.seq ?? 0) + index + 1, at: now }));
}
