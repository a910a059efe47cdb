import type { Refusal } from "@/lib/refusal";
import { SESSION_ROLES, type SessionRole } from "@/lib/run/actors";

const ANYONE = SESSION_ROLES;
const ORCHESTRATOR = ["orchestrator"] as const;

/** Who may do what. The MCP server and the hook both ask here, and nowhere else. */
const POLICY = {
  edit_files: ["worker"],

  weft_read_graph: ANYONE,
  weft_start: ORCHESTRATOR,
  weft_end: ORCHESTRATOR,
  weft_resume: ORCHESTRATOR,
  weft_claim_ready: ORCHESTRATOR,
  weft_claim_integration: ORCHESTRATOR,
  weft_abandon_assignment: ORCHESTRATOR,
  weft_apply_ops: ["planner"],
  weft_record_result: ["worker"],
  weft_submit_candidate: ["worker"],
  weft_request_replan: ["worker", "integrator"],
  weft_advance_integration: ["integrator"],
  weft_record_integration_outcome: ["integrator"],

  dispatch_task: ORCHESTRATOR,
  list_active_workers: ANYONE,
  get_pending_results: ORCHESTRATOR,
  wait_for_results: ORCHESTRATOR,
  cancel_task: ORCHESTRATOR,
  inspect_task: ANYONE,

  check_plan: ANYONE,
  start_run: ORCHESTRATOR,
  start_from_text: ORCHESTRATOR,
  show_plan: ANYONE,
  show_limits: ANYONE,
  list_runs: ANYONE,
  run_status: ANYONE,
  run_report: ANYONE,
  wait_for_run: ANYONE,
  resume_run: ORCHESTRATOR,
  stop_run: ORCHESTRATOR,
  answer_task: ORCHESTRATOR,
  tell_agent: ORCHESTRATOR,
  retry_task: ORCHESTRATOR,
  skip_task: ORCHESTRATOR,
  take_follow_up: ORCHESTRATOR,
  request_review: ORCHESTRATOR,
  review_diff: ANYONE,
  add_comment: ORCHESTRATOR,
  request_changes: ORCHESTRATOR,
  approve_result: ORCHESTRATOR,

  start_batch: ORCHESTRATOR,
  list_batches: ANYONE,
  batch_status: ANYONE,
  wait_for_batch: ANYONE,
  resume_batch: ORCHESTRATOR,
  stop_batch: ORCHESTRATOR,
} as const satisfies Record<string, readonly SessionRole[]>;

export type Action = keyof typeof POLICY;
export type ToolName = Exclude<Action, "edit_files">;

export const TOOL_NAMES = Object.keys(POLICY).filter((name) => name !== "edit_files") as ToolName[];

export function rolesFor(action: Action): readonly SessionRole[] {
  return POLICY[action];
}

/** Null if the role may do it. */
export function roleRefusal(role: SessionRole, action: Action): Refusal | null {
  const allowed = rolesFor(action);
  if (allowed.includes(role)) return null;
  const what = action === "edit_files" ? "edit files" : `call ${action}`;
  const [first] = allowed;
  const how =
    role === "orchestrator"
      ? `Hand it to the weft-${first} subagent, or to a client started with WEFT_ROLE=${first}.`
      : "Say what is needed in your answer to the orchestrator.";
  return {
    code: "wrong-role",
    message: `The ${role} may not ${what}: that is for the ${allowed.join(" or the ")}.`,
    hint: how,
  };
}

/** The agents that Weft starts itself have a job of their own, and manage nothing. */
const ENGINE_ROLES = ["resolver", "reviewer", "tester", "fixer", "judge"];

/** The role that a variable, a flag or a subagent's name stands for. */
export function roleNamed(name: string | null | undefined): SessionRole | null {
  const word = name
    ?.trim()
    .toLowerCase()
    .replace(/^weft[-_:]/, "");
  return SESSION_ROLES.find((role) => role === word) ?? null;
}

/** The role that WEFT_ROLE gives; null for a value that names none. */
export function roleInVariable(env: Record<string, string | undefined>): SessionRole | null {
  const { WEFT_ROLE: value = "", WEFT_RUN: run } = env;
  // A run's planner shares only its name with the role of a client.
  const isOfEngine = ENGINE_ROLES.includes(value) || (value === "planner" && run);
  return isOfEngine ? "worker" : roleNamed(value);
}

export function unknownRole(name: string): Refusal {
  const hint = `Use one of ${SESSION_ROLES.join(", ")}.`;
  return { code: "unknown-role", message: `There is no role named "${name}".`, hint };
}
