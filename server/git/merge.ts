import { Refused, refusalOf } from "@/lib/refusal";
import type { Edits, Sha } from "@/lib/run/state";
import { type GitPlace, git, gitFailure, nulSeparated, tryGit } from "./git";

export interface Merged {
  tree: string;
  /** Paths that conflict; the tree then holds their markers. */
  conflicts: string[];
}

export function commitTree(
  place: GitPlace,
  tree: string,
  parents: readonly Sha[],
  message: string,
): Promise<Sha> {
  const args = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])];
  return git(place, args, { input: message });
}

/** Whether the user wants commits signed, which `commit-tree` does not notice by itself. */
export async function wantsSigning(place: GitPlace): Promise<boolean> {
  return (await tryGit(place, ["config", "--type=bool", "commit.gpgSign"])).stdout === "true\n";
}

export async function commitSigned(
  place: GitPlace,
  commit: { tree: string; parents: readonly Sha[]; message: string },
  timeoutSeconds: number,
): Promise<Sha> {
  const args = ["commit-tree", "-S", commit.tree, ...commit.parents.flatMap((sha) => ["-p", sha])];
  const hint =
    "Unlock your signing key so that it works without a prompt, or run `git config commit.gpgSign false` here.";
  const result = await tryGit(place, args, { input: commit.message, timeoutSeconds }).catch(
    (error) => {
      if (refusalOf(error).code !== "git-timed-out") throw error;
      throw new Refused("signing", `Signing a commit took over ${timeoutSeconds} s.`, hint);
    },
  );
  if (result.code === 0) return result.stdout.trim();
  throw new Refused("signing", `Signing a commit failed: ${result.stderr.trim()}`, hint);
}

/**
 * Applies edits to another commit in memory. No worktree changes. `forkAtBase` says that the two
 * are known to have parted at the edits' base.
 */
export async function mergeEdits(
  place: GitPlace,
  edits: Edits,
  onto: Sha,
  forkAtBase = false,
): Promise<Merged> {
  if (edits.base === onto) return { tree: `${edits.head}^{tree}`, conflicts: [] };
  // `onto` need not descend from the edits' base, as after a reset. A stand-in that does makes git
  // take that base for the merge's, so nothing but the edits comes along.
  const ours = forkAtBase
    ? onto
    : await commitTree(place, `${onto}^{tree}`, [edits.base], "Landed work");
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
  const config = ["merge.directoryRenames=true", "merge.conflictStyle=merge"];
  const result = await tryGit(place, [...args, ours, edits.head], { config });
  // A merge driver's own output may come before the tree's id.
  const [first = "", ...paths] = nulSeparated(result.stdout);
  const tree = first.slice(-onto.length);
  if (result.code > 1 || !/^[0-9a-f]{40,64}$/.test(tree)) throw gitFailure(args, result);
  if (result.code === 0) return { tree, conflicts: [] };
  // Some conflicts, such as a folder that was split in two, belong to no one file.
  return { tree, conflicts: paths.length > 0 ? [...new Set(paths)] : edits.files };
}

/** Whether a commit has attributes that change how files merge. */
export async function hasMergeAttributes(place: GitPlace, commit: Sha): Promise<boolean> {
  const args = ["grep", "-qE", "merge|binary", commit, "--", ":(top,glob)**/.gitattributes"];
  return (await tryGit(place, args)).code === 0;
}
