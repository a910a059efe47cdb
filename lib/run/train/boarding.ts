import type { RunEvent } from "@/lib/run/events";
import { limitOf } from "@/lib/run/fleet/fleet";
import { claimHolders, isFinished, mayBoard } from "@/lib/run/graph/file-claims";
import {
  attemptsOf,
  chainLengthOf,
  destinationOf,
  gateCommandsOf,
  workOf,
} from "@/lib/run/queries";
import type { Car, Run, Work } from "@/lib/run/state";
import { gateState, takesSubtasks } from "./plan";

function hasEditsToLand(work: Work): boolean {
  return work.kind === "merge" || (work.saved?.files.length ?? 0) > 0;
}

function isGated(run: Run, work: Work): boolean {
  return gateCommandsOf(run, work).length > 0;
}

function occupiesGate(run: Run, { work, into, build, gate }: Car): boolean {
  // A car that stands still until its parent's agent is done must hold nobody back.
  if (into !== null && !takesSubtasks(run, workOf(run, into))) return false;
  if ((build && build.kind !== "commit") || !isGated(run, workOf(run, work))) return false;
  return ["due", "running"].includes(gateState(run, gate).kind);
}

/** How many more cars could go to a gate at once. */
export function freeGates(run: Run): number {
  const occupied = run.train.filter((car) => occupiesGate(run, car)).length;
  return limitOf(run, "gateConcurrency") - occupied;
}

export function isInLineForGate(run: Run, work: Work): boolean {
  return (
    isFinished(run, work) &&
    work.control.lands === "auto" &&
    hasEditsToLand(work) &&
    isGated(run, work)
  );
}

/** What holds up every start goes first; then the longest chain; then what finished first. */
function inBoardingOrder(run: Run, candidates: Work[]): Work[] {
  const isUrgent = (work: Work): number => Number(work.recheck || work.kind !== "task");
  const finishedAt = (work: Work): number => attemptsOf(run, work).at(-1)?.endedAt ?? 0;
  return candidates.toSorted(
    (a, b) =>
      isUrgent(b) - isUrgent(a) ||
      chainLengthOf(run, b) - chainLengthOf(run, a) ||
      finishedAt(a) - finishedAt(b),
  );
}

/**
 * Puts finished candidates on the train, and settles those with nothing to land. The train's order
 * is fixed, so a candidate boards only once a gate is free for it: until then a more urgent one can
 * pass it, and no failure ahead has it merged again.
 */
export function boardCandidates(run: Run): RunEvent[] {
  const holders = claimHolders(run);
  const finished = holders.filter((work) => isFinished(run, work));
  const events = finished
    .filter((work) => !hasEditsToLand(work))
    .map(({ id }): RunEvent => ({ type: "work-settled", work: id }));

  let free = freeGates(run);
  const hasRoom = (work: Work): boolean => free > 0 || !isGated(run, work);
  const candidates = finished.filter((work) => hasEditsToLand(work) && hasRoom(work));
  for (const work of inBoardingOrder(run, candidates)) {
    if (!hasRoom(work) || !mayBoard(run, work, holders)) continue;
    events.push({ type: "car-boarded", work: work.id, into: destinationOf(run, work) });
    if (isGated(run, work)) free -= 1;
  }
  return events;
}
