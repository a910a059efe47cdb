import type { TaskId } from "@/lib/plan/plan";

/** A task that a client handed over, and so wants the result of. */
export interface Dispatch {
  client: string;
  /** Names the last result that the client took. */
  collected: string | null;
}

/** An integrator's claim on finished work. */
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

/** What MCP clients have done. */
export type ClientEvent =
  | { type: "tasks-dispatched"; tasks: TaskId[]; client: string }
  | { type: "result-collected"; work: TaskId; result: string }
  | { type: "role-session-started"; goal: string }
  | { type: "role-session-resumed" }
  | { type: "role-session-ended" }
  /** Closes a planner's batch of edits, of whatever kinds, with a new revision. */
  | { type: "graph-revised" }
  | { type: "integration-claimed"; work: TaskId; holder: string }
  | { type: "integration-closed"; work: TaskId };
