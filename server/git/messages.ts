import { lstatSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Sha } from "@/lib/run/state";
import { combined } from "@/lib/run/train/message-text";
import { firstLine } from "@/lib/words";
import { type GitPlace, git, nulSeparated, tryGit, type Worktree } from "./git";

const LOG = ["log", "-z", "--encoding=UTF-8", "--no-merges"];

let latest: { commit: Sha; subjects: string[] } | null = null;

/** Every attempt of a run asks about the same commit, so the last answer is kept. */
export async function recentSubjects(place: GitPlace, commit: Sha): Promise<string[]> {
  if (latest?.commit === commit) return latest.subjects;
  const { stdout } = await tryGit(place, [...LOG, "-n", "10", "--format=%s", commit, "--"]);
  latest = { commit, subjects: nulSeparated(stdout).map((subject) => firstLine(subject)) };
  return latest.subjects;
}

/** One message for what was committed in a worktree since `base`, without others' commits. */
export async function committedSince(worktree: Worktree, base: Sha): Promise<string | undefined> {
  const file = path.join(worktree.gitDir, "HEAD");
  const isFile = lstatSync(file, { throwIfNoEntry: false })?.isFile();
  const head = isFile ? readFileSync(file, "utf8").trim() : base;
  if (head === base) return undefined;
  const ownBranch = `--exclude=${head.replace("ref: refs/heads/", "")}`;
  const range = ["HEAD", "--not", base, "--remotes", ownBranch, "--branches", "--"];
  const args = [...LOG, "--first-parent", "--reverse", "-n", "20", "--format=%B", ...range];
  return combined(nulSeparated((await tryGit(worktree, args)).stdout)) || undefined;
}

export function messageOfCommit(place: GitPlace, commit: Sha): Promise<string> {
  return git(place, ["log", "-1", "--encoding=UTF-8", "--format=%B", commit, "--"]);
}

/** Who signs commits off, as `git commit --signoff` names them. Null if nobody is to. */
export async function signerOf(place: GitPlace, setting: boolean | null): Promise<string | null> {
  const byGit = async (): Promise<boolean> =>
    (await tryGit(place, ["config", "--type=bool", "format.signOff"])).stdout === "true\n";
  if (!(setting ?? (await byGit()))) return null;
  return (await git(place, ["var", "GIT_COMMITTER_IDENT"])).replace(/>[^>]*$/, ">");
}
