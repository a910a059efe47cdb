import { withDefaults } from "@/lib/config/settings";
import { messageReducers } from "./attempts/messages";
import { workReducers } from "./attempts/reducers";
import { candidateReducers } from "./candidates/reducers";
import { clientReducers } from "./clients/reducers";
import { pullRequestReducers } from "./delivery/pull-request";
import { Draft, type Reducers } from "./draft";
import { lifeReducers } from "./driving/reducers";
import type { Recorded, RunEvent, RunStarted } from "./events";
import { fleetReducers } from "./fleet/fleet";
import { graphReducers } from "./graph/reducers";
import { lockstepReducers } from "./lockstep/lockstep";
import { UNBOUND } from "./lockstep/types";
import { noteReducers } from "./notes/notes";
import { planningReducers } from "./planning/reducers";
import { POLICIES } from "./policy";
import { poolReducers } from "./pool/pool";
import { NO_CEILINGS } from "./pool/types";
import { reviewReducers } from "./review/reducers";
import type { Run } from "./state";
import { Table } from "./table";
import { trainReducers } from "./train/reducers";

function begin({ type: _type, at, kind, ...started }: Recorded<RunStarted>): Run {
  return {
    ...started,
    policy: POLICIES[kind],
    settings: withDefaults(started.settings),
    startedAt: at,
    updatedAt: at,
    tip: started.base,
    diffBase: started.base,
    targetSeen: started.targetSeen ?? started.base,
    foreign: null,
    planning: null,
    work: new Table(),
    tasks: [],
    removed: [],
    revision: 0,
    attempts: new Table(),
    gates: new Table(),
    liveAttempts: [],
    liveGates: [],
    gatesTakeTurns: false,
    train: [],
    announced: null,
    landings: [],
    rounds: [],
    findings: new Table(),
    notes: { decisions: [], followUps: [] },
    fixPassesSpent: 0,
    reviewRequested: false,
    approval: null,
    humanReviews: [],
    awaitsApproval: false,
    dropped: false,
    pullRequest: null,
    roleSession: null,
    fleet: null,
    ceilings: NO_CEILINGS,
    targetUnchecked: false,
    applied: null,
    lockstep: UNBOUND,
    holds: [],
    pauses: new Table(),
    messages: [],
    notices: [],
    alerted: [],
    dismissedNeeds: [],
    costUsd: null,
    settledCostUsd: 0,
    spentTokens: 0,
    driverPid: null,
    driverFault: null,
    revivals: 0,
    stopRequested: false,
  };
}

const reducers: Reducers<Exclude<RunEvent, RunStarted>> = {
  ...lifeReducers,
  ...planningReducers,
  ...graphReducers,
  ...workReducers,
  ...candidateReducers,
  ...messageReducers,
  ...trainReducers,
  ...reviewReducers,
  ...noteReducers,
  ...pullRequestReducers,
  ...poolReducers,
  ...lockstepReducers,
  ...clientReducers,
  ...fleetReducers,
};

/** What someone does the next morning does not make the run take all night. */
const AFTERTHOUGHTS: RunEvent["type"][] = [
  "pull-request-opened",
  "pull-request-observed",
  "pull-request-watched",
  "pull-request-passed-on",
  "feedback-left",
  "needs-dismissed",
];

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
    if (!AFTERTHOUGHTS.includes(event.type)) draft.run.updatedAt = event.at;
  }
  if (!draft) throw new Error("A run's log must begin with run-started.");
  return draft.run;
}

/** Numbers and dates new events so that they follow the run's last. */
export function record(run: Run | null, events: readonly RunEvent[], now: number): Recorded[] {
  return events.map((event, index) => ({ ...event, seq: (run?.seq ?? 0) + index + 1, at: now }));
}

/** The run as these events would leave it. Nothing is recorded. */
export function after(run: Run, events: readonly RunEvent[], now = run.updatedAt): Run {
  return fold(run, record(run, events, now));
}
