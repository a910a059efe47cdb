import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { type Batch, isBatchId } from "@/lib/batch/state";
import { messageOf } from "@/lib/refusal";
import { standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { counted } from "@/lib/words";
import { ensureDriver } from "@/server/driver/background";
import { hasWorkToDo } from "@/server/driver/driver";
import { runBranch } from "@/server/driver/start/create-run";
import { changedAt, foldersIn } from "@/server/files/folders";
import { sizeOf } from "@/server/files/size";
import { branchRef, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { discardFolder } from "@/server/git/worktree";
import { batchLockFile, findBatchLog } from "@/server/store/batch-log";
import {
  driverLockFile,
  installsFolder,
  runFolder,
  worktreeParents,
  worktreesFolder,
} from "@/server/store/files";
import { isProjectAt, projectBatches, unbegunProjects } from "@/server/store/find-project";
import { isLocked, tryLock } from "@/server/store/lock";
import { type BatchHandle, openBatch, repositoriesOf } from "@/server/store/open-batch";
import type { RunLog } from "@/server/store/run-log";
import { findLog, runLogs } from "@/server/store/store";
import { type BatchRecord, batchRecords } from "./batch-records";
import { claimant, type Leftover, leftoversOf, worktree } from "./leftovers";
import { jointRepository, jointRunOf, unbegunProject } from "./projects";

export interface CleanOptions {
  run?: string;
  /** In days. */
  olderThan?: number;
  dryRun: boolean;
  force: boolean;
}

export interface CleanedItem extends Pick<Leftover, "kind" | "name" | "bytes"> {
  /** With `dryRun`: it would be. */
  removed: boolean;
  /** Why it was kept, or what was saved from it. */
  note: string | null;
}

export interface CleanedRun {
  id: string;
  /** Why nothing of it was looked at. */
  inUse: string | null;
  items: CleanedItem[];
}

/** What `weft clean --json` prints. Scripts rely on it, so fields are only ever added. */
export interface Cleaning {
  dryRun: boolean;
  freedBytes: number;
  runs: CleanedRun[];
  /** Each has one item, its record. */
  batches: CleanedRun[];
  /** The installed dependencies that are kept between runs; null if there are none. */
  installs: CleanedItem | null;
}

async function settle(
  { precious, rescue, remove }: Leftover,
  { dryRun, force }: CleanOptions,
): Promise<Pick<CleanedItem, "removed" | "note">> {
  if (precious !== null && !force) return { removed: false, note: precious };
  if (dryRun) return { removed: true, note: null };
  try {
    const note = force || !rescue ? null : await rescue();
    await remove();
    return { removed: true, note };
  } catch (error) {
    return { removed: false, note: messageOf(error) };
  }
}

async function sweep(found: Leftover[], options: CleanOptions): Promise<CleanedItem[]> {
  const items: CleanedItem[] = [];
  for (const leftover of found) {
    const { kind, name, bytes } = leftover;
    items.push({ kind, name, bytes, ...(await settle(leftover, options)) });
  }
  return items;
}

/** Holds the run's driver lock meanwhile, so that nothing starts in what is being removed. */
async function whileIdle(
  repository: Repository,
  id: string,
  { dryRun }: CleanOptions,
  act: () => Promise<Omit<CleanedRun, "id">>,
): Promise<CleanedRun> {
  const busy = { id, inUse: "It is running.", items: [] };
  const file = driverLockFile(repository, id);
  if (isLocked(file)) return busy;
  if (dryRun) return { id, ...(await act()) };
  const lock = tryLock(file, 200);
  if (!lock) return busy;
  try {
    return { id, ...(await act()) };
  } finally {
    lock.release();
  }
}

const DAY_MS = 24 * 60 * 60 * 1000;

function isOldEnough(time: number, { olderThan }: CleanOptions): boolean {
  return olderThan === undefined || Date.now() - time >= olderThan * DAY_MS;
}

/** Why a clean by age passes over this run, if it does. */
function whyNotDue(run: Run, options: CleanOptions): string | null {
  if (options.olderThan === undefined) return null;
  if (standing(run, { now: Date.now(), driverAlive: false }).state === "waiting") {
    return "It is waiting, and has not ended.";
  }
  const age = counted(options.olderThan, "day");
  return isOldEnough(run.updatedAt, options) ? null : `It was last active less than ${age} ago.`;
}

/** A clean by age is run without looking, so it forces nothing on a run that is not delivered. */
function forcedOnlyIfSafe(found: Leftover[], options: CleanOptions): CleanOptions {
  const isUnfinished = found.some(
    ({ kind, precious }) => precious !== null && kind !== "edits" && kind !== "logs",
  );
  return options.olderThan !== undefined && isUnfinished ? { ...options, force: false } : options;
}

async function cleanRun(
  repository: Repository,
  log: RunLog,
  options: CleanOptions,
): Promise<CleanedRun> {
  const { seq } = log.read();
  const notDue = whyNotDue(log.read(), options);
  if (notDue) return { id: log.id, inUse: options.run === undefined ? null : notDue, items: [] };
  const cleaned = await whileIdle(repository, log.id, options, async () => {
    const run = log.read();
    const holder = claimant(run);
    if (holder) return { inUse: `One of its tasks is claimed by ${holder}.`, items: [] };
    const found = await leftoversOf(repository, run);
    return { inUse: null, items: await sweep(found, forcedOnlyIfSafe(found, options)) };
  });
  const isKept = runLogs(repository).includes(log);
  // Whoever steered it meanwhile took our lock for a driver's.
  if (isKept && !options.dryRun && log.read().seq !== seq && hasWorkToDo(log.read())) {
    await ensureDriver({ repository, log });
  }
  return cleaned;
}

/** The worktrees of a start or a rehearsal that was killed before any run was recorded. */
function cleanOrphan(
  repository: Repository,
  id: string,
  options: CleanOptions,
): Promise<CleanedRun> {
  return whileIdle(repository, id, options, async () => {
    if (runLogs(repository).some((log) => log.id === id)) {
      return { inUse: "It has just started.", items: [] };
    }
    const pool = worktreesFolder(repository, id);
    // A run gets its branch as it is recorded, so one with a branch has lost its record.
    const hasBegun = (await resolveCommit(repository, branchRef(runBranch(id)))) !== null;
    const precious = hasBegun ? "Its run is not in runs.db, and it may hold unsaved edits." : null;
    const found = await Promise.all(
      foldersIn(pool).map((folder) => worktree(repository, folder, precious)),
    );
    const items = await sweep(found, forcedOnlyIfSafe(found, options));
    if (!options.dryRun && items.every(({ removed }) => removed)) {
      const logs = hasBegun ? [] : [runFolder(repository, id)];
      for (const folder of [pool, ...logs]) await rm(folder, { recursive: true, force: true });
    }
    return { inUse: null, items };
  });
}

/** A run that is under way only has to install again. */
async function cleanInstalls(
  repository: Repository,
  options: CleanOptions,
): Promise<CleanedItem | null> {
  const name = installsFolder(repository);
  const unused = foldersIn(name).filter((folder) => isOldEnough(changedAt(folder), options));
  if (options.run !== undefined || unused.length === 0) return null;
  const found = { kind: "installs", name, bytes: await sizeOf(...unused) } as const;
  const remove = async (): Promise<void> => {
    for (const folder of unused) await discardFolder(folder);
  };
  return { ...found, ...(await settle({ ...found, precious: null, remove }, options)) };
}

/** A batch that is done holds nothing but the list of its runs, so its age is reason enough. */
async function cleanBatch(
  { status, leftover }: BatchRecord,
  options: CleanOptions,
): Promise<CleanedRun[]> {
  const { id, state, pid, updatedAt } = status;
  if (pid !== null || state === "running") return [{ id, inUse: "It is running.", items: [] }];
  const isByAge = options.olderThan !== undefined;
  if (isByAge && (state !== "done" || !isOldEnough(Date.parse(updatedAt), options))) return [];
  const items = await sweep([leftover], { ...options, force: options.force || isByAge });
  return [{ id, inUse: null, items }];
}

function logsNamed(repository: Repository, name: string | undefined): RunLog[] {
  if (name === undefined) return runLogs(repository);
  if (!isBatchId(name)) return [findLog(repository, name)];
  const { items } = findBatchLog(name).read();
  return runLogs(repository).filter(({ id }) => items.some(({ run }) => run === id));
}

async function cleanProject(handle: BatchHandle, options: CleanOptions): Promise<CleanedRun> {
  const { id, state, updatedAt } = handle.status();
  if (state === "running") return { id, inUse: "It is running.", items: [] };
  const isDue =
    isOldEnough(Date.parse(updatedAt), options) &&
    (state === "done" || options.olderThan === undefined);
  if (!isDue) return { id, inUse: null, items: [] };
  const joint = jointRunOf(handle);
  const ofRun =
    joint && (await cleanRun(joint.repository, joint.log, { ...options, force: false }));
  if (ofRun?.inUse) return { ...ofRun, id };
  const worktrees = ofRun?.items.filter(({ kind }) => kind === "worktree") ?? [];
  const found = await jointRepository(handle, state === "done");
  const precious = found.precious ?? worktrees.find(({ removed }) => !removed)?.note ?? null;
  const bytes =
    found.bytes - (options.dryRun ? worktrees.reduce((sum, each) => sum + each.bytes, 0) : 0);
  return {
    id,
    inUse: null,
    items: [...worktrees, ...(await sweep([{ ...found, precious, bytes }], options))],
  };
}

/** The projects that the repository is one of, or whose folder is here. Outside a repository, all. */
async function cleanProjects(
  repository: Repository | null,
  options: CleanOptions,
): Promise<CleanedRun[]> {
  const isHere = (batch: Batch): boolean =>
    !repository ||
    isProjectAt(batch, repository.cwd) ||
    repositoriesOf(batch).includes(repository.cwd);
  const isMeant = (batch: Batch): boolean =>
    options.run === undefined ? isHere(batch) : batch.id === options.run;
  const cleaned: CleanedRun[] = [];
  for (const { id, home } of projectBatches().filter(isMeant)) {
    if (existsSync(home.repository)) cleaned.push(await cleanProject(await openBatch(id), options));
  }
  return cleaned.filter(({ inUse, items }) => inUse !== null || items.length > 0);
}

/** They belong to no repository, so any clean takes them. */
async function cleanUnbegunProjects(options: CleanOptions): Promise<CleanedRun[]> {
  const cleaned: CleanedRun[] = [];
  for (const folder of options.run === undefined ? unbegunProjects() : []) {
    // A start lets go of the lock only once its batch is recorded.
    const isAbandoned = !isLocked(batchLockFile(folder)) && unbegunProjects().includes(folder);
    if (!isAbandoned || !isOldEnough(changedAt(folder), options)) continue;
    const items = await sweep([await unbegunProject(folder)], options);
    cleaned.push({ id: path.basename(folder), inUse: null, items });
  }
  return cleaned;
}

async function cleanRunsOf(repository: Repository, options: CleanOptions): Promise<CleanedRun[]> {
  const logs = logsNamed(repository, options.run);
  const orphans = worktreeParents(repository)
    .flatMap(foldersIn)
    .filter((folder) => isOldEnough(changedAt(folder), options))
    .map((folder) => path.basename(folder))
    .filter((id) => options.run === undefined && !logs.some((log) => log.id === id));
  const runs: CleanedRun[] = [];
  for (const log of logs) runs.push(await cleanRun(repository, log, options));
  for (const id of orphans) runs.push(await cleanOrphan(repository, id, options));
  return runs;
}

/** With no repository, only projects are cleaned. */
export async function clean(
  repository: Repository | null,
  options: CleanOptions,
): Promise<Cleaning> {
  // First, since a batch's state is read from its runs.
  const batches = await cleanProjects(repository, options);
  for (const record of repository ? await batchRecords(repository) : []) {
    const { id } = record.status;
    // The folder of its record holds a project's joint repository.
    const isKept = batches.some(
      (each) => each.id === id && (each.inUse || each.items.some(({ removed }) => !removed)),
    );
    if (!isKept && [undefined, id].includes(options.run))
      batches.push(...(await cleanBatch(record, options)));
  }
  batches.push(...(await cleanUnbegunProjects(options)));
  const runs = repository ? await cleanRunsOf(repository, options) : [];
  const installs = repository && (await cleanInstalls(repository, options));

  const all = [
    ...[...runs, ...batches].flatMap(({ items }) => items),
    ...(installs ? [installs] : []),
  ];
  const removed = all.filter((item) => item.removed);
  return {
    dryRun: options.dryRun,
    freedBytes: removed.reduce((sum, { bytes }) => sum + bytes, 0),
    runs: runs.filter(({ inUse, items }) => inUse !== null || items.length > 0),
    batches,
    installs,
  };
}
