import type { Settings } from "@/lib/config/settings";
import { type Acceptors, emit } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { strandedBy } from "@/lib/run/graph/stranded";
import { isStuck, nextWorkId, pendingMerge, unappliedLandings } from "@/lib/run/queries";
import type { Edits, Sha } from "@/lib/run/state";
import { counted, shortSha } from "@/lib/words";
import { type FeedbackIntent, feedbackAcceptors, noPullRequest } from "./feedback";
import { rejectFeedback } from "./reject";
import { planSquash } from "./squash";
import { replaceableMerge } from "./target";
import type { Inheritance, PullRequestLink, Pushed } from "./types";

/** What is seen of the target and of the pull request, and done to them. */
export type DeliveryIntent =
  /** Only the driver moves the run's branch, so it is asked to follow the target. */
  | { type: "check-target" }
  | { type: "conclude-target-check" }
  | { type: "observe-target"; edits: Edits; pushed?: Pushed }
  /** The target has moved on from a commit whose merge is stuck. */
  | { type: "drop-merge" }
  /** The branch has been moved to a target that was rewritten. */
  | { type: "observe-new-base"; base: Sha }
  /** The result is due to be applied as one commit, and is not one yet. */
  | { type: "squash"; tip: Sha; parents: Sha[]; title: string }
  | { type: "record-apply"; commit: Sha; mode: Settings["apply"] }
  | { type: "record-pull-request"; link: PullRequestLink; commit: Sha; inherits?: Inheritance }
  /** A later run has added to the pull request. */
  | { type: "pass-on-pull-request"; to: string }
  | { type: "record-push"; commit: Sha }
  | { type: "observe-pull-request"; ended: boolean }
  /** The branch has been moved back to what was applied. */
  | { type: "reject-feedback"; diffBase: Sha }
  | FeedbackIntent;

export const deliveryAcceptors: Acceptors<DeliveryIntent> = {
  "check-target": (run) =>
    run.targetUnchecked ? emit() : emit({ type: "target-check-requested" }),

  "conclude-target-check": () => emit({ type: "target-checked" }),

  "drop-merge"(run) {
    const merge = pendingMerge(run);
    if (!merge || !isStuck(merge)) return emit();
    return emit({ type: "work-cancelled", work: merge.id, reason: `${run.target} is read again.` });
  },

  "observe-target"(run, { edits, pushed }) {
    if (pendingMerge(run)) return emit();
    const replaces = pushed ? undefined : replaceableMerge(run);
    return emit({ type: "target-moved", work: nextWorkId(run, "merge"), edits, pushed, replaces });
  },

  "observe-new-base"(run, { base }) {
    const lost = unappliedLandings(run).map(({ work }) => work);
    const again = lost.length > 0 ? `, and ${counted(lost.length, "commit")} will land again` : "";
    const how = run.policy.followsTarget
      ? "lacks commits that the run had"
      : "was rewound or rewritten";
    const text = `${run.target} ${how}. The run goes on from its ${shortSha(base)} without the dropped commits${again}.`;
    const moved: RunEvent = { type: "base-moved", base, lost };
    return emit(moved, ...strandedBy(run, [moved]), { type: "noticed", text, work: null });
  },

  squash: planSquash,

  "record-apply": (_run, { commit, mode }) => emit({ type: "applied", commit, mode }),

  "record-pull-request": (_run, { link, commit, inherits }) =>
    emit({ type: "pull-request-opened", link, commit, inherits }),

  "pass-on-pull-request": (_run, { to }) => emit({ type: "pull-request-passed-on", to }),

  "record-push": (_run, { commit }) => emit({ type: "pull-request-pushed", commit }),

  "observe-pull-request"(run, { ended }) {
    if (!run.pullRequest) return noPullRequest(run);
    return run.pullRequest.ended === ended
      ? emit()
      : emit({ type: "pull-request-observed", ended });
  },

  "reject-feedback": (run, { diffBase }) => rejectFeedback(run, diffBase),

  ...feedbackAcceptors,
};
