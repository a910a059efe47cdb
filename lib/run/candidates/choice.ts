import type { ResultBlock } from "@/lib/run/attempts/result-block";
import type { RunEvent } from "@/lib/run/events";
import { isSettled, workOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { hasEditsToLand } from "@/lib/run/train/gates";
import { listed, shortened } from "@/lib/words";
import { candidatesIn, rejectionOf, stateOfCandidate } from "./progress";
import { candidatesOf, openContestOf } from "./queries";
import type { Choice } from "./types";

const MOST_REASON_CHARACTERS = 4000;

export function chosen(run: Run, winner: Work, by: Choice["by"], why: string): RunEvent {
  const choice = { winner: winner.id, by, why };
  const rejection = winner.phase === "ready" ? rejectionOf(run, winner) : undefined;
  return { type: "candidate-chosen", work: winner.task.id, choice, rejection };
}

/** Lower is further. That nothing needs changing is believed only if no other saw a need. */
function distanceOf(run: Run, work: Work): number {
  const state = stateOfCandidate(run, work);
  return [
    state === "passed",
    state === "gating",
    state === "failed" && work.phase === "ready",
    state === "working",
    hasEditsToLand(work),
    state === "unchanged",
    state !== "failed",
    true,
  ].indexOf(true);
}

/** Has a task go on from the candidate that has come furthest. Nothing, unless it has a contest. */
export function narrowing(run: Run, task: Work, why: string): RunEvent[] {
  const [furthest] = candidatesOf(run, openContestOf(task))
    .filter((each) => !isSettled(each))
    .sort((a, b) => distanceOf(run, a) - distanceOf(run, b));
  return furthest ? [chosen(run, furthest, "default", why)] : [];
}

/** The candidates that a judge chooses among. */
export function finalistsOf(run: Run, judge: Work): Work[] {
  return candidatesIn(run, workOf(run, judge.task.id), "passed");
}

/** An edit of the task or of its gate may have come after the judge began. */
export function isVerdictStale(run: Run, judge: Work): boolean {
  return candidatesIn(run, workOf(run, judge.task.id), "waiting", "working", "gating").length > 0;
}

/** What a judge's result comes to, or what is wrong with it. */
export function verdictOf(
  run: Run,
  judge: Work,
  { winner: named, why, summary }: ResultBlock,
): RunEvent | { problem: string } {
  const finalists = finalistsOf(run, judge);
  const ids = finalists.map(({ candidate }) => String(candidate?.number));
  const winner = finalists[ids.indexOf(named?.trim().replace(/^candidate\s*/i, "") ?? "")];
  if (!winner) {
    const given = named ? `is ${JSON.stringify(shortened(named, 100))}` : "is missing";
    return { problem: `its "winner" ${given}, and must be one of the ids ${listed(ids)}.` };
  }
  const reason = why?.trim() || summary.trim() || "The judge gave no reason.";
  return chosen(run, winner, "judge", shortened(reason, MOST_REASON_CHARACTERS));
}
