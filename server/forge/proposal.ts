import { redact } from "@/lib/agents/redact";
import { pullRequestBody, pullRequestTitle } from "@/lib/forge/body";
import { FORGE_WORDS, type PullRequestText } from "@/lib/forge/forge";
import { Refused } from "@/lib/refusal";
import { isPublishable } from "@/lib/run/delivery/pull-request";
import { isJointRound } from "@/lib/run/lockstep/queries";
import type { Run, Sha } from "@/lib/run/state";
import { counted } from "@/lib/words";
import { git } from "@/server/git/git";
import { branchRef, isAncestor, isBranchName, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { gather } from "@/server/inspect/report";
import { knownSecrets } from "@/server/process/environment";
import { hasOwnLfsServer } from "./large-files";
import type { Project } from "./origin";
import { fetchBranches, remoteTips, trackingRef } from "./remote-git";
import type { Waiter } from "./transport";

export interface Publishing {
  repository: Repository;
  run: Run;
  project: Project;
}

/** What would be pushed where. */
export interface Proposal {
  head: string;
  base: string;
  commit: Sha;
  /** False if the forge's branch holds the commit already. */
  needsPush: boolean;
  /** What the user may not expect. */
  notes: string[];
}

export async function describeRun(
  repository: Repository,
  run: Run,
  project: Project,
): Promise<PullRequestText> {
  const secrets = knownSecrets();
  const body = pullRequestBody(run, project.repository.webUrl, await gather(repository, run));
  return {
    title: redact(pullRequestTitle(run), secrets),
    body: redact(body, secrets),
  };
}

export function refuseUnfinished(run: Run): void {
  if (isJointRound(run)) {
    const message =
      "A project has a pull request in each repository, and none for its joint round.";
    throw new Refused(
      "no-commits",
      message,
      `Run \`weft resume ${run.origin.project?.batch} --pr\`.`,
    );
  }
  if (!isPublishable(run)) {
    throw new Refused(
      "not-applied",
      `Run ${run.id} is not applied yet, so there is nothing to propose.`,
      `Run \`weft status ${run.id}\` to see what it waits for.`,
    );
  }
  if (run.landings.length === 0) {
    const message = `Run ${run.id} changed nothing.`;
    throw new Refused("no-commits", message, "Start a run whose tasks change files.");
  }
}

async function countCommits(repository: Repository, tip: Sha, ...not: Sha[]): Promise<number> {
  return Number(await git(repository, ["rev-list", "--count", tip, "--not", ...not]));
}

/** The target as it stands, if it got the run's commits and may be pushed; else the run's branch. */
export async function chooseHead(
  { repository, run, project }: Publishing,
  chosenBase: string | undefined,
): Promise<{ head: string; commit: Sha }> {
  const offLimits = [
    project.repository.defaultBranch,
    project.source.repository.defaultBranch,
    chosenBase,
  ];
  const target = await resolveCommit(repository, branchRef(run.target));
  const isUsable = run.applied?.mode === "commits" && !offLimits.includes(run.target);
  if (isUsable && target && (await isAncestor(repository, run.tip, target))) {
    return { head: run.target, commit: target };
  }
  return { head: run.branch, commit: run.tip };
}

/** Looks at the forge's branches, and refuses what could not be pushed or would be empty. */
export async function propose(
  { repository, run, project }: Publishing,
  chosenBase: string | undefined,
  waiter: Waiter,
): Promise<Proposal> {
  const { defaultBranch } = project.repository;
  const { host, kind } = project.connection;
  if (chosenBase !== undefined && !(await isBranchName(repository, chosenBase))) {
    const message = `"${chosenBase}" cannot be the name of a branch.`;
    throw new Refused("bad-branch", message, `Name a branch that is on ${host}.`);
  }
  const { remote, source } = project;
  const isFork = source.repository.id !== project.repository.id;
  const { head, commit } = await chooseHead({ repository, run, project }, chosenBase);
  const bases = (chosenBase ? [chosenBase] : [run.origin.startBranch, defaultBranch]).filter(
    (name): name is string => Boolean(name) && name !== head,
  );
  const tips = await remoteTips(repository, remote, isFork ? bases : [head, ...bases], waiter);
  const base = bases.find((name) => tips.has(name));
  if (!base) {
    throw new Refused(
      "base-missing",
      `${host} has no branch ${bases[0] ?? "yet"} for the ${FORGE_WORDS[kind].request} to go into.`,
      "Push that branch yourself, or choose another with `--base`.",
    );
  }
  const heads = isFork ? await remoteTips(repository, source.remote, [head], waiter) : tips;
  await fetchBranches(repository, remote, [base], waiter);
  if (heads.has(head)) await fetchBranches(repository, source.remote, [head], waiter);

  const baseRef = trackingRef(base, remote.name);
  if ((await countCommits(repository, commit, baseRef)) === 0) {
    const message = `${base} on ${host} holds all of this run's commits already.`;
    throw new Refused("no-commits", message, "There is nothing left to propose.");
  }
  const headRef = trackingRef(head, source.remote.name);
  const theirs = heads.has(head) ? await resolveCommit(repository, headRef) : null;
  const needsPush = !theirs || !(await isAncestor(repository, commit, theirs));
  if (theirs && needsPush && !(await isAncestor(repository, theirs, commit))) {
    throw new Refused(
      "diverged",
      `${head} on ${host} has commits that yours lacks, and Weft never forces a push.`,
      `Merge ${source.remote.name}/${head} into ${head}, then try again.`,
    );
  }

  const before = await countCommits(repository, run.diffBase, baseRef);
  const after = await countCommits(repository, commit, run.tip, baseRef);
  const notes = [
    isFork && `It goes from ${source.repository.fullName} to ${project.repository.fullName}.`,
    (await hasOwnLfsServer(repository, commit)) &&
      `This repository has a Git LFS server of its own, to which Weft uploads nothing. If there are new files for it, run \`git lfs push ${source.remote.name} ${head}\`.`,
    base !== bases[0] && `${bases[0]} is not on ${host}, so the base is ${base}.`,
    before > 0 &&
      `It includes ${counted(before, "commit")} from before the run that ${base} lacks.`,
    after > 0 && `It includes ${counted(after, "commit")} made after the run, and not gated.`,
  ];
  return { head, base, commit, needsPush, notes: notes.filter((note) => note !== false) };
}
