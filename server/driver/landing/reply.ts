import { redact } from "@/lib/agents/redact";
import { answerText } from "@/lib/forge/answer";
import { answeredKeys } from "@/lib/forge/feedback";
import { messageOf } from "@/lib/refusal";
import { answersDue } from "@/lib/run/delivery/pull-request";
import type { PullRequest } from "@/lib/run/delivery/types";
import { linkedRequest } from "@/server/forge/client";
import { linkedProject } from "@/server/forge/origin";
import { failedWith, type Waiter } from "@/server/forge/transport";
import { knownSecrets } from "@/server/process/environment";
import type { RunLog } from "@/server/store/run-log";
import { send } from "@/server/store/send";

/** An answer that an earlier driver posted, and died before recording, is found by its mark. */
async function postAnswers(log: RunLog, link: PullRequest, waiter: Waiter): Promise<void> {
  const run = log.read();
  const { client, connection } = await linkedProject(link, waiter);
  const request = await linkedRequest(client, link);
  const posted = answeredKeys(await client.comments(request), connection.account.login);
  for (const item of answersDue(run)) {
    const { about, keys } = item;
    const finding = run.findings.get(item.finding);
    try {
      if (finding && about.kind === "thread" && !keys.every((key) => posted.includes(key))) {
        const text = redact(answerText(run, item, finding), knownSecrets());
        await client.reply(request, about.thread, text);
      }
      send(log, { type: "record-answer", finding: item.finding, answer: "posted" });
    } catch (error) {
      // The thread was deleted or locked, or the token may not comment: trying again would not help.
      if (!failedWith(error, "not-found", "forbidden", "forge-refused")) throw error;
      const text = `The comment behind ${item.finding} could not be answered. ${messageOf(error)}`;
      send(log, { type: "notice", text, work: null });
      send(log, { type: "record-answer", finding: item.finding, answer: "refused" });
    }
  }
}

/** Answers each thread that was worked on. A forge that is down holds nothing else up. */
export async function reply(log: RunLog, signal: AbortSignal): Promise<void> {
  const link = log.read().pullRequest;
  try {
    if (link) await postAnswers(log, link, { signal, progress: () => {} });
  } catch (error) {
    if (signal.aborted) return;
    const text = `Weft's replies on ${link?.url} wait for the next sync. ${messageOf(error)}`;
    send(log, { type: "notice", text, work: null });
    send(log, { type: "postpone-answers" });
  }
}
