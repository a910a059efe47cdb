import type { RunEvent } from "@/lib/run/events";
import { workOf } from "@/lib/run/queries";
import type { Attempt, Run, Work } from "@/lib/run/state";
import { tidied } from "./message-text";

/** A repair's own commit speaks of the repair alone, so it does not replace the work's message. */
function commitCounts(run: Run, { proposal, setback }: Work, attempt: Attempt): boolean {
  if (!proposal || attempt.rewords || setback?.reason === "message-rejected") return true;
  const author = run.attempts.get(proposal.attempt ?? "");
  return attempt.by !== "agent" && author !== undefined && author.by !== "agent";
}

/** Records the commit message that an attempt gave in its result, or else committed with. */
export function proposalEvents(
  run: Run,
  attempt: Attempt,
  { said = "", committed = "" }: { said?: string; committed?: string },
): RunEvent[] {
  const work = workOf(run, attempt.work);
  const text = tidied(said) || (commitCounts(run, work, attempt) ? tidied(committed) : "");
  if (text === "" || text === work.proposal?.text) return [];
  return [{ type: "message-proposed", work: work.id, text, attempt: attempt.id }];
}
