import { randomUUID } from "node:crypto";
import {
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { changedAt, foldersIn } from "@/server/files/folders";
import { sizeOf } from "@/server/files/size";
import { discardFolder } from "@/server/git/worktree";
import { type Lock, tryLock } from "@/server/store/lock";
import { copyRoots, correctPaths, filesNaming } from "./moving";
import { addedSince, readSeal, writeSeal } from "./seal";

const HOUR = 3_600_000;
const DEFAULT_MEGABYTES = 5000;

/** What is known of a kept install, beside its seal and its files. */
interface Entry {
  bytes: number;
  expiresAt: number;
  /** The paths of the worktree in which it was made. */
  madeIn: string[];
  /** The files that name that worktree. Null if it cannot be copied, and has no files here. */
  toCorrect: string[] | null;
}

/** For all repositories together. */
function mostBytes(): number {
  const megabytes = Number(process.env.WEFT_INSTALLS_MB || DEFAULT_MEGABYTES);
  return (megabytes >= 0 ? megabytes : DEFAULT_MEGABYTES) * 1e6;
}

function entryIn(folder: string): Entry | null {
  try {
    const entry: Entry = JSON.parse(readFileSync(path.join(folder, "entry.json"), "utf8"));
    return entry.expiresAt > Date.now() ? entry : null;
  } catch {
    return null;
  }
}

/** Removes what has expired, and then what was used longest ago, until all is within the limit. */
async function trim(allRepositories: string): Promise<void> {
  const folders = foldersIn(allRepositories).flatMap(foldersIn);
  let total = 0;
  for (const folder of folders.sort((a, b) => changedAt(b) - changedAt(a))) {
    const entry = entryIn(folder);
    const isBeingWritten = folder.endsWith(".new") && changedAt(folder) > Date.now() - HOUR;
    if (isBeingWritten) continue;
    if (entry && total + entry.bytes <= mostBytes()) total += entry.bytes;
    else await discardFolder(folder);
  }
}

/**
 * One repository's installs, kept between worktrees and runs. It is only a cache: whatever goes
 * wrong in it, the caller is told that there is nothing, and installs.
 */
export class InstallCache {
  constructor(private readonly folder: string) {}

  /** Waits while another job makes this install, unless a copy of it would be of no use. */
  async turnFor(key: string, signal: AbortSignal): Promise<Lock | null> {
    const file = path.join(this.folder, `${key.slice(0, 2)}.lock`);
    try {
      while (!entryIn(path.join(this.folder, key))) {
        const lock = tryLock(file);
        if (lock) return lock;
        await delay(50, null, { signal });
      }
    } catch {
      if (!signal.aborted) await discardFolder(file).catch(() => {});
    }
    return null;
  }

  /**
   * Copies an install into a worktree and names its roots, or gives null and leaves none there.
   * `isFree` says whether the commit leaves room for a root.
   */
  async copyOut(
    key: string,
    worktree: string,
    isFree: (root: string) => boolean,
    signal: AbortSignal,
  ): Promise<string[] | null> {
    const folder = path.join(this.folder, key);
    const [files, sealFile] = [path.join(folder, "files"), path.join(folder, "seal.json")];
    const entry = entryIn(folder);
    if (!entry || entry.toCorrect === null) return null;
    const seal = readSeal(sealFile);
    const roots = seal?.roots ?? [];
    if (!roots.every(isFree)) return null;
    try {
      utimesSync(folder, new Date(), new Date());
      await copyRoots({ from: files, to: worktree, roots }, signal);
      // Looked at afterwards, so that damage done during the copy shows too.
      const added = seal?.key === key ? await addedSince(sealFile, seal, files) : null;
      if (added?.length !== 0) throw new Error("It is damaged.");
      correctPaths(worktree, entry.toCorrect, entry.madeIn);
      return roots;
    } catch {
      for (const root of roots) await discardFolder(path.join(worktree, root));
      if (!signal.aborted) await discardFolder(folder).catch(() => {});
      return null;
    }
  }

  /** Keeps a copy of an install for `days`. With null for `roots`, it notes that there can be none. */
  async keep(
    { key, roots, days }: { key: string; roots: string[] | null; days: number },
    worktree: string,
    signal: AbortSignal,
  ): Promise<void> {
    const folder = path.join(this.folder, key);
    if (entryIn(folder)) return;
    const draft = path.join(this.folder, `${randomUUID()}.new`);
    const files = path.join(draft, "files");
    try {
      mkdirSync(files, { recursive: true, mode: 0o700 });
      const size = await sizeOf(...(roots ?? []).map((root) => path.join(worktree, root)));
      const toCorrect = roots && size <= mostBytes() ? await filesNaming(worktree, roots) : null;
      if (roots && toCorrect) {
        await copyRoots({ from: worktree, to: files, roots }, signal);
        await writeSeal(path.join(draft, "seal.json"), files, { key, roots });
      }
      const entry: Entry = {
        bytes: toCorrect ? size : 0,
        expiresAt: Date.now() + days * 24 * HOUR,
        madeIn: [realpathSync(worktree), worktree],
        toCorrect,
      };
      writeFileSync(path.join(draft, "entry.json"), JSON.stringify(entry));
      await discardFolder(folder);
      renameSync(draft, folder);
      await trim(path.dirname(this.folder));
    } catch {
      await discardFolder(draft).catch(() => {});
    }
  }
}
