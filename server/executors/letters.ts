import type { Letter } from "@/lib/agents/letters";
import { lettersFor, messagesToHandOver } from "@/lib/run/attempts/messages";
import type { Attempt } from "@/lib/run/state";
import type { RunLog } from "@/server/store/run-log";
import { send } from "@/server/store/send";

/** The messages for an attempt's agent. The log says that it may have them before it can. */
export function handOverLetters(log: RunLog, attempt: Attempt): Letter[] {
  const run = log.read();
  if (messagesToHandOver(run, attempt).length === 0) return lettersFor(run, attempt);
  return lettersFor(send(log, { type: "hand-over-messages", attempt: attempt.id }), attempt);
}
