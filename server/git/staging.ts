import { existsSync } from "node:fs";
import { GITLINK_MODE } from "./changes";
import { onDisk } from "./file-names";
import { type GitOptions, type GitResult, git, nulSeparated, tryGit, type Worktree } from "./git";

async function mark(worktree: Worktree, flag: string, files: string[]): Promise<void> {
  if (files.length === 0) return;
  await git(worktree, ["update-index", flag, "-z", "--stdin"], { input: files.join("\0") });
}

/** The files that a listing of the index has on the lines that match. A sparse checkout lacks some. */
function presentIn(worktree: Worktree, listing: string[], pattern: RegExp): string[] {
  return listing
    .filter((line) => pattern.test(line))
    .map((line) => line.slice(line.indexOf("\t") + 1))
    .filter((file) => existsSync(onDisk(worktree.cwd, file)));
}

/**
 * Runs `git add` in a worktree that a job could write to. No bit in the index hides an edit from it.
 * It is kept out of the repositories inside, where it would run the filters that their configs name.
 */
export async function tryAdd(
  worktree: Worktree,
  args: readonly string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const listing = nulSeparated(await git(worktree, ["ls-files", "-v", "--stage", "-z"]));
  const hidden = presentIn(worktree, listing, /^[Sa-z]/);
  await mark(worktree, "--no-skip-worktree", hidden);
  await mark(worktree, "--no-assume-unchanged", hidden);

  const links = presentIn(worktree, listing, new RegExp(`^. ${GITLINK_MODE}`)).filter((folder) =>
    existsSync(onDisk(worktree.cwd, `${folder}/.git`)),
  );
  // Unlike `add`, this only reads which commit each one is on.
  await mark(worktree, "--add", links);
  await mark(worktree, "--assume-unchanged", links);
  const result = await tryGit(worktree, args, options);
  await mark(worktree, "--no-assume-unchanged", links);
  return result;
}
