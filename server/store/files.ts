import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import path from "node:path";
import type { AttemptId, GateId } from "@/lib/run/state";
import type { Repository } from "@/server/git/repository";
import { dataFolder, worktreeRoots } from "@/server/paths";

/** Weft's records live in the git folder, where every checkout finds them and none shows them. */
export function recordsFolder(repository: Repository): string {
  return path.join(repository.commonDir, "weft");
}

export function runFolder(repository: Repository, run: string): string {
  return path.join(recordsFolder(repository), "runs", run);
}

export function driverLockFile(repository: Repository, run: string): string {
  return path.join(runFolder(repository, run), "driver.lock");
}

/** Held while the driver has work in a reused worktree. */
export function slotLockFile(repository: Repository, run: string, slot: string): string {
  return path.join(runFolder(repository, run), `${path.basename(slot)}.lock`);
}

function repositoryKey(repository: Repository): string {
  return createHash("sha256").update(repository.commonDir).digest("hex").slice(0, 10);
}

/** Holds an attempt's or a gate's `transcript.jsonl`, and an attempt's prompt and `evidence/`. */
export function logFolder(repository: Repository, run: string, job: AttemptId | GateId): string {
  return path.join(runFolder(repository, run), job);
}

/** Each holds a folder for every run of the repository that has worktrees there. */
export function worktreeParents(repository: Repository): string[] {
  return worktreeRoots().map((root) => path.join(root, repositoryKey(repository)));
}

/**
 * Outside every checkout, so that tools that look in parent folders never find the user's. A run
 * that has worktrees keeps them where they are.
 */
export function worktreesFolder(repository: Repository, run: string): string {
  const inRoot = (root: string): string => path.join(root, repositoryKey(repository), run);
  const roots = worktreeRoots();
  return inRoot(roots.find((root) => existsSync(inRoot(root))) ?? roots[0]);
}

/** An attempt's context and evidence while it runs. Agents' sandboxes keep them out of `.git`. */
export function deskFolder(repository: Repository, run: string, attempt: AttemptId): string {
  return path.join(dataFolder(), "desks", `${repositoryKey(repository)}-${run}-${attempt}`);
}

/** In the data folder, where no repository and no confined agent can add to them. */
export function sandboxExceptionsFile(repository: Repository): string {
  return path.join(dataFolder(), "sandbox", `${repositoryKey(repository)}.json`);
}

/** What setup installed, kept for other worktrees and later runs. */
export function installsFolder(repository: Repository): string {
  return path.join(dataFolder(), "installs", repositoryKey(repository));
}

/** Holds a folder for each attempt that left junk: the files that were left out of its commit. */
export function leftOutFolder(repository: Repository, run: string): string {
  return path.join(dataFolder(), "left-out", `${repositoryKey(repository)}-${run}`);
}
