import type { Reducers } from "@/lib/run/draft";
import { holdOf, isSettled, workWhere } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import type { PullRequestEvent } from "./types";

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

/** The run was asked to end with a pull request, has something to propose, and has none yet. */
export function owesPullRequest(run: Run): boolean {
  return run.origin.opensPullRequest === true && !run.pullRequest && run.landings.length > 0;
}

export function isOpeningDue(run: Run): boolean {
  return owesPullRequest(run) && !holdOf(run, "forge") && isPublishable(run);
}
