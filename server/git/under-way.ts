// Git tells of a rebase only in the prose of `git status`, and has no command that names its branch
// or where it began. So those facts, and no others, are read from the rebase's own files.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Sha } from "@/lib/run/state";
import { foldersIn } from "@/server/files/folders";
import { git, type Worktree } from "./git";
import { branchRef } from "./refs";
import type { Repository } from "./repository";

export const REBASE_FOLDERS = ["rebase-merge", "rebase-apply"];

const OPERATIONS = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

function rebaseFact(gitDir: string, name: string): string | null {
  const file = REBASE_FOLDERS.map((folder) => path.join(gitDir, folder, name)).find(existsSync);
  return file ? readFileSync(file, "utf8").trim() : null;
}

/** The name of the git operation that was begun in a checkout and is not finished, if any. */
export async function operationIn(checkout: Worktree): Promise<string | null> {
  const input = Object.keys(OPERATIONS).join("\n");
  const output = await git(checkout, ["cat-file", "--batch-check=%(objecttype)"], { input });
  const found = Object.values(OPERATIONS)[output.split("\n").indexOf("commit")];
  const isRebasing = REBASE_FOLDERS.some((name) => existsSync(path.join(checkout.gitDir, name)));
  return found ?? (isRebasing ? "rebase" : null);
}

/** The work as it was before the rebase began. */
export function beforeRebase({ gitDir }: Worktree): Sha | null {
  return rebaseFact(gitDir, "autostash") ?? rebaseFact(gitDir, "orig-head");
}

/** A branch that is being rebased shows as checked out nowhere, yet must not move. */
export function isBeingRebased({ commonDir }: Repository, branch: string): boolean {
  return [commonDir, ...foldersIn(path.join(commonDir, "worktrees"))].some(
    (gitDir) => rebaseFact(gitDir, "head-name") === branchRef(branch),
  );
}
