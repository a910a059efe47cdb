import type { Sha } from "@/lib/run/state";
import { worktreeListing } from "./contention";
import { type GitPlace, git, gitFailure, tryGit } from "./git";

export function branchRef(branch: string): string {
  return `refs/heads/${branch}`;
}

/** The commit a ref or revision names, or null. */
export async function resolveCommit(place: GitPlace, revision: string): Promise<Sha | null> {
  const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`];
  const result = await tryGit(place, args);
  if (result.code > 1) throw gitFailure(args, result);
  return result.code === 0 ? result.stdout.trim() : null;
}

/** The branch that is checked out, or null on a detached HEAD. */
export async function currentBranch(place: GitPlace): Promise<string | null> {
  const result = await tryGit(place, ["symbolic-ref", "--quiet", "HEAD"]);
  return result.code === 0 ? result.stdout.trim().replace(/^refs\/heads\//, "") : null;
}

export async function isBranchName(place: GitPlace, name: string): Promise<boolean> {
  if (name.startsWith("-") || name === "HEAD") return false;
  return (await tryGit(place, ["check-ref-format", branchRef(name)])).code === 0;
}

export async function isAncestor(place: GitPlace, ancestor: Sha, commit: Sha): Promise<boolean> {
  if (ancestor === commit) return true;
  const args = ["merge-base", "--is-ancestor", "--end-of-options", ancestor, commit];
  const result = await tryGit(place, args);
  if (result.code > 1) throw gitFailure(args, result);
  return result.code === 0;
}

export async function setRef(place: GitPlace, ref: string, commit: Sha): Promise<void> {
  await git(place, ["update-ref", ref, commit]);
}

/** Moves a ref only if it is still at `from` (null: it must not exist). False if it was not. */
export async function swapRef(
  place: GitPlace,
  ref: string,
  move: { from: Sha | null; to: Sha; why: string },
): Promise<boolean> {
  const args = ["update-ref", "-m", move.why, ref, move.to, move.from ?? ""];
  const result = await tryGit(place, args);
  if (result.code === 0) return true;
  if ((await resolveCommit(place, ref)) !== move.from) return false;
  throw gitFailure(args, result);
}

/** The folder of the checkout that has this branch checked out, or null. */
export async function checkoutOf(place: GitPlace, branch: string): Promise<string | null> {
  const listing = await worktreeListing(place);
  for (const record of listing.split("\0\0")) {
    const fields = record.split("\0");
    const isGone = fields.some((field) => field.startsWith("prunable"));
    if (!isGone && fields.includes(`branch ${branchRef(branch)}`)) {
      // For a submodule, or after --separate-git-dir, git lists its own folder for the checkout's.
      if ((await currentBranch(place)) === branch) return place.cwd;
      return fields[0]?.replace(/^worktree /, "") ?? null;
    }
  }
  return null;
}

/** The branch's tip if it has only gained commits since `base`, and else `base`. */
export async function followBranch(place: GitPlace, branch: string, base: Sha): Promise<Sha> {
  const tip = await resolveCommit(place, branchRef(branch));
  return tip !== null && (await isAncestor(place, base, tip)) ? tip : base;
}
