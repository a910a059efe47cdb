import { jointOf } from "@/lib/batch/joint";
import { batchLogOf } from "@/server/store/batch-log";
import { openRun } from "@/server/store/open-run";

/** One run of a suite delivers nothing by itself, so whoever names none means the whole. */
export async function suiteOfLatestRun(): Promise<string | undefined> {
  // Whatever is wrong here is told by the command that then opens the run.
  const latest = await openRun(process.cwd()).catch(() => null);
  const batch = latest && batchLogOf(latest.log.read())?.read();
  return batch && jointOf(batch) ? batch.id : undefined;
}
