import { refusalOf } from "@/lib/refusal";
import { limitGit } from "@/server/git/limits";
import type { RunLog } from "@/server/store/run-log";
import { send } from "@/server/store/send";

const LOOK_MS = 500;
/** Enough to save an agent's edits, or to finish updating the user's checkout. */
const GRACE_SECONDS = 10;

/** Lets a stop reach a driver that waits for git. The next driver takes up what was cut short. */
export async function stoppable(
  log: RunLog,
  signal: AbortSignal,
  work: () => Promise<void>,
): Promise<void> {
  const stopping = new AbortController();
  const timer = setInterval(() => {
    try {
      if (signal.aborted || log.read().stopRequested) stopping.abort();
    } catch {
      // The driver reads the log too, and reports what is wrong with it.
    }
  }, LOOK_MS);
  try {
    const stop = { signal: stopping.signal, graceSeconds: GRACE_SECONDS };
    await limitGit(log.read().settings, stop, work);
  } catch (error) {
    if (refusalOf(error).code !== "git-stopped") throw error;
    if (signal.aborted) send(log, { type: "stop" });
  } finally {
    clearInterval(timer);
  }
}
