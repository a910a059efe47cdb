import { pullRequestTitle } from "@/lib/forge/body";
import { sharedCommits } from "@/lib/run/delivery/squash";
import { attemptRef, workWhere } from "@/lib/run/queries";
import type { Run, Sha, Work } from "@/lib/run/state";
import { git } from "@/server/git/git";
import { isAncestor, resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import type { RunHandle } from "@/server/store/open-run";
import { offer } from "@/server/store/send";

/** Keeps the commits that a squash takes the place of. */
export function unsquashedRef(run: Run, squash: Work): string {
  const number = workWhere(run, ({ squashOnto }) => squashOnto !== undefined).indexOf(squash) + 1;
  return attemptRef(run, number === 1 ? "unsquashed" : `unsquashed-${number}`);
}

/** Mostly the target alone. Commits that are not the run's own to rewrite stay as they are. */
async function parentsFor(repository: Repository, run: Run, target: Sha | null): Promise<Sha[]> {
  const kept: Sha[] = [];
  for (const commit of new Set([...(target === null ? [] : [target]), ...sharedCommits(run)])) {
    const isKnown = (await resolveCommit(repository, commit)) !== null;
    if (isKnown && (await isAncestor(repository, commit, run.tip))) kept.push(commit);
  }
  if (kept.length < 2) return kept;
  const newest = (await git(repository, ["merge-base", "--independent", ...kept])).split("\n");
  return kept.filter((commit) => newest.includes(commit));
}

/**
 * Puts a squash on the train, so that it is checked, signed and landed like any commit, and the
 * apply stays a fast-forward. False if the run's branch is one commit already.
 */
export async function squashFirst(
  { repository, log }: RunHandle,
  run: Run,
  target: Sha | null,
): Promise<boolean> {
  const parents = await parentsFor(repository, run, run.target === run.branch ? null : target);
  if (parents.length === 0) return false;
  const own = await git(repository, ["rev-list", "--count", run.tip, "--not", ...parents, "--"]);
  if (Number(own) <= 1) return false;
  offer(log, { type: "squash", tip: run.tip, parents, title: pullRequestTitle(run) });
  return true;
}
