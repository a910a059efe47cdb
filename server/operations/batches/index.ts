import { inspectBatchOperations } from "./inspect-batch";
import { resumeBatch } from "./resume-batch";
import { startBatch } from "./start-batch";
import { stopBatch } from "./stop-batch";

export const batchOperations = [
  startBatch,
  resumeBatch,
  stopBatch,
  ...inspectBatchOperations,
] as const;
