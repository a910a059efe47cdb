import type { Role } from "@/lib/config/settings";
import type { Work, WorkKind } from "@/lib/run/state";

/** What sets one role's attempts apart. Its prompt is the file of its name in lib/prompts. */
interface RoleTraits {
  /** It is told about one task, the result as a whole, or what the user asked for. */
  sees: "task" | "whole" | "request";
  /** What its attempt becomes: edits for the train, or else a report, without them. */
  gives: "edits" | "findings" | "plan" | "choice";
}

export const ROLE_TRAITS: Record<Role, RoleTraits> = {
  worker: { sees: "task", gives: "edits" },
  resolver: { sees: "task", gives: "edits" },
  fixer: { sees: "whole", gives: "edits" },
  reviewer: { sees: "whole", gives: "findings" },
  tester: { sees: "whole", gives: "findings" },
  planner: { sees: "request", gives: "plan" },
  judge: { sees: "task", gives: "choice" },
};

const ROLE_FOR: Record<WorkKind, Role> = {
  task: "worker",
  fix: "fixer",
  merge: "resolver",
  review: "reviewer",
  test: "tester",
  plan: "planner",
  candidate: "worker",
  judge: "judge",
};

/** The role of the work's next attempt. */
export function roleOf(work: Work): Role {
  if (work.rewording) return work.rewording.role;
  return work.conflicts.length > 0 ? "resolver" : ROLE_FOR[work.kind];
}

export function isReview(work: Work): boolean {
  return ROLE_TRAITS[ROLE_FOR[work.kind]].gives === "findings";
}

/** Its result is what its agent says, and none of its edits is kept. */
export function onlyReports(work: Work): boolean {
  return ROLE_TRAITS[ROLE_FOR[work.kind]].gives !== "edits";
}

/** A resolver writes even for a read-only task, whose subtasks may have made it conflict. */
export function isReadOnly(work: Work, role: Role): boolean {
  return role === "worker" && work.task.readOnly === true;
}

/** It reads its worktree, and neither builds nor runs anything there. */
export function onlyLooks(role: Role): boolean {
  return role === "reviewer" || role === "planner" || role === "judge";
}
