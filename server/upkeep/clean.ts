import { rm } from "node:fs/promises";
import path from "node:path";
import { messageOf } from "@/lib/refusal";
import { ensureDriver } from "@/server/driver/background";
import { hasWorkToDo } from "@/server/driver/driver";
import type { Repository } from "@/server/git/repository";
import { driverLockFile, runFolder, worktreeParents, worktreesFolder } from "@/server/store/files";
import { isLocked, tryLock } from "@/server/store/lock";
import type { RunLog } from "@/server/store/run-log";
import { findLog, runLogs } from "@/server/store/store";
import { claimant, foldersIn, type Leftover, leftoversOf, worktree } from "./leftovers";

export interface CleanOptions {
  run?: string;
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

async function cleanRun(
  repository: Repository,
  log: RunLog,
  options: CleanOptions,
): Promise<CleanedRun> {
  const { seq } = log.read();
  const cleaned = await whileIdle(repository, log.id, options, async () => {
    const run = log.read();
    const holder = claimant(run);
    if (holder) return { inUse: `One of its tasks is claimed by ${holder}.`, items: [] };
    return { inUse: null, items: await sweep(await leftoversOf(repository, run), options) };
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
    const found = await Promise.all(foldersIn(pool).map((folder) => worktree(repository, folder)));
    const items = await sweep(found, options);
    for (const folder of options.dryRun ? [] : [pool, runFolder(repository, id)]) {
      await rm(folder, { recursive: true, force: true });
    }
    return { inUse: null, items };
  });
}

export async function clean(repository: Repository, options: CleanOptions): Promise<Cleaning> {
  const logs = options.run === undefined ? runLogs(repository) : [findLog(repository, options.run)];
  const orphans = worktreeParents(repository)
    .flatMap(foldersIn)
    .map((folder) => path.basename(folder))
    .filter((id) => options.run === undefined && !logs.some((log) => log.id === id));
  const runs: CleanedRun[] = [];
  for (const log of logs) runs.push(await cleanRun(repository, log, options));
  for (const id of orphans) runs.push(await cleanOrphan(repository, id, options));

  const removed = runs.flatMap(({ items }) => items.filter((item) => item.removed));
  return {
    dryRun: options.dryRun,
    freedBytes: removed.reduce((sum, { bytes }) => sum + bytes, 0),
    runs: runs.filter(({ inUse, items }) => inUse !== null || items.length > 0),
  };
}
