import type { ForgeKind } from "@/lib/forge/forge";
import { holdOf, isSettled, workWhere } from "@/lib/run/queries";
import type { Reducers } from "@/lib/run/reducers";
import type { Run, Sha } from "@/lib/run/state";

/** Where a run's pull request is. Its state and checks are the forge's to tell. */
export interface PullRequestLink {
  forge: ForgeKind;
  host: string;
  /** The id by which the forge is asked for the repository. */
  repository: string;
  number: number;
  url: string;
  head: string;
  base: string;
}

export interface PullRequest extends PullRequestLink {
  /** The newest result of the run that the forge has. */
  pushed: Sha;
  /** The keys of the comments and checks that became findings. */
  taken: readonly string[];
  /** It was found merged or closed, so nothing is pushed to it. */
  ended: boolean;
}

/** Commits that others pushed to the pull request, which are merged like a target that moved. */
export interface Pushed {
  /** Such as `origin/feature`. */
  branch: string;
  /** The newer commit of the base branch that they brought along, which is no part of the result. */
  diffBase: Sha | null;
}

export type PullRequestEvent =
  | { type: "pull-request-opened"; link: PullRequestLink; commit: Sha }
  | { type: "pull-request-pushed"; commit: Sha }
  | { type: "pull-request-observed"; ended: boolean }
  | { type: "feedback-taken"; keys: string[] };

export const pullRequestReducers: Reducers<PullRequestEvent> = {
  "pull-request-opened"({ run }, { link, commit }) {
    const taken = run.pullRequest?.taken ?? [];
    run.pullRequest = { ...link, pushed: commit, taken, ended: false };
  },
  "pull-request-pushed"({ run }, { commit }) {
    run.pullRequest &&= { ...run.pullRequest, pushed: commit };
  },
  "pull-request-observed"({ run }, { ended }) {
    run.pullRequest &&= { ...run.pullRequest, ended };
  },
  "feedback-taken"({ run }, { keys }) {
    run.pullRequest &&= { ...run.pullRequest, taken: [...run.pullRequest.taken, ...keys] };
  },
};

/** The result has been through everything the run asks of it, and was applied as it is now. */
export function isPublishable(run: Run): boolean {
  const unfinished = workWhere(
    run,
    (work) => (work.kind === "merge" || work.kind === "fix") && !isSettled(work),
  );
  return run.applied?.commit === run.tip && unfinished.length === 0;
}

/** Once a pull request is open, each result that is applied goes to it too. */
export function isPushDue(run: Run): boolean {
  const { pullRequest } = run;
  if (!pullRequest || pullRequest.ended || pullRequest.pushed === run.tip) return false;
  return isPublishable(run) && !holdOf(run, "apply");
}
