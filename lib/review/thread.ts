import { isUnsent } from "@/lib/run/queries";
import { isJustified } from "@/lib/run/review/outcome";
import type { CaseResult, Finding, Remark } from "@/lib/run/state";
import type { FollowedFinding } from "./place";

/** Where a comment or finding stands, as its reader sees it. */
export type ThreadStage =
  /** Written or reopened, and sent with the next request for changes. */
  | "pending"
  /** With the fixer, or left open by it. */
  | "open"
  /** A fixer has had it, and no agent can judge the outcome. */
  | "unjudged"
  | "fixed"
  | "resolved";

/** What its fix passes changed: at its lines, or else in its file, or else anywhere. */
export interface FixChange {
  where: "lines" | "file" | "elsewhere";
  files: { path: string; hunks: string }[];
  /** Changed files that are not among `files`. */
  more: number;
}

/** A comment or a finding, at its place in the result as it is now. */
export interface Thread extends FollowedFinding {
  stage: ThreadStage;
  /** A person closed it, and nobody had judged it fixed. */
  dismissed: boolean;
  /** It was settled by the fixer's answer, and not by a change. */
  unchanged: boolean;
  /** Where it is in the diff that was asked for, if it is there. A null line is the whole file. */
  anchor: { file: string; line: number | null; endLine?: number } | null;
  /** Null until a fix pass for it has ended, and for one that is `unchanged`. */
  change: FixChange | null;
  /** The tester's latest result, for a live check. */
  check: CaseResult | null;
}

export function stageOf(finding: Finding): ThreadStage {
  if (finding.state !== "open") return finding.state;
  if (isUnsent(finding)) return "pending";
  return finding.held || finding.unjudged ? "unjudged" : "open";
}

/** A comment that is resolved before it was ever sent is simply gone. */
export function isDeleted({ submitted, state }: Finding): boolean {
  return !submitted && state === "resolved";
}

const STAGE_LABELS: Record<ThreadStage, string> = {
  pending: "Pending",
  open: "Open",
  unjudged: "Yours to check",
  fixed: "Fixed",
  resolved: "Resolved",
};

export function stageLabel(thread: Thread): string {
  if (thread.unjudged) return "Unjudged";
  if (thread.stage === "fixed" && thread.unchanged) return "No change";
  return thread.stage === "fixed" && isJustified(thread) ? "Justified" : STAGE_LABELS[thread.stage];
}

const REMARK_LABELS: Record<Remark["kind"], string> = {
  note: "Fixer's note",
  fixed: "Judged fixed",
  "not-fixed": "Judged not fixed",
  reply: "You replied",
  reopened: "You reopened it",
  resolved: "You resolved it",
  referred: "Left for the pull request to confirm",
};

/** A finding of the proof is judged justified or not, and only Weft finds it fixed. */
export function remarkLabel({ proof, unchanged }: Thread, kind: Remark["kind"]): string {
  if (unchanged && kind === "fixed") return "Judged to need no change";
  if (proof && kind === "not-fixed") return "Judged not justified";
  if (proof && kind === "fixed") return proof.marks.length > 0 ? "Judged justified" : "Fixed";
  return REMARK_LABELS[kind];
}
