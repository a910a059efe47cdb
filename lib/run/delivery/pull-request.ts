import type { Reducers } from "@/lib/run/draft";
import { isReviewWanted } from "@/lib/run/policy";
import { holdOf, isSettled, workWhere } from "@/lib/run/queries";
import { reviewStage } from "@/lib/run/review/rounds";
import type { Run } from "@/lib/run/state";
import type { PullRequest, PullRequestEvent, TakenItem } from "./types";

function change(run: Run, fields: (request: PullRequest) => Partial<PullRequest>): void {
  run.pullRequest &&= { ...run.pullRequest, ...fields(run.pullRequest) };
}

export const pullRequestReducers: Reducers<PullRequestEvent> = {
  "pull-request-opened"({ run }, { link, commit, inherits }) {
    run.holds = run.holds.filter(({ kind }) => kind !== "forge");
    const earlier = run.pullRequest;
    const isSame = earlier?.url === link.url;
    run.pullRequest = {
      ...link,
      pushed: commit,
      taken: [...(earlier?.taken ?? []), ...(inherits?.taken ?? [])],
      // Checks run on another pull request too, but its threads are its own.
      items: (earlier?.items ?? []).filter(({ about }) => isSame || about.kind === "check"),
      ended: false,
      watched: false,
      watchFault: null,
      rounds: Math.max(isSame ? earlier.rounds : 0, inherits?.rounds ?? 0),
      left: [],
      answersPostponed: false,
      successor: null,
    };
  },
  "pull-request-pushed": ({ run }, { commit }) => change(run, () => ({ pushed: commit })),
  "pull-request-observed": ({ run }, { ended }) =>
    change(run, ({ left }) => ({ ended, left: ended ? [] : left })),
  "pull-request-passed-on": ({ run }, { to }) =>
    change(run, () => ({ successor: to, watched: false, left: [] })),
  "pull-request-watched": ({ run }, { on, fault }) =>
    change(run, () => ({ watched: on, watchFault: fault ?? null })),
  "pull-request-round-spent": ({ run }) => change(run, ({ rounds }) => ({ rounds: rounds + 1 })),
  "feedback-taken"({ run }, { keys, items = [] }) {
    const isRetaken = (old: TakenItem): boolean =>
      items.some(({ finding }) => finding === old.finding);
    change(run, (request) => ({
      taken: [...request.taken, ...keys],
      items: [...request.items.filter((old) => !isRetaken(old)), ...items],
    }));
  },
  "feedback-left": ({ run }, { left }) => change(run, () => ({ left })),
  "finding-referred"(draft, { finding, evidence, at }) {
    const remarks = draft.run.findings.get(finding)?.remarks ?? [];
    const remark = { kind: "referred", text: evidence, at } as const;
    draft.finding(finding, { evidence, held: false, remarks: [...remarks, remark] });
  },
  "thread-answered": ({ run }, { finding, answer }) =>
    change(run, ({ items }) => ({
      items: items.map((item) => (item.finding === finding ? { ...item, answer } : item)),
    })),
  "answers-postponed": ({ run }, { postponed }) =>
    change(run, () => ({ answersPostponed: postponed })),
  "result-withdrawn"(draft, { tip, diffBase, round }) {
    const { run } = draft;
    const kept = run.landings.findIndex(({ parent }) => parent === tip);
    if (kept !== -1) run.landings = run.landings.slice(0, kept);
    Object.assign(run, { tip, diffBase, approval: null, awaitsApproval: false, holds: [] });
    const earlier = run.rounds.find(({ number }) => number === round);
    draft.round({ superseded: true });
    if (!earlier) return;
    const again = { ...earlier, number: run.rounds.length + 1, covers: tip, superseded: false };
    run.rounds = [...run.rounds, again];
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

/** The pull request has the run's result, and no work on that is under way or due. */
export function isUpToDate(run: Run): boolean {
  if (run.pullRequest?.pushed !== run.tip || !isPublishable(run)) return false;
  return !isReviewWanted(run) || reviewStage(run).at === "passed";
}

export function roundsLeft(run: Run): number {
  return Math.max(0, run.settings.prRounds - (run.pullRequest?.rounds ?? 0));
}

/** The threads to answer now. An answer names a commit, so it waits for the push. */
export function answersDue(run: Run): TakenItem[] {
  const { pullRequest } = run;
  if (!pullRequest || pullRequest.ended || pullRequest.answersPostponed) return [];
  const owed = pullRequest.items.filter(({ about, answer }) => about.kind === "thread" && !answer);
  return owed.length > 0 && isUpToDate(run) ? owed : [];
}
