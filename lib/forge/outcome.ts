import { takenItemOf } from "@/lib/run/delivery/referral";
import { isReferred } from "@/lib/run/queries";
import { isDismissed } from "@/lib/run/review/outcome";
import type { Finding, Run } from "@/lib/run/state";
import { commitFor } from "./answer";
import { passedNames } from "./feedback";
import type { Check } from "./forge";

export type FeedbackOutcome =
  | "open"
  | "fixed"
  /** The fixer changed nothing for it, and said why. */
  | "unchanged"
  /** There is a commit for a thread, which no reviewer has judged. */
  | "unjudged"
  | "awaits-check"
  | "still-fails"
  | "set-aside";

/** It was settled by the fixer's answer, and not by a change. No view may call it fixed. */
export function isUnchanged(run: Run, finding: Finding): boolean {
  if (finding.state === "open" || isDismissed(finding) || finding.source === "proof") return false;
  if (finding.source === "forge") return outcomeOf(run, finding, []) === "unchanged";
  return finding.note !== null && commitFor(run, finding) === null;
}

/** What became of a finding from the forge. `checks` are those that the forge shows now. */
export function outcomeOf(
  run: Run,
  finding: Finding,
  checks: readonly Pick<Check, "name" | "state">[],
): FeedbackOutcome {
  if (isDismissed(finding)) return "set-aside";
  if (finding.state === "open" && !isReferred(finding)) return "open";
  const about = takenItemOf(run, finding.id)?.about;
  if (about?.kind !== "check") {
    if (commitFor(run, finding) === null) return "unchanged";
    return finding.state === "open" ? "unjudged" : "fixed";
  }
  if (finding.state !== "open") return "fixed";
  if (run.pullRequest?.pushed !== run.tip) return "awaits-check";
  if (passedNames(checks).includes(about.name)) return "fixed";
  const isRed = checks.some(({ name, state }) => name === about.name && state === "failed");
  return isRed ? "still-fails" : "awaits-check";
}
