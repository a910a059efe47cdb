import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { after } from "@/lib/run/fold";
import { appliesEachLanding, budgetRenewal } from "@/lib/run/policy";
import { nextFindingId, openFindings, workWhere } from "@/lib/run/queries";
import type { Finding, FindingId, RaisedFinding, Run, Sha } from "@/lib/run/state";
import { counted, firstLine, listed, shortSha } from "@/lib/words";
import { reviewStage } from "./rounds";

/** What a person wrote. */
export interface CommentText extends Pick<RaisedFinding, "suggestion" | "liveCheck"> {
  text: string;
}

/** Where they wrote it. */
export type CommentPlace = Pick<
  RaisedFinding,
  "commit" | "file" | "line" | "endLine" | "oldSide" | "quote"
>;

/** What a person says about the result. */
export type ReviewIntent =
  | { type: "request-review" }
  | { type: "comment"; place: CommentPlace; comment: CommentText }
  | { type: "edit-comment"; finding: FindingId; comment: CommentText }
  | { type: "resolve"; finding: FindingId }
  | { type: "reopen"; finding: FindingId; reply?: string }
  /** `commit` is the one they were shown, and `text` is one more general comment. */
  | { type: "request-changes"; commit: Sha; text?: string }
  /** `despite` are the open findings they were shown; any other refuses the approval. */
  | { type: "approve"; commit: Sha; despite?: FindingId[] }
  | { type: "drop" };

/** A fix pass that got nowhere must not keep a person from deciding. */
function giveUpStuckFixes(run: Run, reason: string): RunEvent[] {
  return workWhere(
    run,
    ({ kind, phase }) => kind === "fix" && (phase === "failed" || phase === "blocked"),
  ).map(({ id }) => ({ type: "work-cancelled", work: id, reason }));
}

/** Why a person can no longer, or not yet, say anything about the result; null when they can. */
export function whyNotReviewable(run: Run): ReturnType<typeof refuse> | null {
  if (run.dropped) {
    const hint = `Run \`weft resume ${run.id}\` to take it up again.`;
    return refuse("dropped", `Run ${run.id} was dropped.`, hint);
  }
  if (
    !appliesEachLanding(run) &&
    run.applied?.commit === run.tip &&
    reviewStage(run).at === "passed"
  ) {
    const hint = "Comment on its pull request and run `weft pr sync`, or start another run.";
    return refuse("finished", `Run ${run.id} is finished, so its review is closed.`, hint);
  }
  if (run.tip !== run.base || run.rounds.length > 0) return null;
  const hint = "Run `weft status` to see what it waits for.";
  return refuse("not-reviewable", "Nothing has landed yet, so there is nothing to review.", hint);
}

function withFinding(run: Run, id: FindingId, decide: (finding: Finding) => Decision): Decision {
  const finding = run.findings.get(id);
  if (!finding) {
    const hint = "Run `weft review show` to see them, each with its id.";
    return refuse("unknown-finding", `Run ${run.id} has no comment or finding "${id}".`, hint);
  }
  if (finding.source === "gate") {
    const hint = "Request changes, or approve the result despite it, which is recorded.";
    return refuse("gate-finding", `${id} is the gate's, and only the gate closes it.`, hint);
  }
  return decide(finding);
}

function commentProblem(place: CommentPlace, { text, suggestion }: CommentText): Decision | null {
  if (suggestion === undefined) {
    return text ? null : refuse("bad-comment", "The comment is empty.", "Say what should change.");
  }
  if (place.line === null || place.oldSide) {
    const message = "A suggestion replaces lines of the result, and this comment is on none.";
    return refuse("bad-comment", message, "Put it on a line or a range of the new version.");
  }
  if (suggestion !== place.quote) return null;
  const hint = "Change the suggested text, or leave the suggestion out.";
  return refuse("bad-comment", "The suggestion is the same as the lines it replaces.", hint);
}

function asFinding(id: FindingId, place: CommentPlace, comment: CommentText): RaisedFinding {
  const { commit, file, line, endLine, oldSide, quote } = place;
  const { text, suggestion, liveCheck } = comment;
  return {
    id,
    source: "human",
    severity: "blocker",
    title: firstLine(text) || "Suggested change",
    detail: text || null,
    caseId: null,
    ...{ commit, file, line, endLine, oldSide, quote, suggestion, liveCheck },
  };
}

function requestChanges(run: Run, commit: Sha, text: string | undefined): Decision {
  const added = text
    ? [asFinding(nextFindingId(run), { commit, file: null, line: null }, { text })]
    : [];
  const findings = [...openFindings(run), ...added].map(({ id }) => id);
  if (findings.length === 0) {
    const hint = 'Add one with `weft review comment "TEXT"`, reopen one, or approve the result.';
    return refuse("no-comments", "There is no open comment or finding to send.", hint);
  }
  return emit(
    ...giveUpStuckFixes(run, "Changes were requested, so a new pass takes over."),
    ...added.map((finding): RunEvent => ({ type: "finding-raised", finding, held: true })),
    { type: "changes-requested", findings, commit },
  );
}

export function resultChanged(shown: string, tip: Sha): ReturnType<typeof refuse> {
  return refuse(
    "result-changed",
    `You approved ${shortSha(shown)}, but the result is now ${shortSha(tip)}.`,
    "Look at what changed, then approve again.",
  );
}

const DECIDABLE = ["person", "exhausted", "fix-due"];

/** The gate and the agents have had their say, and the result is a person's to approve. */
export function isApprovable(run: Run): boolean {
  const unstuck = after(run, giveUpStuckFixes(run, ""));
  return !run.dropped && DECIDABLE.includes(reviewStage(unstuck).at);
}

function approve(run: Run, commit: Sha, despite: FindingId[] | undefined): Decision {
  if (commit !== run.tip && commit !== run.approval?.commit) return resultChanged(commit, run.tip);
  if (!run.dropped && reviewStage(run).at === "passed") return emit();
  if (!isApprovable(run)) {
    const message =
      "The result is not ready to approve: its tasks, gate or review have not finished.";
    const hint = "Run `weft status` to see what it waits for.";
    return whyNotReviewable(run) ?? refuse("not-reviewable", message, hint);
  }
  if (commit !== run.tip) return resultChanged(commit, run.tip);
  const overrode = openFindings(run).map(({ id }) => id);
  const unseen = despite ? overrode.filter((id) => !despite.includes(id)) : [];
  if (unseen.length > 0) {
    const message = `${counted(unseen.length, "finding")} that you were not shown ${unseen.length === 1 ? "is" : "are"} open: ${listed(unseen)}.`;
    return refuse("findings-open", message, "Read them, then decide again.");
  }
  const text = `${shortSha(commit)} was approved with ${counted(overrode.length, "finding")} open: ${listed(overrode)}.`;
  const onRecord: RunEvent[] = overrode.length > 0 ? [{ type: "noticed", text, work: null }] : [];
  return emit(
    ...giveUpStuckFixes(run, "The result was approved."),
    { type: "approved", commit, overrode },
    ...onRecord,
  );
}

function resolve(run: Run, finding: Finding): Decision {
  if (finding.state === "resolved") return emit();
  const isInTheWay =
    finding.submitted &&
    openFindings(run).includes(finding) &&
    isApprovable(run) &&
    !appliesEachLanding(run);
  return emit({
    type: "finding-resolved",
    finding: finding.id,
    ...(isInTheWay && { asksApproval: true }),
  });
}

function editComment(finding: Finding, comment: CommentText): Decision {
  if (finding.submitted || finding.state !== "open") {
    const message = `${finding.id} was already sent or deleted, so it cannot be edited.`;
    return refuse("wrong-state", message, "Reopen it with a reply, or add another comment.");
  }
  const edited = asFinding(finding.id, finding, comment);
  return commentProblem(finding, comment) ?? emit({ type: "comment-edited", finding: edited });
}

export const reviewAcceptors: Acceptors<ReviewIntent> = {
  "request-review": (run) =>
    run.reviewRequested ? emit() : emit(...budgetRenewal(run), { type: "review-requested" }),

  comment: (run, { place, comment }) =>
    whyNotReviewable(run) ??
    commentProblem(place, comment) ??
    emit({
      type: "finding-raised",
      finding: asFinding(nextFindingId(run), place, comment),
      held: true,
    }),

  "edit-comment": (run, { finding, comment }) =>
    whyNotReviewable(run) ?? withFinding(run, finding, (found) => editComment(found, comment)),

  resolve: (run, { finding }) => withFinding(run, finding, (found) => resolve(run, found)),

  reopen: (run, { finding, reply }) =>
    whyNotReviewable(run) ??
    withFinding(run, finding, ({ state, unjudged }) =>
      state === "open" && !unjudged && !reply
        ? emit()
        : emit({ type: "finding-reopened", finding, reply }),
    ),

  "request-changes": (run, { commit, text }) =>
    whyNotReviewable(run) ?? requestChanges(run, commit, text),

  approve: (run, { commit, despite }) => approve(run, commit, despite),

  drop(run) {
    if (run.dropped) return emit();
    if (!appliesEachLanding(run) && !run.applied) return emit({ type: "run-dropped" });
    const why = appliesEachLanding(run)
      ? "is applied as it lands"
      : "has already delivered its result";
    const hint = "Run `weft stop` to stop its agents; undo its commits with git.";
    return refuse("wrong-state", `Run ${run.id} ${why}, so it cannot be dropped.`, hint);
  },
};
