import { rmSync } from "node:fs";
import path from "node:path";
import type { Run, Sha } from "@/lib/run/state";
import { listed, shortSha } from "@/lib/words";
import { exists, filesBetween, LITERAL_PATHS } from "@/server/git/changes";
import { git } from "@/server/git/git";
import { giveFiles } from "@/server/git/held";
import { mergeEdits } from "@/server/git/merge";
import { jobsHead, showToJob } from "@/server/git/private/folder";
import { lookingSieve } from "@/server/workshop/sieve";
import type { Slot } from "@/server/workshop/slot";

/** What setup wrote in these files is nobody's edit, and setup runs again after the move. */
async function undoSetup({ worktree, changedBySetup }: Slot, files: string[]): Promise<void> {
  for (const { path: file, before } of changedBySetup.filter((it) => files.includes(it.path))) {
    if (!exists(before)) rmSync(path.join(worktree.cwd, file), { force: true });
    else await git(worktree, ["checkout", "-q", "HEAD", "--", file], { env: LITERAL_PATHS });
  }
}

/** Writes the newer files, merged with the user's edits. Names those that stand in the way. */
async function bringIn(slot: Slot, run: Run, from: Sha): Promise<string[]> {
  const { worktree } = slot;
  const sieve = lookingSieve(run, { base: from, head: from });
  const { edits } = await slot.read(from, { sieve });
  const { tree, conflicts } = await mergeEdits(worktree, edits, run.tip);
  if (conflicts.length > 0) return conflicts;
  const coming = await filesBetween(worktree, from, run.tip);
  await undoSetup(
    slot,
    coming.filter((file) => !edits.files.includes(file)),
  );
  return giveFiles(worktree, edits.head, tree);
}

/**
 * Moves the copy from a commit to the run's newest, while someone is at work in it. If that would
 * cost them anything, it stays as it is, and this says why and what to do.
 */
export async function moveCopy(slot: Slot, run: Run, from: Sha): Promise<string | null> {
  const tip = shortSha(run.tip);
  const head = jobsHead(slot.worktree);
  if (head !== from && head !== run.tip) {
    return `The result is now at ${tip}. You committed or switched branches in the copy, so it is left as it is. To follow the result again, keep your commits with \`git branch NAME\` there, and then run \`git checkout ${tip}\`.`;
  }
  const inTheWay = head === from ? await bringIn(slot, run, from) : [];
  if (inTheWay.length > 0) {
    return `The result is now at ${tip}, but your edits to ${listed(inTheWay, 5)} are in the way, so the copy is left as it is. It follows once you undo them, or put them aside with \`git stash -u\`.`;
  }
  await git(slot.worktree, ["reset", "-q", "--no-recurse-submodules", run.tip]);
  if (head === from) showToJob(slot.worktree, run.tip);
  return null;
}
