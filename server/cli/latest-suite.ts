import { isJoined, jointOf } from "@/lib/batch/joint";
import type { Batch } from "@/lib/batch/state";
import { openRepository } from "@/server/git/repository";
import { batchLogOf } from "@/server/store/batch-log";
import { openRun, runAround } from "@/server/store/open-run";
import { runLogs } from "@/server/store/store";

// One run of a suite delivers nothing by itself, so whoever names none means the whole. Whatever
// is wrong here is told by the command that then opens the run.

export async function suiteOfLatestRun(): Promise<string | undefined> {
  const latest = await openRun(process.cwd()).catch(() => null);
  const batch = latest && batchLogOf(latest.log.read())?.read();
  return batch && jointOf(batch) ? batch.id : undefined;
}

function isStillApart(batch: Batch): boolean {
  return batch.delivery.way === "together" && !isJoined(batch);
}

/** Later its joint run speaks for it. An agent, or a shell in a run's worktree, means that run. */
export async function suiteNotYetJoined(): Promise<string | undefined> {
  const repository = await openRepository(process.cwd()).catch(() => null);
  if (!repository || process.env.WEFT_RUN || runAround(repository)) return undefined;
  const [latest] = runLogs(repository);
  const batch = latest && batchLogOf(latest.read())?.read();
  return batch && isStillApart(batch) ? batch.id : undefined;
}
