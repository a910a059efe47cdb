import { batchGraph } from "./batch-graph";
import { inspectBatchOperations } from "./inspect-batch";
import { resumeBatch } from "./resume-batch";
import { startBatch } from "./start-batch";
import { stopBatch } from "./stop-batch";
import { waitForBatch } from "./wait-for-batch";

export const batchOperations = [
  startBatch,
  resumeBatch,
  stopBatch,
  waitForBatch,
  batchGraph,
  ...inspectBatchOperations,
] as const;
