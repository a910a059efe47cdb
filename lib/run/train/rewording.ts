import { fenced } from "@/lib/prompts/fenced";
import { preferredAgent } from "@/lib/run/attempts/agent-choice";
import { type Failure, isBrokenCommitCheck } from "@/lib/run/attempts/failure";
import { roleOf } from "@/lib/run/attempts/roles";
import type { RunEvent } from "@/lib/run/events";
import { lastAttemptOf, workUnderWay } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { shortened } from "@/lib/words";
import { messageOfWork } from "./commit-message";

/** How often an agent is asked for a new message, before a person is. */
export const MOST_REWORDINGS = 3;

type Rejection = Extract<Failure, { reason: "message-rejected" }>;

/** Whoever wrote the message is asked for a new one. Weft's own wording is for an agent to better. */
export function rejection(run: Run, work: Work, failure: Rejection): RunEvent {
  const { proposal } = work;
  const author = proposal ? run.attempts.get(proposal.attempt ?? "") : lastAttemptOf(run, work);
  const isAnswer = proposal !== null && proposal.text !== work.brought?.message;
  const isByHand = author ? author.by !== "agent" : isAnswer;
  return {
    type: "message-rejected",
    work: work.id,
    failure,
    role: (proposal && author?.role) || roleOf(work),
    byAgent: !isByHand && !isBrokenCommitCheck(failure),
  };
}

function isForAgent(run: Run, work: Work): boolean {
  const hasAgent = work.control.starts === "auto" && preferredAgent(run, work).provider !== null;
  return hasAgent && work.rewording?.byAgent === true && work.rewordings < MOST_REWORDINGS;
}

function question(run: Run, work: Work, failure: Rejection): string {
  const { subject } = messageOfWork(run, work);
  const check = `\`${failure.command}\``;
  const tried = work.rewordings >= MOST_REWORDINGS ? ", and its agent found no better one" : "";
  const asks = isBrokenCommitCheck(failure)
    ? `The check of its commit message cannot be run: ${check} ${failure.cause}. Correct \`commitCheck\` in weft.json, and resume the run.`
    : `What should its commit message be? "${subject}" does not pass ${check}${tried}.`;
  const output = shortened(failure.tail.trim(), 1500);
  return output ? `${asks}\n${fenced(output)}` : asks;
}

/** Where no agent can give a new message, or none passed, the work asks for one. */
export function askForMessages(run: Run): RunEvent[] {
  return workUnderWay(run).flatMap((work): RunEvent[] => {
    const { phase, rewording, setback } = work;
    if (phase !== "pending" || !rewording || setback?.reason !== "message-rejected") return [];
    if (isForAgent(run, work)) return [];
    return [{ type: "work-blocked", work: work.id, question: question(run, work, setback) }];
  });
}
