import type { Refusal } from "@/lib/refusal";
import type { RunEvent } from "./events";
import {
  ancestorsOf,
  destinationOf,
  hasDependenciesDone,
  isStuck,
  joinedTo,
  workWhere,
} from "./queries";
import type { Policy, Run, Work } from "./state";

export const POLICIES: Record<Policy["name"], Policy> = {
  sealed: { name: "sealed", applies: "at-end", reviews: "always", followsTarget: false },
  open: { name: "open", applies: "each-landing", reviews: "on-request", followsTarget: true },
};

// What a run's policy makes of its settings is decided in this file, and nowhere else.

export function appliesEachLanding({ policy }: Run): boolean {
  return policy.applies === "each-landing";
}

export function isReviewWanted({ policy, reviewRequested }: Run): boolean {
  return policy.reviews === "always" || reviewRequested;
}

export function isUngated(run: Run): boolean {
  return run.settings.validate.length === 0;
}

/** One task's `validate: false` says nothing of those that were joined to it. */
export function isGateWaived(run: Run, work: Work): boolean {
  return (
    work.skipGate || [work, ...joinedTo(run, work)].every(({ task }) => task.validate === false)
  );
}

/** A squash that nobody has edited has the very tree that was gated and reviewed. */
export function isPlainSquash({ squashOnto, saved }: Work): boolean {
  return squashOnto !== undefined && saved?.files.length === 0;
}

/** A run that applies each landing has one commit for each task already. */
export function squashes(run: Run): boolean {
  return run.settings.apply === "squash" && !appliesEachLanding(run);
}

/**
 * What judges its commit's message. A subtask's commit reaches no branch, and Weft words a merge
 * as git does, which is no author's to mend.
 */
export function commitCheckOf(run: Run, work: Work): string | undefined {
  const { commitCheck } = run.settings;
  if (commitCheck === null || work.skipGate || destinationOf(run, work) !== null) return undefined;
  return work.kind !== "merge" || work.proposal || work.squashOnto ? commitCheck : undefined;
}

/** The commands its edits must pass; none when the user turned the gate off for it. */
export function gateCommandsOf(run: Run, work: Work): string[] {
  if (isGateWaived(run, work) || work.joined || isPlainSquash(work)) return [];
  const { validate, validateAt } = run.settings;
  const own = [work, ...joinedTo(run, work)].flatMap(
    ({ task }) => (task.validate ?? (validateAt === "task" ? validate : [])) || [],
  );
  // No gate on the whole follows these, so the run's own cannot be left for later.
  const isLastGate =
    work.kind === "merge" || (appliesEachLanding(run) && destinationOf(run, work) === null);
  return [...new Set(isLastGate ? [...own, ...validate] : own)];
}

/** What counts against `budgetUsd`. */
export function spentUsd({ costUsd, settledCostUsd }: Run): number {
  return (costUsd ?? 0) - settledCostUsd;
}

/** The setting whose budget is used up, if one is. */
export function spentBudget(run: Run): "budgetUsd" | "budgetTokens" | null {
  const { budgetUsd, budgetTokens } = run.settings;
  if (budgetUsd !== null && spentUsd(run) >= budgetUsd) return "budgetUsd";
  return budgetTokens !== null && run.spentTokens >= budgetTokens ? "budgetTokens" : null;
}

export function isOverBudget(run: Run): boolean {
  return spentBudget(run) !== null;
}

/** A run that never ends has its budget anew each time its agents begin after running out of work. */
export function budgetRenewal(run: Run): RunEvent[] {
  if (!appliesEachLanding(run) || spentUsd(run) + run.spentTokens === 0) return [];
  const isForAgents = (work: Work): boolean =>
    work.control.starts === "auto" &&
    (work.phase === "pending"
      ? hasDependenciesDone(run, work) && !ancestorsOf(run, work).some(isStuck)
      : ["running", "landing"].includes(work.phase));
  return workWhere(run, isForAgents).length > 0 ? [] : [{ type: "budget-renewed" }];
}

export function queueFault(run: Run): Refusal | null {
  if (!run.policy.followsTarget) return null;
  const message = "The agents of an open run work on this machine.";
  return { code: "not-for-queue", message, hint: "Leave out --queue." };
}
