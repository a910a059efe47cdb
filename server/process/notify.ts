import type { Settings } from "@/lib/config/settings";
import { printable } from "@/lib/printable";
import { firstLine } from "@/lib/words";
import { runShell } from "./shell";

const MOST_MESSAGE_CHARACTERS = 2000;

/** What the `notify` command is told. It gets an empty variable for whatever is left out. */
export interface Notification {
  run: string;
  state: string;
  message: string;
  repository: string;
  need: string | null;
  next: string | null;
  batch?: string;
  waitingFor?: string | null;
  work?: string | null;
  until?: number | null;
  branch?: string;
  target?: string;
}

/** An agent's words are in the message, so the facts travel as variables and never as shell text. */
function variablesOf(news: Notification): Record<string, string> {
  return {
    WEFT_RUN: news.run,
    WEFT_BATCH: news.batch ?? "",
    WEFT_STATE: news.state,
    WEFT_WAITING_FOR: news.waitingFor ?? "",
    WEFT_NEED: news.need ?? "",
    WEFT_MESSAGE: printable(news.message).slice(0, MOST_MESSAGE_CHARACTERS),
    WEFT_NEXT: news.next ?? "",
    WEFT_TASK: news.work ?? "",
    WEFT_UNTIL: news.until ? new Date(news.until).toISOString() : "",
    WEFT_BRANCH: news.branch ?? "",
    WEFT_TARGET: news.target ?? "",
    WEFT_REPOSITORY: news.repository,
  };
}

/** Runs the `notify` command, if there is one, and gives a remark if it failed. */
export async function notify(
  { notify: command, timeouts }: Settings,
  news: Notification,
  { cwd, logFolder }: { cwd: string; logFolder: string },
): Promise<string | null> {
  if (command === null) return null;
  const env = variablesOf(news);
  const request = {
    command,
    cwd,
    env,
    logFolder,
    marker: logFolder,
    timeoutSeconds: timeouts.notify,
  };
  const result = await runShell(request, new AbortController().signal);
  if (result.ok) return null;
  const said = firstLine(result.tail.trim().split("\n").at(-1) ?? "");
  return `The notify command ${result.cause}. ${said}`.trim();
}
