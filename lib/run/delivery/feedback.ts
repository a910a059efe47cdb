import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { holdOf, isReferred, nextFindingId, nextWorkId, pendingMerge } from "@/lib/run/queries";
import type { Edits, Finding, FindingId, RaisedFinding, Run, Sha } from "@/lib/run/state";
import { shortSha } from "@/lib/words";
import { isUpToDate, roundsLeft } from "./pull-request";
import type { LeftItem, PullRequest, Pushed, Subject, TakenItem } from "./types";

/** A thread of comments or a failed check, ready to be a finding. */
export interface Feedback
  extends Pick<RaisedFinding, "title" | "detail" | "file" | "line" | "endLine" | "commit"> {
  keys: string[];
  about: Subject;
}

/** Commits on the forge that the result lacks: someone's push, or a base that it conflicts with. */
export interface Incoming {
  edits: Edits;
  pushed: Pushed;
  isBase: boolean;
}

/** What was found on the pull request while its branch was at `head`. */
export interface News {
  head: Sha;
  feedback: Feedback[];
  conflicts: boolean;
  incoming: Incoming | null;
}

/** What is done about a pull request's comments, checks and conflicts. */
export type FeedbackIntent =
  /** A person asks, so there is no limit. `retry` takes the checks that were tried, too. */
  | ({ type: "take-feedback"; retry?: boolean } & News)
  /** Weft acts by itself, within `prRounds`. */
  | ({ type: "tend-feedback" } & News)
  | { type: "leave-out-feedback"; keys: string[] }
  | { type: "observe-checks"; head: Sha; passed: string[] }
  | { type: "watch-pull-request"; on: boolean; fault?: string }
  /** The forge answers again. */
  | { type: "retry-delivery" }
  | { type: "record-answer"; finding: FindingId; answer: "posted" | "refused" }
  | { type: "postpone-answers" };

export function noPullRequest(run: Run): ReturnType<typeof refuse> {
  return refuse(
    "no-pull-request",
    `Run ${run.id} has no pull request.`,
    `Open one with \`weft pr --run ${run.id}\`.`,
  );
}

function withPullRequest(run: Run, decide: (request: PullRequest) => RunEvent[]): Decision {
  return run.pullRequest ? emit(...decide(run.pullRequest)) : noPullRequest(run);
}

export function conflictKey(head: Sha): string {
  return `conflict@${head}`;
}

/** A check keeps one finding for as long as it fails. */
function findingOfCheck(run: Run, about: Subject): Finding | undefined {
  if (about.kind !== "check") return undefined;
  return run.pullRequest?.items
    .filter((item) => item.about.kind === "check" && item.about.name === about.name)
    .map((item) => run.findings.get(item.finding))
    .find((finding) => finding?.state === "open");
}

export function isNew(run: Run, { keys }: Pick<Feedback, "keys">): boolean {
  return keys.some((key) => !run.pullRequest?.taken.includes(key));
}

/** A check that the fixer has had on this very commit, and that fails as it did. */
export function isTried(run: Run, feedback: Pick<Feedback, "keys" | "about">): boolean {
  const known = findingOfCheck(run, feedback.about);
  return known !== undefined && isReferred(known) && !isNew(run, feedback);
}

/** For a moment after a push, a forge still shows the commit before it. */
function isOutdated(run: Run, head: Sha): boolean {
  return head !== run.tip && run.landings.some(({ commit }) => commit === head);
}

function toFindings(run: Run, feedback: Feedback[], unasked: boolean): RunEvent[] {
  if (feedback.length === 0) return [];
  const items: TakenItem[] = [];
  const events: RunEvent[] = [];
  let raised = 0;
  for (const { keys, about, ...said } of feedback) {
    const known = findingOfCheck(run, about);
    const id = known?.id ?? nextFindingId(run, raised++);
    const finding = { ...said, id, source: "forge", severity: "blocker", caseId: null } as const;
    items.push({ finding: id, keys, about, unasked });
    events.push(
      known
        ? { type: "finding-judged", finding: id, fixed: false, evidence: said.detail ?? said.title }
        : { type: "finding-raised", finding, held: false },
    );
  }
  return [
    { type: "feedback-taken", keys: items.flatMap(({ keys }) => keys), items },
    ...events,
    // A merge may bring a review first, which must not judge what no fixer has had.
    { type: "changes-requested", findings: items.map(({ finding }) => finding), awaitsFixer: true },
  ];
}

function toMerge(run: Run, { head, incoming }: News): RunEvent[] {
  if (!incoming || pendingMerge(run)) return [];
  const { edits, pushed, isBase } = incoming;
  const merge: RunEvent = { type: "target-moved", work: nextWorkId(run, "merge"), edits, pushed };
  return isBase ? [{ type: "feedback-taken", keys: [conflictKey(head)] }, merge] : [merge];
}

function leaving(request: PullRequest, left: LeftItem[]): RunEvent[] {
  const isSame = JSON.stringify(left) === JSON.stringify(request.left);
  return isSame ? [] : [{ type: "feedback-left", left }];
}

function retrying(run: Run, request: PullRequest, holds: "any" | "passing"): RunEvent[] {
  const hold = holdOf(run, "apply");
  const lifts = hold !== null && (holds === "any" || hold.isPassing === true);
  const events: RunEvent[] = lifts ? [{ type: "hold-lifted", kind: "apply" }] : [];
  if (request.answersPostponed) events.push({ type: "answers-postponed", postponed: false });
  return events;
}

function asLeft(items: Pick<LeftItem, "keys" | "title">[], why: LeftItem["why"]): LeftItem[] {
  return items.map(({ keys, title }) => ({ keys, title, why }));
}

function take(run: Run, request: PullRequest, news: News & { retry?: boolean }): RunEvent[] {
  const isCurrent = isUpToDate(run) && !isOutdated(run, news.head);
  const tried = news.feedback.filter((each) => isCurrent && isTried(run, each));
  const wanted = [
    ...news.feedback.filter((each) => isNew(run, each)),
    ...(news.retry ? tried : []),
  ];
  const work = [...toMerge(run, news), ...toFindings(run, wanted, false)];
  return [
    ...retrying(run, request, "any"),
    ...leaving(request, work.length > 0 ? [] : asLeft(tried, "tried")),
    ...work,
  ];
}

/** Feedback that comes while the run works waits, so that all of it shares the next round. */
function tend(run: Run, request: PullRequest, news: News): RunEvent[] {
  if (request.ended || request.successor || !isUpToDate(run) || isOutdated(run, news.head))
    return [];
  const fresh = news.feedback.filter((each) => isNew(run, each));
  const conflict = { keys: [conflictKey(news.head)], title: `It conflicts with ${request.base}` };
  const isConflictNew = news.conflicts && isNew(run, conflict);
  const hasRounds = roundsLeft(run) > 0;
  if (hasRounds && (fresh.length > 0 || (isConflictNew && news.incoming))) {
    const wantsMerge = isConflictNew || !news.incoming?.isBase;
    return [
      { type: "pull-request-round-spent" },
      ...leaving(request, []),
      ...(wantsMerge ? toMerge(run, news) : []),
      ...toFindings(run, fresh, true),
    ];
  }
  const unsent = isConflictNew && !hasRounds ? [...fresh, conflict] : fresh;
  const tried = [
    ...news.feedback.filter((each) => isTried(run, each)),
    ...(news.conflicts && !isConflictNew ? [conflict] : []),
  ];
  return leaving(request, [...asLeft(unsent, "rounds"), ...asLeft(tried, "tried")]);
}

function confirm(run: Run, head: Sha, passed: string[]): RunEvent[] {
  if (!isUpToDate(run) || isOutdated(run, head)) return [];
  return passed.flatMap((name): RunEvent[] => {
    const finding = findingOfCheck(run, { kind: "check", name })?.id;
    const evidence = `The forge shows the check passing on ${shortSha(head)}.`;
    return finding ? [{ type: "finding-judged", finding, fixed: true, evidence }] : [];
  });
}

function leaveOut(run: Run, request: PullRequest, keys: string[]): RunEvent[] {
  const isChosen = (item: { keys: string[] }): boolean =>
    item.keys.every((key) => keys.includes(key));
  const fresh = keys.filter((key) => !request.taken.includes(key));
  // A check that the fixer has tried is a finding by now, and it is that which is set aside.
  const dismissals = request.items
    .filter(isChosen)
    .flatMap(({ about }) => findingOfCheck(run, about) ?? [])
    .filter(isReferred)
    .map(({ id }): RunEvent => ({ type: "finding-resolved", finding: id }));
  return [
    ...(fresh.length > 0 ? [{ type: "feedback-taken", keys: fresh } as const] : []),
    ...dismissals,
    ...leaving(
      request,
      request.left.filter((item) => !isChosen(item)),
    ),
  ];
}

export const feedbackAcceptors: Acceptors<FeedbackIntent> = {
  "take-feedback": (run, news) => withPullRequest(run, (request) => take(run, request, news)),

  "tend-feedback": (run, news) => withPullRequest(run, (request) => tend(run, request, news)),

  "leave-out-feedback": (run, { keys }) =>
    withPullRequest(run, (request) => leaveOut(run, request, keys)),

  "observe-checks": (run, { head, passed }) =>
    withPullRequest(run, () => confirm(run, head, passed)),

  "watch-pull-request": (run, { on, fault }) =>
    withPullRequest(run, ({ watched, watchFault }) =>
      watched === on && watchFault === (fault ?? null)
        ? []
        : [{ type: "pull-request-watched", on, fault }],
    ),

  "retry-delivery": (run) => withPullRequest(run, (request) => retrying(run, request, "passing")),

  "record-answer": (run, { finding, answer }) =>
    withPullRequest(run, () => [{ type: "thread-answered", finding, answer }]),

  "postpone-answers": (run) =>
    withPullRequest(run, () => [{ type: "answers-postponed", postponed: true }]),
};
