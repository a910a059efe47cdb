import { lstatSync } from "node:fs";
import path from "node:path";
import type { Edits, Sha } from "@/lib/run/state";
import { changesBetween, exists, GITLINK_MODE } from "./changes";
import { git, nulSeparated, tryGit, type Worktree } from "./git";
import { commitTree, mergeEdits } from "./merge";
import { withIndexOf } from "./spare-index";
import { beforeRebase, operationIn } from "./under-way";

/**
 * The commit that holds a person's work, given the files that were `found`. Half a rebase is not
 * their result, and on an older commit the files differ from the base by more than their edits.
 */
export async function ownWork(
  worktree: Worktree,
  found: Edits,
): Promise<{ head: Sha; fault?: string }> {
  const operation = await operationIn(worktree);
  if (operation) {
    const fault = `A ${operation} is under way in ${worktree.cwd}. Finish or abort it.`;
    return { head: beforeRebase(worktree) ?? found.head, fault };
  }
  const fork = (await tryGit(worktree, ["merge-base", found.base, "HEAD"])).stdout.trim();
  if (fork === "" || fork === found.base) return { head: found.head };
  const head = await commitTree(worktree, `${found.head}^{tree}`, [fork], "Edits");
  const merged = await mergeEdits(worktree, { ...found, base: fork, head }, found.base);
  const fault = `Its HEAD has left the task's base, and conflicts with it. Merge ${found.base} there.`;
  return {
    head: await commitTree(worktree, merged.tree, [found.base], "Edits"),
    ...(merged.conflicts.length > 0 && { fault }),
  };
}

function isTaken(file: string): boolean {
  try {
    return lstatSync(file, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // A file lies where one of its folders would go.
    return true;
  }
}

/**
 * Turns the worktree's files from `from` into `to`, leaving its index and HEAD alone. If that
 * would overwrite anything, nothing is written, and the files in the way are named.
 */
export async function giveFiles(worktree: Worktree, from: Sha, to: Sha): Promise<string[]> {
  const changes = await changesBetween(worktree, from, to);
  const removed = changes.filter(({ after }) => !exists(after)).map((change) => change.path);
  const replaces = (file: string): boolean =>
    removed.some((old) => old.startsWith(`${file}/`) || file.startsWith(`${old}/`));
  // Git itself protects every file but an ignored one.
  const inTheWay = changes
    .filter(({ before, after }) => !exists(before) && after.mode !== GITLINK_MODE)
    .map((change) => change.path)
    .filter((file) => isTaken(path.join(worktree.cwd, file)) && !replaces(file));
  if (inTheWay.length > 0) return inTheWay;
  return withIndexOf(worktree, from, async (spare) => {
    await tryGit(spare, ["update-index", "-q", "--refresh"]);
    const args = ["read-tree", "-u", "-m", "--no-recurse-submodules", from, to];
    const { code } = await tryGit(spare, args);
    return code === 0 ? [] : changes.map((change) => change.path);
  });
}

/** Whether a repository lies in the worktree, ignored or not, outside the `spared` paths. */
export async function holdsRepositories(
  worktree: Worktree,
  spared: readonly string[],
): Promise<boolean> {
  const args = ["ls-files", "-z", "--others", ...spared.map((made) => `--exclude=/${made}`)];
  return nulSeparated(await git(worktree, args)).some((file) => file.endsWith("/"));
}
