import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { rename } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import type { Sha } from "@/lib/run/state";
import { withLock } from "@/server/store/lock";
import { git, tryGit, type Worktree } from "./git";
import { copyEntries } from "./private/folder";
import { unpin } from "./private/refs";
import type { Repository } from "./repository";
import { fillSubmodules, hasSubmodules } from "./submodules";

/** This process's turns at each lock, so that they follow one another without polling for it. */
const turns = new Map<string, Promise<unknown>>();

/** Adding and removing worktrees race each other in git, across all processes. */
function oneAtATime<Value>(repository: Repository, action: () => Promise<Value>): Promise<Value> {
  const file = path.join(repository.commonDir, "weft", "worktrees.lock");
  const turn = Promise.allSettled([turns.get(file)]).then(() => withLock(file, action));
  turns.set(file, turn);
  return turn;
}

/** Makes an empty, detached worktree; `checkOut` fills it. */
export function addWorktree(repository: Repository, folder: string, at: Sha): Promise<Worktree> {
  return oneAtATime(repository, async () => {
    // Forcing twice takes over the registration of a folder that was deleted or half made.
    const args = ["worktree", "add", "-f", "-f", "--detach", "--no-checkout", "--", folder, at];
    await git(repository, args);
    const gitDir = await git({ cwd: folder }, ["rev-parse", "--absolute-git-dir"]);
    // git-crypt looks for its key in the git folder of the worktree that it runs in.
    copyEntries(repository.commonDir, gitDir, ["git-crypt"]);
    return { cwd: folder, gitDir };
  });
}

/**
 * Whether git's record is there, and has not been given to another folder of the same name. The
 * record is read, because `git worktree list` does not say which one belongs to which folder.
 */
export function isRegistered({ cwd, gitDir }: Worktree): boolean {
  try {
    const pointer = path.resolve(gitDir, readFileSync(path.join(gitDir, "gitdir"), "utf8").trim());
    const isOwn = realpathSync(path.dirname(pointer)) === realpathSync(cwd);
    return isOwn && existsSync(path.join(gitDir, "HEAD"));
  } catch {
    return false;
  }
}

/** Frees the folder's name. What cannot be deleted, such as a container's output, is moved aside. */
export async function discardFolder(folder: string): Promise<void> {
  // Node's own cannot reach a file whose path is longer than the system allows.
  await promisify(execFile)("rm", ["-rf", "--", folder]).catch(() =>
    rename(folder, path.join(path.dirname(folder), `undeletable-${randomUUID()}`)),
  );
}

export async function removeWorktree(repository: Repository, folder: string): Promise<void> {
  await discardFolder(folder);
  await unpin(repository, folder);
  // With the folder gone this only drops its registration, and fails harmlessly if there is none.
  await oneAtATime(repository, () =>
    tryGit(repository, ["worktree", "remove", "-f", "-f", "--", folder]),
  );
}

/** For a worktree whose processes are all dead: nobody holds these any more. */
export function clearLocks({ gitDir }: Worktree): void {
  for (const name of ["index.lock", "HEAD.lock"]) rmSync(path.join(gitDir, name), { force: true });
}

/** The ignore rule for exactly this path. */
export function asPattern(file: string): string {
  return `/${file.replace(/[\\*?[\] ]/g, "\\$&")}`;
}

async function resetTo(worktree: Worktree, commit: Sha, keep: readonly string[]): Promise<void> {
  for (const name of ["rebase-merge", "rebase-apply", "sequencer"]) {
    rmSync(path.join(worktree.gitDir, name), { recursive: true, force: true });
  }
  // Checking out comes first, or files ignored only by the last task's .gitignore would stay.
  await git(worktree, ["checkout", "-q", "-f", "--no-recurse-submodules", "--detach", commit]);
  await git(worktree, ["clean", "-qffdx", ...keep.flatMap((file) => ["-e", asPattern(file)])]);
}

/** Makes the worktree exactly `commit`, but for the untracked paths in `keep`. */
export async function checkOut(
  worktree: Worktree,
  commit: Sha,
  keep: readonly string[],
): Promise<void> {
  await resetTo(worktree, commit, keep);
  if (!hasSubmodules(worktree)) return;
  await fillSubmodules(worktree, commit, keep, (submodule, at, kept) => {
    clearLocks(submodule);
    return resetTo(submodule, at, kept);
  });
}
