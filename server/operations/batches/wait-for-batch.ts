import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { defineOperation } from "@/server/operations/define";
import { waitSeconds, withinSeconds } from "@/server/operations/runs/run-input";
import { type BatchHandle, openBatch } from "@/server/store/open-batch";
import { batchId } from "./batch-input";

export async function untilAtRest(handle: BatchHandle, signal?: AbortSignal): Promise<void> {
  const isOn = (): boolean => handle.log.isDriven || handle.status().state === "running";
  while (isOn() && !signal?.aborted) await delay(100);
}

export const waitForBatch = defineOperation({
  name: "wait-for-batch",
  cli: "wait",
  mcp: "wait_for_batch",
  description:
    "Waits until nothing in a batch moves, and gives its status. While `state` is still `running`, call it again.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ batch: batchId, timeout_seconds: waitSeconds }),
  async handler({ batch, timeout_seconds }, { signal }) {
    const handle = await openBatch(batch);
    await untilAtRest(handle, withinSeconds(timeout_seconds, signal));
    return handle.status();
  },
});
