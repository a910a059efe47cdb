import { get } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import type { Worktree } from "@/server/git/git";
import { childEnvironment } from "@/server/process/environment";
import { causeOf, supervise } from "@/server/process/supervise";
import type { Job } from "@/server/workshop/workshop";

export interface PreviewCommand {
  command: string;
  /** How long it has to answer. */
  seconds: number;
}

interface Listener {
  onOutput(text: string): void;
  onAnswer(): void;
}

/** A server that listens on `localhost` may have taken either. */
const LOOPBACK = ["127.0.0.1", "::1"];
const KNOCK_EVERY_MS = 150;

/** Any answer counts: a product need have no page at `/`. */
function answers(host: string, port: number, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const headers = { Host: `localhost:${port}` };
    get({ host, port, headers, signal, agent: false }, (response) => {
      response.destroy();
      resolve(true);
    }).on("error", () => resolve(false));
  });
}

async function answersBefore(signal: AbortSignal, port: number): Promise<boolean> {
  while (!signal.aborted) {
    for (const host of LOOPBACK) if (await answers(host, port, signal)) return true;
    await delay(KNOCK_EVERY_MS);
  }
  return false;
}

/** Runs the command until it ends or the signal aborts, and says why it no longer serves. */
export async function servePreview(
  job: Job,
  worktree: Worktree,
  { command, seconds }: PreviewCommand,
  listener: Listener,
  signal: AbortSignal,
): Promise<string> {
  const { cwd } = worktree;
  const [knocking, givenUp] = [new AbortController(), new AbortController()];
  const deadline = setTimeout(() => givenUp.abort(), seconds * 1000);
  const answered = answersBefore(knocking.signal, job.port).then((hasAnswered) => {
    clearTimeout(deadline);
    if (hasAnswered) listener.onAnswer();
    return hasAnswered;
  });
  const end = await supervise(
    {
      command: ["/bin/sh", "-c", `exec 2>&1; ${command}`],
      cwd,
      env: childEnvironment({
        ...job.surroundings.variablesFor(cwd),
        ...job.env,
        // The product is an agent's work, so a `weft` that it calls has an agent's rights.
        WEFT_ROLE: "preview",
        // Weft opens the page, once it answers.
        BROWSER: "none",
      }),
      marker: job.marker,
      timeoutSeconds: Number.POSITIVE_INFINITY,
      sandbox: job.sandbox.forAgent(worktree, []),
      onOutput: listener.onOutput,
    },
    AbortSignal.any([signal, givenUp.signal]),
  ).finally(() => knocking.abort());
  if (await answered) return `The preview ${causeOf(end)}.`;
  return givenUp.signal.aborted
    ? `The preview did not answer on port ${job.port} within ${seconds} s, so it was stopped. It must listen on \`$WEFT_PORT\`. If it only needs longer, raise \`timeouts.preview\` in weft.json.`
    : `The preview ${causeOf(end).replace(/\.$/, "")}${end.kind === "not-started" ? "" : " before it answered"}.`;
}
