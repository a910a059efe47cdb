import { rmSync } from "node:fs";
import path from "node:path";
import type { Sha } from "@/lib/run/state";
import { git, tryGit, type Worktree } from "./git";
import type { Sieve } from "./junk";
import { mergeEdits } from "./merge";
import { fetchFromJob } from "./private/take-back";
import { currentBranch, isAncestor } from "./refs";
import { type Leftovers, saveEdits } from "./snapshot";
import { beforeRebase, operationIn, REBASE_FOLDERS } from "./under-way";

/** The last commit that HEAD was on while it still built on `base`. */
async function beforeLeaving(worktree: Worktree, base: Sha): Promise<Sha> {
  const visited = await git(worktree, ["rev-list", "--walk-reflogs", "-n", "50", "HEAD"]);
  for (const commit of visited.split("\n").filter(Boolean)) {
    if (await isAncestor(worktree, base, commit)) return commit;
  }
  return base;
}

/**
 * Finds out whether an agent took git somewhere else, and says how. Its files then differ from
 * `base` by more than its edits, so they are kept as found on `asideRef`, and the worktree is put
 * back on `base` with the edits alone.
 */
export async function bringBack(
  worktree: Worktree,
  seenByAgent: Worktree,
  {
    base,
    asideRef,
    leftovers,
    sieve,
  }: { base: Sha; asideRef: string; leftovers: Leftovers; sieve: Sieve },
): Promise<string | null> {
  const operation = await operationIn(seenByAgent);
  const asked = await tryGit(seenByAgent, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]);
  const [head = base, name = ""] = asked.code === 0 ? asked.stdout.split("\n") : [];
  const branch = name === "HEAD" ? null : await currentBranch(seenByAgent);
  const hasLeft = !(await isAncestor(seenByAgent, base, head));
  if (operation === null && branch === null && !hasLeft) return null;

  const original = beforeRebase(seenByAgent);
  if (hasLeft || original) {
    const home = original ?? (await beforeLeaving(seenByAgent, base));
    await fetchFromJob(worktree, seenByAgent, [head, home]);
    const { edits } = await saveEdits(worktree, {
      base: head,
      ref: asideRef,
      leftovers,
      sieve: { ...sieve, keptIn: null },
      flatten: true,
    });
    const merged = original ? null : await mergeEdits(worktree, edits, home);
    await git(worktree, ["read-tree", "--reset", "-u", merged?.tree ?? home]);
  }
  // A branch that stayed checked out here could not be used anywhere else.
  await git(worktree, ["update-ref", "--no-deref", "HEAD", base]);
  for (const name of REBASE_FOLDERS) {
    rmSync(path.join(worktree.gitDir, name), { recursive: true, force: true });
  }
  if (operation) return `left a ${operation} unfinished`;
  return branch ? `switched to the branch ${branch}` : "checked out another commit";
}
