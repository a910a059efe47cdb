import { preferredAgent } from "@/lib/run/attempts/agent-choice";
import { type Failure, headline } from "@/lib/run/attempts/failure";
import { roleOf } from "@/lib/run/attempts/roles";
import type { RunEvent } from "@/lib/run/events";
import { lastAttemptOf, workUnderWay } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { shortened } from "@/lib/words";
import { messageOfWork } from "./commit-message";

/** How often an agent is asked for a new message, before a person is. */
export const MOST_REWORDINGS = 3;

type Rejection = Extract<Failure, { reason: "message-rejected" }>;

/** A shell's codes for a command that it cannot run, which no other message would help. */
function couldNotRun({ cause }: Rejection): boolean {
  return /\bcode 12[67]\b|^could not start/.test(cause);
}

/** Whoever wrote the message is asked for a new one. Weft's own wording is for an agent to better. */
export function rejection(run: Run, work: Work, failure: Rejection): RunEvent {
  const { proposal } = work;
  const author = proposal ? run.attempts.get(proposal.attempt ?? "") : lastAttemptOf(run, work);
  const isByHand = author ? author.by !== "agent" : proposal !== null;
  return {
    type: "message-rejected",
    work: work.id,
    failure,
    role: (proposal && author?.role) || roleOf(work),
    byAgent: !isByHand && !couldNotRun(failure),
  };
}

function isForAgent(run: Run, work: Work): boolean {
  const hasAgent = work.control.starts === "auto" && preferredAgent(run, work).provider !== null;
  return hasAgent && work.rewording?.byAgent === true && work.rewordings < MOST_REWORDINGS;
}

function question(run: Run, work: Work, failure: Rejection): string {
  const { subject } = messageOfWork(run, work);
  const tried = work.rewordings >= MOST_REWORDINGS ? ", and its agent found none that passes" : "";
  const asks = couldNotRun(failure)
    ? "`commitCheck` cannot be run. Correct it in weft.json, and resume the run."
    : `What should its commit message be? "${subject}" does not pass \`commitCheck\`${tried}. Answer with a message, or change the check and resume the run.`;
  return [asks, headline(failure), shortened(failure.tail.trim(), 1500)].filter(Boolean).join("\n");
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
