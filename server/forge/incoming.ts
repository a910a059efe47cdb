import type { RemotePullRequest } from "@/lib/forge/forge";
import { Refused } from "@/lib/refusal";
import type { Incoming } from "@/lib/run/delivery/feedback";
import type { Edits, Run, Sha } from "@/lib/run/state";
import { filesBetween } from "@/server/git/changes";
import { tryGit } from "@/server/git/git";
import { isAncestor, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import type { Project } from "./origin";
import { fetchBranches, type GitRemote, remoteTips, trackingRef } from "./remote-git";
import type { Waiter } from "./transport";

/** A run's pull request, as the forge has just shown it. */
export interface Visit {
  repository: Repository;
  run: Run;
  project: Project;
  request: RemotePullRequest;
  waiter: Waiter;
}

/** A branch's tip on the forge, fetched if it is not here; null if the forge has no such branch. */
export async function fetchedTip(
  { repository, waiter }: Visit,
  remote: GitRemote,
  branch: string,
): Promise<Sha | null> {
  const listed = (await remoteTips(repository, remote, [branch], waiter)).get(branch);
  const ref = trackingRef(branch, remote.name);
  if (!listed || (await resolveCommit(repository, ref)) === listed) return listed ?? null;
  await fetchBranches(repository, remote, [branch], waiter);
  return resolveCommit(repository, ref);
}

async function sharedCommit(repository: Repository, one: Sha, other: Sha): Promise<Sha | null> {
  return (await tryGit(repository, ["merge-base", one, other])).stdout.trim() || null;
}

/** Null if the result holds the commit already. */
async function editsTo({ repository, run }: Visit, head: Sha, name: string): Promise<Edits | null> {
  const base = await sharedCommit(repository, run.tip, head);
  if (base === head) return null;
  if (base) return { base, head, files: await filesBetween(repository, base, head) };
  const hint = "In a shallow clone, run `git fetch --unshallow`.";
  throw new Refused("no-history", `${name} shares no history with ${run.branch}.`, hint);
}

/** Commits that others pushed to the pull request. */
export async function incomingPushes(visit: Visit): Promise<Incoming | null> {
  const { repository, run, project, request } = visit;
  const branch = `${project.source.remote.name}/${request.head}`;
  const theirs = await fetchedTip(visit, project.source.remote, request.head);
  const edits = theirs && (await editsTo(visit, theirs, branch));
  if (!edits) return null;
  // "Update branch" merges the base in, and its changes are not for this run's reviewer to judge.
  const base = await fetchedTip(visit, project.remote, request.base);
  const shared = base && (await sharedCommit(repository, theirs, base));
  const isNewer = shared && (await isAncestor(repository, run.diffBase, shared));
  return { edits, pushed: { branch, diffBase: isNewer ? shared : null }, isBase: false };
}

/** What to merge next: others' pushes, or else the base if the pull request conflicts with it. */
export async function incomingCommits(visit: Visit): Promise<Incoming | null> {
  const { project, request } = visit;
  const pushes = await incomingPushes(visit);
  if (pushes || !request.conflicts) return pushes;
  const branch = `${project.remote.name}/${request.base}`;
  const base = await fetchedTip(visit, project.remote, request.base);
  const edits = base && (await editsTo(visit, base, branch));
  return edits ? { edits, pushed: { branch, diffBase: base }, isBase: true } : null;
}
