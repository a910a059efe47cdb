import { randomUUID } from "node:crypto";
import { cpSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { type GitPlace, git, type Worktree } from "./git";

/** Runs git on a throw-away index that holds `treeish`, leaving the checkout's own alone. */
export async function withIndexOf<Place extends GitPlace, Value>(
  checkout: Place,
  treeish: string,
  action: (spare: Place) => Promise<Value>,
): Promise<Value> {
  const spare = { ...checkout, index: path.join(os.tmpdir(), `weft-index-${randomUUID()}`) };
  try {
    await git(spare, ["read-tree", treeish]);
    return await action(spare);
  } finally {
    rmSync(spare.index, { force: true });
  }
}

/** Runs git on a copy of a worktree's index, for when someone is still at work there. */
export async function withIndexCopy<Value>(
  worktree: Worktree,
  action: (copy: Worktree) => Promise<Value>,
): Promise<Value> {
  const index = path.join(worktree.gitDir, `weft-index-${randomUUID()}`);
  try {
    // Git compares the index's own time with each file's to notice a quick second edit.
    cpSync(path.join(worktree.gitDir, "index"), index, { preserveTimestamps: true });
    return await action({ ...worktree, index });
  } finally {
    rmSync(index, { force: true });
  }
}
