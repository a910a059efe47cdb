import { rm } from "node:fs/promises";
import type { BatchStatus } from "@/lib/batch/status";
import { Refused } from "@/lib/refusal";
import { sizeOf } from "@/server/files/size";
import type { Repository } from "@/server/git/repository";
import { type BatchLog, batchLogs } from "@/server/store/batch-log";
import { tryLock } from "@/server/store/lock";
import { openBatch, repositoriesOf } from "@/server/store/open-batch";
import { checkoutsOf } from "@/server/workshop/sandbox/guarded";
import type { Leftover } from "./leftovers";

export interface BatchRecord {
  status: BatchStatus;
  leftover: Leftover;
}

async function forget(log: BatchLog): Promise<void> {
  const lock = tryLock(log.lockFile, 200);
  if (!lock) throw new Refused("running", "It is running.", `Run \`weft stop ${log.id}\`.`);
  try {
    log.forget();
  } finally {
    lock.release();
  }
  await rm(log.folder, { recursive: true, force: true });
}

/** The repository's batches. An unfinished one that other repositories need too is left out. */
export async function batchRecords(repository: Repository): Promise<BatchRecord[]> {
  const checkouts = [repository.cwd, ...checkoutsOf(repository)];
  const found: BatchRecord[] = [];
  for (const log of batchLogs()) {
    const areHere = repositoriesOf(log.read()).map((root) => checkouts.includes(root));
    if (!areHere.includes(true)) continue;
    const status = (await openBatch(log.id)).status();
    const isDone = status.state === "done";
    if (!isDone && areHere.includes(false)) continue;
    const leftover: Leftover = {
      kind: "record",
      name: log.id,
      bytes: await sizeOf(log.folder),
      precious: isDone ? "Its report needs it." : "A resume needs it.",
      remove: () => forget(log),
    };
    found.push({ status, leftover });
  }
  return found;
}
