import { refusalOf } from "@/lib/refusal";
import { publish } from "@/server/forge/publish";
import { pauseAfter } from "@/server/forge/transport";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";

const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 300_000;

/**
 * Opens the run's pull request, or records what stands in the way. `publish` first looks for it
 * on the forge, so a try that was cut short can be repeated. `tries` counts the earlier ones.
 */
export async function openPullRequest(
  handle: RunHandle,
  signal: AbortSignal,
  tries: number,
): Promise<void> {
  const { log } = handle;
  try {
    const options = { draft: false, another: false };
    const { notes } = await publish(handle, options, { signal, progress: () => {} });
    for (const text of notes) send(log, { type: "notice", text, work: null });
  } catch (error) {
    if (signal.aborted) return;
    const refusal = refusalOf(error);
    const message = `The result is ready, but its pull request is not open yet. ${refusal.message}`;
    const asked = pauseAfter(error);
    const backoff = Math.min(FIRST_PAUSE_MS * 2 ** tries, LONGEST_PAUSE_MS);
    const next =
      asked === null
        ? { hint: `${refusal.hint} To end without one, resume with --no-pr.` }
        : { hint: "Weft keeps trying.", until: Date.now() + Math.max(asked, backoff) };
    send(log, { type: "place-hold", hold: { kind: "forge", message, ...next } });
  }
}
