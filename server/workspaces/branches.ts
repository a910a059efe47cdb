import { Refused } from "@/lib/refusal";
import { counted, shortSha } from "@/lib/words";
import { findOrigin, openProject, originUrls } from "@/server/forge/origin";
import { fetchBranches, overNetwork, trackingRef } from "@/server/forge/remote-git";
import type { Waiter } from "@/server/forge/transport";
import { git, tryGit } from "@/server/git/git";
import { branchRef, isBranchName, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";

export interface Branch {
  name: string;
  /** Only origin has it; switching makes a local one that tracks it. */
  remoteOnly: boolean;
  onOrigin: boolean;
  committedAt: number;
}

/** The most recently changed first. */
export async function listBranches(repository: Repository): Promise<Branch[]> {
  const listing = await git(repository, [
    "for-each-ref",
    "--sort=-committerdate",
    "--format=%(committerdate:unix) %(refname)",
    "refs/heads",
    "refs/remotes/origin",
  ]);
  const all = [...listing.matchAll(/^(\d+) refs\/(heads|remotes\/origin)\/(.+)$/gm)].map(
    ([, seconds, side, name = ""]) => ({
      name,
      remoteOnly: side !== "heads",
      committedAt: Number(seconds) * 1000,
    }),
  );
  const namesOf = (remote: boolean): Set<string> =>
    new Set(all.filter(({ remoteOnly }) => remoteOnly === remote).map(({ name }) => name));
  const [local, origins] = [namesOf(false), namesOf(true)];
  return all
    .filter(({ name, remoteOnly }) => !remoteOnly || (name !== "HEAD" && !local.has(name)))
    .map((branch) => ({ ...branch, onOrigin: origins.has(branch.name) }));
}

async function checkName(repository: Repository, name: string): Promise<void> {
  if (await isBranchName(repository, name)) return;
  throw new Refused(
    "bad-branch",
    `"${name}" cannot be the name of a branch.`,
    "Use letters, digits, dashes and slashes, and do not start with a dash.",
  );
}

/** Git's own refusal protects uncommitted edits; nothing is forced or stashed. */
async function changeCheckout(repository: Repository, args: string[], what: string): Promise<void> {
  const result = await tryGit(repository, args, { config: ["submodule.recurse=false"] });
  if (result.code === 0) return;
  const inTheWay = [...result.stderr.matchAll(/^\t(.+)$/gm)].map(([, file]) => file);
  if (inTheWay.length > 0) {
    throw new Refused(
      "local-changes",
      `Uncommitted changes to these files would be overwritten:\n${inTheWay.slice(0, 20).join("\n")}`,
      "Commit or stash them in a terminal, then try again. Nothing was changed.",
    );
  }
  throw new Refused(
    "git-failed",
    `Could not ${what}.\n${result.stderr.trim()}`,
    "Fix what git reports, in a terminal, then try again.",
  );
}

/** What becomes of commits that only a detached HEAD holds. */
export type StrayCommits = "keep" | "leave";

async function settleStrayCommits(repository: Repository, stray?: StrayCommits): Promise<void> {
  const head = await resolveCommit(repository, "HEAD");
  if (!head || stray === "leave") return;
  const count = Number(await git(repository, ["rev-list", "--count", head, "--not", "--glob=*"]));
  if (count === 0) return;
  const keeper = `kept/${shortSha(head)}`;
  if (stray === "keep") return void (await git(repository, ["branch", keeper, head]));
  throw new Refused(
    "stray-commits",
    `Switching would leave ${counted(count, "commit")} on no branch.`,
    `Keep that work on a new branch, ${keeper}, or leave it behind.`,
  );
}

export async function switchBranch(
  repository: Repository,
  name: string,
  stray?: StrayCommits,
): Promise<void> {
  await checkName(repository, name);
  await settleStrayCommits(repository, stray);
  const what = `switch to ${name}`;
  const switchTo = ["switch", "--no-overwrite-ignore"];
  if (await resolveCommit(repository, branchRef(name))) {
    return changeCheckout(repository, [...switchTo, "--no-guess", "--end-of-options", name], what);
  }
  if (await resolveCommit(repository, trackingRef(name))) {
    const args = [...switchTo, "--track", `--create=${name}`, trackingRef(name)];
    return changeCheckout(repository, args, what);
  }
  throw new Refused("no-branch", `There is no branch ${name}.`, "Fetch, or create it.");
}

/** Starts it at HEAD and switches to it, uncommitted edits and all. */
export async function createBranch(repository: Repository, name: string): Promise<void> {
  await checkName(repository, name);
  if (await resolveCommit(repository, branchRef(name))) {
    throw new Refused("branch-exists", `${name} exists.`, "Switch to it, or choose another name.");
  }
  await changeCheckout(repository, ["switch", "--no-track", `--create=${name}`], `create ${name}`);
}

/** Moves the current branch up to its upstream, only if that adds commits and loses none. */
export async function fastForward(repository: Repository): Promise<void> {
  const args = ["merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "@{upstream}"];
  await changeCheckout(repository, args, "fast-forward");
}

export async function fetchOrigin(repository: Repository, waiter: Waiter): Promise<void> {
  const origin = await findOrigin(repository);
  if (origin.ok) {
    const { connection, fullName } = origin.value;
    const { remote } = await openProject(connection.host, fullName, waiter);
    return fetchBranches(repository, remote, "all", waiter);
  }
  if ((await originUrls(repository)).length === 0) {
    throw new Refused(
      "no-origin",
      "This repository has no remote named origin.",
      "Add one with `git remote add origin URL`.",
    );
  }
  // No token is in play, so this is the user's own remote and sign-in, as in a terminal.
  const args = ["fetch", "--progress", "--prune", "--no-recurse-submodules"];
  const call = { action: "fetch", credential: null, protocols: "https:http:ssh:git:file", waiter };
  await overNetwork(repository, [...args, "--upload-pack=git-upload-pack", "origin"], call);
}
