import type { Failure } from "@/lib/run/attempts/failure";
import { gateCommandsOf } from "@/lib/run/policy";
import { isSettled, lastAttemptOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { gateOfCandidate, gateState, hasEditsToLand } from "@/lib/run/train/gates";
import { askersOf, candidatesOf, judgeOf, openContestOf, standInsOf } from "./queries";

/** How far a candidate has come. Where there is no gate, one that has finished has `passed`. */
export type CandidateState =
  "waiting" | "working" | "asks" | "gating" | "passed" | "failed" | "unchanged" | "stopped";

export function stateOfCandidate(run: Run, work: Work): CandidateState {
  if (work.phase === "pending") return "waiting";
  if (work.phase === "running") return "working";
  if (work.phase === "blocked") return "asks";
  const ending = lastAttemptOf(run, work)?.outcome?.kind;
  if (ending !== "done") return ending === "failed" ? "failed" : "stopped";
  if (!hasEditsToLand(work)) return "unchanged";
  const { kind } = gateState(run, gateOfCandidate(run, work));
  if (kind === "passed" || kind === "failed") return kind;
  if (gateCommandsOf(run, work).length === 0) return "passed";
  return isSettled(work) ? "stopped" : "gating";
}

/** The gate that it failed, if it did. */
export function rejectionOf(run: Run, work: Work): Failure | undefined {
  const gate = gateState(run, gateOfCandidate(run, work));
  if (gate.kind !== "failed" || lastAttemptOf(run, work)?.outcome?.kind !== "done")
    return undefined;
  const { command, cause, tail } = gate;
  return { reason: "gate-failed", command, cause, tail };
}

/** The candidates that are still in a task's open contest, and in one of these states. */
export function candidatesIn(run: Run, task: Work, ...states: CandidateState[]): Work[] {
  return candidatesOf(run, openContestOf(task)).filter(
    (each) => !isSettled(each) && states.includes(stateOfCandidate(run, each)),
  );
}

function questionOf(run: Run, task: Work): string | null {
  const askers = askersOf(run, task);
  const distinct = new Set(askers.map(({ question }) => question));
  if (distinct.size <= 1) return askers[0]?.question ?? null;
  return askers.map((each) => `Candidate ${each.candidate?.number}: ${each.question}`).join("\n\n");
}

/**
 * To the rules, a task is pending until one of its candidates is chosen. To a person it works when
 * they work, and asks what they ask.
 */
export function asShown(run: Run, work: Work): Work {
  if (!openContestOf(work) || work.phase !== "pending") return work;
  const question = questionOf(run, work);
  const isBusy =
    standInsOf(run, work).some(({ phase }) => phase === "running") ||
    candidatesIn(run, work, "gating").length > 0;
  return { ...work, question, phase: isBusy ? "running" : question ? "blocked" : "pending" };
}

export function candidateText(run: Run, work: Work): string {
  const gate = gateOfCandidate(run, work);
  const hasAsked = lastAttemptOf(run, work)?.outcome?.kind === "needs-help";
  const texts: Record<CandidateState, string> = {
    waiting: "Waits to start",
    working: "Working",
    asks: "Asks a question",
    gating: run.liveGates.includes(gate ?? "") ? "At the gate" : "In line for the gate",
    passed: gate === null ? "Finished, with no gate" : "Passed the gate",
    failed: rejectionOf(run, work) ? "Failed the gate" : "Failed",
    unchanged: "Changed nothing",
    stopped: hasAsked ? "Asked a question" : work.attempts.length > 0 ? "Stopped" : "Not started",
  };
  return texts[stateOfCandidate(run, work)];
}

const COUNTED_AS: Partial<Record<CandidateState, string>> = {
  passed: "passed",
  gating: "at the gate",
  working: "working",
  asks: "asking",
  waiting: "to start",
  failed: "failed",
  unchanged: "with no change",
};

/** As "1 passed, 2 working"; null once it is the judge's turn. */
export function tallyOf(run: Run, task: Work): string | null {
  if (judgeOf(run, openContestOf(task))) return null;
  const isGated = gateCommandsOf(run, task).length > 0;
  return Object.entries(COUNTED_AS)
    .flatMap(([state, words]) => {
      const { length } = candidatesIn(run, task, state as CandidateState);
      return length > 0 ? `${length} ${state === "passed" && !isGated ? "finished" : words}` : [];
    })
    .join(", ");
}
