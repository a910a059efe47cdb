import type { TaskId } from "@/lib/plan/plan";
import { PERSON } from "./attempts/agent-session";
import { workOf } from "./queries";
import type { Reducers } from "./reducers";
import type { Attempt, Control, Run, Work } from "./state";

export const MANUAL: Control = { starts: "manual", lands: "manual" };

export function lastAttemptOf(run: Run, work: Work): Attempt | null {
  return run.attempts.get(work.attempts.at(-1) ?? "") ?? null;
}

/** Whether its latest attempt was claimed by an agent with a role. */
export function wasClaimedBySession(run: Run, work: Work): boolean {
  const holder = lastAttemptOf(run, work)?.holder ?? null;
  return holder !== null && holder !== PERSON;
}

export function isHeldBySession(run: Run, work: Work): boolean {
  return work.phase === "running" && wasClaimedBySession(run, work);
}

/** A task that a manager handed over, and so wants the result of. */
export interface Dispatch {
  client: string;
  /** Names the last result that the client took. */
  collected: string | null;
}

/** An integrator's claim on a finished candidate. */
export interface Integration {
  id: string;
  holder: string;
}

/** The time during which agents take roles. */
export interface RoleSession {
  goal: string;
  active: boolean;
  /** Goes up with each start and resume, which makes every earlier fence stale. */
  epoch: number;
}

/** What those who drive a run from outside have done. */
export type OutsideEvent =
  | { type: "tasks-dispatched"; tasks: TaskId[]; client: string }
  | { type: "result-collected"; work: TaskId; result: string }
  | { type: "target-check-requested" }
  | { type: "target-checked" }
  | { type: "role-session-started"; goal: string }
  | { type: "role-session-resumed" }
  | { type: "role-session-ended" }
  /** Closes a planner's batch of edits, of whatever kinds, with a new revision. */
  | { type: "graph-revised" }
  | { type: "integration-claimed"; work: TaskId; holder: string }
  | { type: "integration-closed"; work: TaskId };

export const outsideReducers: Reducers<OutsideEvent> = {
  "tasks-dispatched"(draft, { tasks, client }) {
    for (const id of tasks) draft.work(id, { dispatch: { client, collected: null } });
  },
  "result-collected"(draft, { work, result }) {
    const { dispatch } = workOf(draft.run, work);
    draft.work(work, { dispatch: dispatch && { ...dispatch, collected: result } });
  },
  "target-check-requested"({ run }) {
    run.targetUnchecked = true;
  },
  "target-checked"({ run }) {
    run.targetUnchecked = false;
  },
  "role-session-started"({ run }, { goal }) {
    run.roleSession = { goal, active: true, epoch: (run.roleSession?.epoch ?? 0) + 1 };
  },
  "role-session-resumed"({ run }) {
    run.roleSession &&= { ...run.roleSession, epoch: run.roleSession.epoch + 1 };
  },
  "role-session-ended"({ run }) {
    run.roleSession &&= { ...run.roleSession, active: false };
  },
  "graph-revised"({ run }) {
    run.revision += 1;
  },
  "integration-claimed"(draft, { work, holder, seq }) {
    draft.work(work, { integration: { id: `i${seq}`, holder } });
  },
  "integration-closed"(draft, { work }) {
    draft.work(work, { integration: null });
  },
};
