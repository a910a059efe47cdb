import type { Commands } from "@/lib/agents/commands";
import type { TaskId } from "@/lib/plan/plan";
import type { Proof, ProofSubject } from "@/lib/proof/types";
import type { FindingId, GateId, Sha } from "@/lib/run/ids";

export interface CaseResult {
  id: string;
  result: "pass" | "fail" | "blocked";
  evidence: string;
  /** In a project's joint round, the repository that the tester blames for a failure. */
  repository?: string;
}

/** One review of one commit. */
export interface Round {
  number: number;
  commit: Sha;
  /** The commit it stands for: `commit`, or a later merge of the target that needed no agent. */
  covers: Sha;
  gate: GateId | null;
  /** Set once the gate has ended and its finding is recorded. */
  gateVerdict: "passed" | "failed" | null;
  /** The work that each of its checks was given to, by the check's id. */
  checks: Readonly<Record<string, TaskId>>;
  cases: CaseResult[];
  /** The tester found nothing to run. */
  nothingToRun: boolean;
  /** The tester could not run the product, for the reason that it gave. */
  couldNotRun: string | null;
  /** Those in the tester's transcript; null for a program that reports none. */
  commands: Commands | null;
  /** The driver has yet to read what the commit does to the tests. */
  awaitsSurvey: boolean;
  /** Null until then, and in a round from before Weft did that. */
  proof: Proof | null;
  /** A fix pass or a change of inputs came after it, so another round is due. */
  superseded: boolean;
  startedAt: number;
}

export type Severity = "blocker" | "major" | "minor";
export type FindingSource = "gate" | "proof" | "reviewer" | "tester" | "human" | "forge";

/** What is known of a finding when it is raised. */
export interface RaisedFinding {
  id: FindingId;
  source: FindingSource;
  /** The id of the user's own reviewer that raised it. */
  reviewer?: string;
  severity: Severity;
  /** What that reviewer called it, where its `blockAt` makes it a minor. */
  rated?: Severity;
  title: string;
  detail: string | null;
  file: string | null;
  line: number | null;
  /** The commit that `file` and `line` refer to. */
  commit: Sha;
  /** In a project's joint round, the repository that it is about. */
  repository?: string;
  /** The test case it stands for. */
  caseId: string | null;
  /** The last line of a range that starts at `line`. */
  endLine?: number;
  /** The lines are on the old side of a diff: `commit` is from before they were changed. */
  oldSide?: boolean;
  /** The text of those lines. */
  quote?: string;
  /** The exact text that a person wants in their place; empty to delete them. */
  suggestion?: string;
  /** A person wants the tester to try it, so it is a test case too. */
  liveCheck?: boolean;
  /** For one from the proof: the changes that it stands for. */
  proof?: ProofSubject;
  /** It is from the proof, and no reviewer has said whether it is justified. It blocks nothing. */
  unjudged?: boolean;
}

/** One entry of a finding's history. */
export interface Remark {
  kind: "note" | "fixed" | "not-fixed" | "reply" | "reopened" | "resolved" | "referred";
  text: string;
  /** In a note, the fixer says that it changed nothing for this finding. */
  unchanged?: true;
  at: number;
}

export interface Finding extends RaisedFinding {
  state: "open" | "fixed" | "resolved";
  /** The fixer's latest note, and the latest verdict's evidence. */
  note: string | null;
  evidence: string | null;
  /** It starts no fix until a person requests changes. */
  held: boolean;
  /** It has been a finding, not only a comment waiting to be sent. */
  submitted: boolean;
  /** A person sent it, and no fixer has been given it since, so there is nothing to judge yet. */
  awaitsFixer: boolean;
  remarks: readonly Remark[];
  /** How many of those there were when it was last sent to the fixer. */
  remarksSent?: number;
  raisedAt: number;
}
