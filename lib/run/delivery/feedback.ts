import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { holdOf } from "@/lib/run/queries";
import { nextFindingId } from "@/lib/run/review/rounds";
import type { RaisedFinding, Run, Sha } from "@/lib/run/state";
import type { PullRequestLink } from "./pull-request";

/** A thread of comments or a failed check, ready to be a finding. */
export interface Feedback
  extends Pick<RaisedFinding, "title" | "detail" | "file" | "line" | "endLine" | "commit"> {
  keys: string[];
}

export type PullRequestIntent =
  | { type: "record-pull-request"; link: PullRequestLink; commit: Sha }
  | { type: "record-push"; commit: Sha }
  | { type: "observe-pull-request"; ended: boolean }
  | { type: "take-feedback"; feedback: Feedback[] };

export function noPullRequest(run: Run): ReturnType<typeof refuse> {
  return refuse(
    "no-pull-request",
    `Run ${run.id} has no pull request.`,
    `Open one with \`weft pr --run ${run.id}\`.`,
  );
}

function takeFeedback(run: Run, feedback: Feedback[]): Decision {
  if (!run.pullRequest) return noPullRequest(run);
  const taken = new Set(run.pullRequest.taken);
  const fresh = feedback.filter(({ keys }) => keys.some((key) => !taken.has(key)));
  // A push that failed is tried again, whether or not there is anything new.
  const retry: RunEvent[] = holdOf(run, "apply") ? [{ type: "hold-lifted", kind: "apply" }] : [];
  if (fresh.length === 0) return emit(...retry);
  const findings = fresh.map(
    ({ keys: _keys, ...finding }, index): RaisedFinding => ({
      ...finding,
      id: nextFindingId(run, index),
      source: "forge",
      severity: "blocker",
      caseId: null,
    }),
  );
  return emit(
    ...retry,
    { type: "feedback-taken", keys: fresh.flatMap(({ keys }) => keys) },
    ...findings.map((finding): RunEvent => ({ type: "finding-raised", finding, held: false })),
    { type: "changes-requested", findings: findings.map(({ id }) => id) },
  );
}

export const pullRequestAcceptors: Acceptors<PullRequestIntent> = {
  "record-pull-request": (_run, { link, commit }) =>
    emit({ type: "pull-request-opened", link, commit }),

  "record-push": (_run, { commit }) => emit({ type: "pull-request-pushed", commit }),

  "observe-pull-request"(run, { ended }) {
    if (!run.pullRequest) return noPullRequest(run);
    return run.pullRequest.ended === ended
      ? emit()
      : emit({ type: "pull-request-observed", ended });
  },

  "take-feedback": (run, { feedback }) => takeFeedback(run, feedback),
};
