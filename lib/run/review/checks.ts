import type { FileReviewer, Reviewer, Settings } from "@/lib/config/settings";
import type { FindingSource, RaisedFinding, Round, Run, Severity, Work } from "@/lib/run/state";
import { liveChecks } from "./cases";
import { filesFor, touchedFiles } from "./reviewed-files";

/** One agent's look at the result, in each round. */
export interface Check {
  id: string;
  kind: "review" | "test";
  title: string;
  /** It says whether the findings from these sources are fixed. A reviewer also judges its own. */
  judges: FindingSource[];
  /** The id by which the user knows a reviewer; null for the tester. */
  reviewer: string | null;
  /** How the user has set it up; absent for a built-in one. */
  own?: Reviewer | FileReviewer;
}

export const CODE_REVIEWER = "code";

export const CODE_REVIEW: Check = {
  id: "code",
  kind: "review",
  title: "Code review",
  judges: ["human", "forge", "proof", "reviewer"],
  reviewer: CODE_REVIEWER,
};

export const LIVE_TEST: Check = {
  id: "live",
  kind: "test",
  title: "Live test",
  judges: ["tester"],
  reviewer: null,
};

function ownCheck(own: Reviewer | FileReviewer): Check {
  const { id } = own;
  const title = "name" in own ? own.name : `${id.charAt(0).toUpperCase()}${id.slice(1)} review`;
  if (id === "tester") return { ...LIVE_TEST, title, own };
  if (id === CODE_REVIEWER) return { ...CODE_REVIEW, title, own };
  return { id: `reviewer:${id}`, kind: "review", title, judges: [], reviewer: id, own };
}

/** All that the settings name, skipped or not: the code reviewer first, and the tester last. */
export function plannedChecks({ review, reviewers, fileReviewers }: Settings): Check[] {
  if (!review) return [];
  const first = fileReviewers?.map(ownCheck) ?? [CODE_REVIEW, LIVE_TEST];
  const more = reviewers.map(ownCheck).filter(({ id }) => !first.some((each) => each.id === id));
  const place = ({ id }: Check): number =>
    Number(id === LIVE_TEST.id) - Number(id === CODE_REVIEW.id);
  return [...first, ...more].sort((a, b) => place(a) - place(b));
}

function hasNothingToRead(run: Run, { own }: Check): boolean {
  const touched = own?.files?.length ? touchedFiles(run) : null;
  return touched !== null && filesFor(own?.files ?? [], touched).length === 0;
}

/**
 * The checks of a round on the result as it is. The first reviewer judges what no other does, and a
 * live check that a person asked for always gets its tester.
 */
export function checksOf(run: Run): Check[] {
  const planned = plannedChecks(run.settings);
  const due = planned.filter((check) => !hasNothingToRead(run, check));
  if (!due.some(({ kind }) => kind === "test") && liveChecks(run).length > 0) {
    due.push(planned.find(({ kind }) => kind === "test") ?? LIVE_TEST);
  }
  return due.map((check, index) =>
    index === 0 && check.kind === "review" ? { ...check, judges: CODE_REVIEW.judges } : check,
  );
}

/** Those that no changed file concerns. */
export function skippedChecks(run: Run): Check[] {
  const due = checksOf(run).map(({ id }) => id);
  return plannedChecks(run.settings).filter(({ id }) => !due.includes(id));
}

/** The id of the reviewer that raised it; null if it has another source. */
export function reviewerOf(finding: Pick<RaisedFinding, "source" | "reviewer">): string | null {
  return finding.source === "reviewer" ? (finding.reviewer ?? CODE_REVIEWER) : null;
}

/** Which of these checks says whether a finding is fixed. Null if no agent can. */
export function judgeOf(checks: readonly Check[], finding: RaisedFinding): Check | null {
  const raisedBy = reviewerOf(finding);
  return (
    checks.find(({ reviewer }) => reviewer !== null && reviewer === raisedBy) ??
    checks.find(({ judges }) => judges.includes(finding.source)) ??
    null
  );
}

/** The work that a round gave a check to, if it has. */
export function workOfCheck(run: Run, round: Round | null | undefined, check: Check): Work | null {
  return run.work.get(round?.checks[check.id] ?? "") ?? null;
}

/** The id of the reviewer that this work was given to; null for any other work. */
export function reviewerOfWork(work: Work): string | null {
  return work.kind === "review" ? (work.reviewer ?? CODE_REVIEWER) : null;
}

/** How the user has set up the reviewer or tester that this work was given to, if they have. */
export function setupOf(run: Run, work: Work): Check["own"] {
  if (work.kind !== "review" && work.kind !== "test") return undefined;
  const id = reviewerOfWork(work);
  return plannedChecks(run.settings).find(({ reviewer }) => reviewer === id)?.own;
}

/** A finding that is milder than its reviewer blocks at counts as a minor, and keeps its rating. */
export function asRaisedBy(
  run: Run,
  work: Work,
  rated: Severity,
): Pick<RaisedFinding, "severity" | "rated" | "reviewer"> {
  const blockAt = setupOf(run, work)?.blockAt ?? "major";
  const isLowered = rated !== "minor" && blockAt !== "major" && blockAt !== rated;
  const severity = isLowered ? { severity: "minor" as const, rated } : { severity: rated };
  return { ...severity, ...(work.reviewer !== undefined && { reviewer: work.reviewer }) };
}
