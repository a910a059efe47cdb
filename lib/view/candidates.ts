import { preferredAgent } from "@/lib/run/attempts/agent-choice";
import { headline } from "@/lib/run/attempts/failure";
import {
  type CandidateState,
  candidateText,
  rejectionOf,
  stateOfCandidate,
} from "@/lib/run/candidates/progress";
import { candidatesOf } from "@/lib/run/candidates/queries";
import type { Choice } from "@/lib/run/candidates/types";
import { attemptRef, attemptsOf, lastAttemptOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { type Cost, costOf } from "./cost";

/** Scripts rely on it, so fields are only ever added. */
export interface CandidateStatus extends Cost {
  /** As in `WEFT_CANDIDATE`. */
  id: string;
  state: CandidateState;
  /** The state in words. */
  progress: string;
  provider: string | null;
  model: string | null;
  summary: string | null;
  /** Why it failed, or what it asked. */
  trouble: string | null;
  /** Its latest attempt. */
  attempt: string | null;
  /** Where its edits are kept. */
  ref: string | null;
}

/** As a `Choice`, with the `id` of a `CandidateStatus` for its winner. */
export type ChoiceStatus = Choice;

function troubleOf(run: Run, work: Work): string | null {
  if (work.phase === "running" || work.phase === "pending") return null;
  const outcome = lastAttemptOf(run, work)?.outcome;
  if (outcome?.kind === "needs-help") return outcome.question;
  const failure = outcome?.kind === "failed" ? outcome.failure : rejectionOf(run, work);
  return failure ? headline(failure) : null;
}

function candidateStatus(run: Run, work: Work): CandidateStatus {
  const attempts = attemptsOf(run, work);
  const { provider, model } = attempts.at(-1) ?? preferredAgent(run, work);
  const kept = attempts.findLast(({ edits }) => edits !== null);
  return {
    id: String(work.candidate?.number),
    state: stateOfCandidate(run, work),
    progress: candidateText(run, work),
    provider,
    model,
    summary: work.summary,
    trouble: troubleOf(run, work),
    attempt: attempts.at(-1)?.id ?? null,
    ref: kept ? attemptRef(run, kept.id) : null,
    ...costOf(attempts),
  };
}

/** The task's latest candidates, and which of them it went on from. */
export function contestStatus(
  run: Run,
  task: Work,
): { candidates: CandidateStatus[]; choice: ChoiceStatus | null } {
  const contest = task.contests?.at(-1);
  const choice = contest?.choice ?? null;
  const winner = run.work.get(choice?.winner ?? "")?.candidate?.number;
  return {
    candidates: candidatesOf(run, contest).map((work) => candidateStatus(run, work)),
    choice: choice && { ...choice, winner: String(winner) },
  };
}

export function choiceHeading({ winner, by }: ChoiceStatus): string {
  return by === "judge" ? `The judge chose candidate ${winner}` : `Candidate ${winner} was taken`;
}
