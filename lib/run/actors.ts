import type { TaskId } from "@/lib/plan/plan";
import type { Refusal } from "@/lib/refusal";

export const SESSION_ROLES = ["orchestrator", "planner", "worker", "integrator"] as const;

export type SessionRole = (typeof SESSION_ROLES)[number];

/** Who sends an intent. */
export type Actor =
  | { kind: "person" }
  /** An agent of the user's own that runs `weft` in a shell, and says so with WEFT_ROLE. */
  | { kind: "assistant" }
  /** An MCP client of the user's own. */
  | { kind: "client"; role: SessionRole; name: string }
  /** An agent or a gate that Weft started, or any process that descends from one. */
  | { kind: "agent"; run: string | null; task: TaskId | null }
  /** Weft itself, reporting what it has seen or done. */
  | { kind: "driver" };

export const DRIVER: Actor = { kind: "driver" };

export type Capacity = Exclude<Actor["kind"], "client"> | SessionRole;

export const USERS = ["person", "assistant"] as const;
export const USERS_AND_AGENTS = [...USERS, "agent"] as const;
const MANAGERS = [...USERS, "orchestrator"] as const;
const PLANNERS = [...MANAGERS, "planner"] as const;
const JUDGES = ["person", "orchestrator"] as const;

/**
 * Who may send what; an intent that is not listed is the driver's report. An agent has a right only
 * over the subtasks of its own task. The last two rows are for what any intent may come to.
 */
export const RIGHTS = {
  "approve-plan": MANAGERS,
  replan: MANAGERS,
  "edit-spec": USERS,
  "save-plan": USERS,

  "add-tasks": [...PLANNERS, "agent"],
  "edit-task": PLANNERS,
  "join-tasks": MANAGERS,
  "reopen-task": PLANNERS,
  "take-follow-up": MANAGERS,
  skip: [...PLANNERS, "agent"],
  retry: PLANNERS,
  answer: PLANNERS,
  tell: MANAGERS,

  start: USERS_AND_AGENTS,
  recall: USERS,
  take: [...MANAGERS, "agent"],
  checkpoint: [...USERS_AND_AGENTS, "driver"],
  submit: [...USERS, "worker", "integrator", "agent"],
  release: [...MANAGERS, "agent", "driver"],
  entrust: MANAGERS,
  land: [...USERS, "integrator", "agent"],
  "waive-gate": ["person", "driver"],

  stop: [...MANAGERS, "driver"],
  resume: MANAGERS,
  refresh: [...MANAGERS, "integrator"],
  "dismiss-needs": ["person"],
  "choose-queue": [...MANAGERS, "driver"],

  "request-review": MANAGERS,
  comment: JUDGES,
  "edit-comment": JUDGES,
  resolve: JUDGES,
  reopen: JUDGES,
  "request-changes": JUDGES,
  approve: JUDGES,
  drop: ["person"],
  "take-feedback": ["person"],
  "leave-out-feedback": ["person"],
  "reject-feedback": ["person"],
  "watch-pull-request": ["person", "driver"],

  "note-dispatch": MANAGERS,
  "collect-result": [...MANAGERS, "agent"],
  "start-session": MANAGERS,
  "resume-session": MANAGERS,
  "end-session": MANAGERS,
  "close-revision": [...USERS, "planner"],
  "claim-integration": MANAGERS,
  "close-integration": [...MANAGERS, "worker", "integrator"],
  "hold-back": [...USERS, "worker", "integrator"],

  "change-gate": JUDGES,
  "approve-red-gate": ["person"],
} as const satisfies Record<string, readonly Capacity[]>;

export function capacityOf(actor: Actor): Capacity {
  return actor.kind === "client" ? actor.role : actor.kind;
}

export function actorName(actor: Actor): string {
  switch (actor.kind) {
    case "person":
      return "A person";
    case "assistant":
      return "One of the user's agents";
    case "client":
      return `The ${actor.role} ${actor.name} (MCP)`;
    case "agent":
      return actor.task === null ? "An agent of a run" : `The agent of task ${actor.task}`;
    case "driver":
      return "Weft";
  }
}

/** `what` follows "may". */
export function forbidden(actor: Actor, what: string): Refusal {
  const name = actorName(actor).replace(/^./, (first) => first.toLowerCase());
  return {
    code: actor.kind === "client" ? "wrong-role" : "not-a-person",
    message: `Only a person may ${what}, and this comes from ${name}. Nothing was changed.`,
    hint: "Say what you need in your result, and the user will decide.",
  };
}
