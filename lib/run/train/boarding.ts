import { blockerOf, blockerToFinish } from "@/lib/run/blockers";
import type { RunEvent } from "@/lib/run/events";
import { claimHolders } from "@/lib/run/graph/file-claims";
import { chainLengthOf, destinationOf, lastAttemptOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { freeGates, hasEditsToLand, isGated } from "./gates";

/** What holds up every start goes first; then the longest chain; then what finished first. */
function inBoardingOrder(run: Run, finished: Work[]): Work[] {
  const isUrgent = (work: Work): number => Number(work.recheck || work.kind !== "task");
  const finishedAt = (work: Work): number => lastAttemptOf(run, work)?.endedAt ?? 0;
  return finished.toSorted(
    (a, b) =>
      isUrgent(b) - isUrgent(a) ||
      chainLengthOf(run, b) - chainLengthOf(run, a) ||
      finishedAt(a) - finishedAt(b),
  );
}

/**
 * Settles finished work with nothing to land, and puts the next piece on the train. The train's
 * order is fixed, so work boards only once a gate is free for it: until then a more urgent
 * one can pass it, and no failure ahead has it merged again.
 */
export function boardFinished(run: Run): RunEvent[] {
  const finished = claimHolders(run).filter(
    (work) => work.phase === "ready" && !blockerToFinish(run, work),
  );
  const empty = finished.filter((work) => !hasEditsToLand(work));
  if (empty.length > 0) return empty.map(({ id }) => ({ type: "work-settled", work: id }));
  // Hundreds may be in line, and there is no need to order those that cannot go.
  const roomy = freeGates(run) > 0 ? finished : finished.filter((work) => !isGated(run, work));
  const next = inBoardingOrder(run, roomy).find((work) => !blockerOf(run, work, run.updatedAt));
  return next ? [{ type: "car-boarded", work: next.id, into: destinationOf(run, next) }] : [];
}
