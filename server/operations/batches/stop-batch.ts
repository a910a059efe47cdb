import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { defineOperation } from "@/server/operations/define";
import { openBatch } from "@/server/store/open-batch";
import { batchId, refuseAgents } from "./batch-input";
import { stopRuns } from "./effects";

export const stopBatch = defineOperation({
  name: "stop-batch",
  cli: "stop",
  mcp: "stop_batch",
  description: "Stops a batch and its runs, keeping their edits. Returns once they have stopped.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ batch: batchId }),
  async handler({ batch }) {
    const handle = await openBatch(batch);
    const { log } = handle;
    await refuseAgents(log.read(), "stop");
    const { state } = handle.status();
    if (!log.isDriven && state !== "running" && state !== "interrupted") return handle.status();
    do {
      log.send({ type: "stop" });
      await delay(100);
    } while (log.isDriven);
    // Runs outlive a driver that was killed.
    await stopRuns(handle);
    return handle.status();
  },
});
