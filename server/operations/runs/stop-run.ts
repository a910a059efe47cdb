import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import type { Actor } from "@/lib/run/actors";
import { liveJobs } from "@/lib/run/fleet/fleet";
import { hasQueueUrl, noQueueUrl } from "@/server/executors/queue-choice";
import { defineOperation } from "@/server/operations/define";
import { runId } from "@/server/operations/runs/run-input";
import { isDriverAlive, openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import { ask, send } from "@/server/store/send";

export async function stopDriver(handle: RunHandle, actor: Actor): Promise<void> {
  const found = handle.log.read();
  if (found.fleet && liveJobs(found).length > 0 && !isDriverAlive(handle)) {
    // Remote agents outlive their driver, and it takes one to stop them and save their edits.
    if (!hasQueueUrl()) throw noQueueUrl(found.id);
    await (await import("@/server/driver/driver")).drive(handle, AbortSignal.abort());
  }
  // Asked again and again, since a driver that is only just starting clears the request.
  while (isDriverAlive(handle)) {
    ask(handle.log, actor, [{ type: "stop" }]);
    await delay(100);
  }
}

export const stopRun = defineOperation({
  name: "stop-run",
  cli: "stop",
  mcp: "stop_run",
  description: "Stops every agent and gate, keeping their edits. Returns once they have stopped.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId }),
  async handler({ run }, { cwd, actor }) {
    const handle = await openRun(cwd, run);
    if (handle.log.read().pullRequest?.watched) {
      send(handle.log, { type: "watch-pull-request", on: false });
    }
    await stopDriver(handle, actor);
    return statusOf(handle);
  },
});
