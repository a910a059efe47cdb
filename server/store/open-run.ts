import { existsSync } from "node:fs";
import path from "node:path";
import { jointOf } from "@/lib/batch/joint";
import { projectOf } from "@/lib/batch/project/members";
import { isBatchId } from "@/lib/batch/state";
import { Refused } from "@/lib/refusal";
import type { Observed } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { type RunStatus, runStatus } from "@/lib/view/status";
import { openRepository, type Repository, seenFrom } from "@/server/git/repository";
import { findBatchLog } from "./batch-log";
import { driverLockFile } from "./files";
import { projectWith } from "./find-project";
import { isLocked } from "./lock";
import type { RunLog } from "./run-log";
import { findLog, runLogs } from "./store";

/** A run, and the repository it is in. */
export interface RunHandle {
  repository: Repository;
  log: RunLog;
}

/** Where a batch's result is one run, the batch's id stands for that. */
function jointRunOf(batch: string): string {
  const found = findBatchLog(batch).read();
  const joint = jointOf(found);
  if (joint?.run && joint.begun) return joint.run;
  const early = projectOf(found)
    ? `The joint round of ${batch} begins once every repository has passed.`
    : `The features of ${batch} have not been joined yet.`;
  if (joint)
    throw new Refused("unknown-run", early, `\`weft status ${batch}\` says what it waits for.`);
  const message = `${batch} is a batch, and each of its items has a run of its own.`;
  throw new Refused("unknown-run", message, `Name one of the runs in \`weft report ${batch}\`.`);
}

/** The repository that has this run of a project, or the joint run of this project. */
function placeInProject(named: string | undefined): string | undefined {
  const project = projectWith(named);
  const item = project && (project.items.find(({ run }) => run === named) ?? jointOf(project));
  if (!item || existsSync(item.repository)) return item?.repository;
  const hint = `\`weft report ${project.id}\` shows what it came to.`;
  throw new Refused("unknown-run", `The repository of "${item.title}" was removed.`, hint);
}

/** A command given inside one of a run's worktrees is about that run, and outlives the worktree. */
export function runAround(repository: Repository): RunLog | undefined {
  return runLogs(repository).find((log) => log.id === path.basename(path.dirname(repository.cwd)));
}

/** The named run of the repository around `folder`, or its latest. A project's is found from anywhere. */
export async function openRun(folder: string, named?: string): Promise<RunHandle> {
  const here = await openRepository(folder).catch(() => null);
  const isHere = here !== null && runLogs(here).some((log) => log.id === named);
  const elsewhere = isHere ? undefined : placeInProject(named);
  const repository =
    elsewhere === undefined && here ? here : await openRepository(elsewhere ?? folder);
  const isOfBatch = isBatchId(named) && !isHere;
  const id = isOfBatch ? jointRunOf(named) : named;
  const around = runAround(repository);
  const cwd = around?.read().origin.checkout;
  const log = findLog(repository, id ?? around?.id);
  return { repository: seenFrom(repository, cwd), log };
}

/** The repository's open run, seen from the checkout that it belongs to if that is still there. */
export function findOpenRun(repository: Repository): RunHandle | null {
  const [log] = runLogs(repository, "open");
  if (!log) return null;
  const { checkout } = log.read().origin;
  return { repository: seenFrom(repository, checkout), log };
}

export function isDriverAlive({ repository, log }: RunHandle): boolean {
  return isLocked(driverLockFile(repository, log.id));
}

export function observe(handle: RunHandle): { run: Run; observed: Observed } {
  // Asking before and after the read means that a driver that starts or ends meanwhile is never
  // taken for one that died.
  const wasAlive = isDriverAlive(handle);
  const run = handle.log.read();
  return { run, observed: { now: Date.now(), driverAlive: wasAlive || isDriverAlive(handle) } };
}

export function statusOf(handle: RunHandle): RunStatus {
  const { run, observed } = observe(handle);
  return runStatus(run, observed);
}
