import type { RunEvent } from "@/lib/run/events";
import type { FindingId, Run } from "@/lib/run/state";
import type { TakenItem } from "./types";

export function takenItemOf(run: Run, finding: FindingId): TakenItem | undefined {
  return run.pullRequest?.items.find((item) => item.finding === finding);
}

/** An agent can say that a failed check is not fixed yet, but only the forge that it is. */
export function verdictOn(
  run: Run,
  finding: FindingId,
  fixed: boolean,
  evidence: string,
): RunEvent {
  return fixed && takenItemOf(run, finding)?.about.kind === "check"
    ? { type: "finding-referred", finding, evidence }
    : { type: "finding-judged", finding, fixed, evidence };
}

/**
 * With no reviewer to judge a fix, its finding goes back to whoever raised it: a person here, or
 * the forge, for a check and for a thread that nobody here asked to have fixed.
 */
export function withoutVerdict(run: Run, finding: FindingId): RunEvent {
  const item = takenItemOf(run, finding);
  return item?.unasked || item?.about.kind === "check"
    ? { type: "finding-referred", finding, evidence: "No reviewer has judged the fix." }
    : { type: "finding-held", finding };
}
