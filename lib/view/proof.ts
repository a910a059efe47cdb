import { type Proof, TRIALS, type TrialName } from "@/lib/proof/types";
import { inSourceText, OLD_TESTS_FAIL, outcomeText } from "@/lib/proof/wording";
import { currentRound } from "@/lib/run/queries";
import { authorOf, weakenedLines } from "@/lib/run/review/proof-findings";
import type { Run } from "@/lib/run/state";

export interface ProofStatus {
  /** `task` is null for a commit that is none of the run's own. */
  weakened: { task: string | null; file: string; why: string }[];
  /** The base's tests on the result; null when they were not run, or showed nothing. */
  oldTests: "pass" | "fail" | null;
  /** The result's tests on the base; null likewise. */
  newTests: "fail-without" | "pass-without" | null;
  /** The two in words, with the reason for a null, and what else went unchecked. */
  notes: string[];
}

export interface ProofNote {
  /** Null when it is about neither. */
  trial: TrialName | null;
  tone: "good" | "warning" | "plain";
  text: string;
}

/** Whether the change touched any test or setting of the gate, or might have. */
export function hasAnythingToShow(proof: Proof | null): proof is Proof {
  if (!proof) return false;
  const { weakened, inSource, trials, fault } = proof;
  return weakened.length + inSource.length + Object.keys(trials).length > 0 || fault !== undefined;
}

export function proofNotes(proof: Proof | null): ProofNote[] {
  if (!proof) return [];
  const notes = TRIALS.flatMap((trial): ProofNote[] => {
    const outcome = proof.outcomes[trial];
    if (!outcome) return [];
    const isGood = outcome.kind === (trial === "old-tests" ? "passed" : "failed");
    const tone = "why" in outcome ? "plain" : isGood ? "good" : "warning";
    return [{ trial, tone, text: outcomeText(trial, outcome) }];
  });
  if (proof.inSource.length > 0) {
    notes.push({ trial: null, tone: "plain", text: inSourceText(proof.inSource) });
  }
  if (proof.fault !== undefined) {
    notes.push({ trial: null, tone: "warning", text: `The tests are unchecked: ${proof.fault}` });
  }
  return notes;
}

/** What the proof found and no finding stands for, as when there is no reviewer. */
export function unreviewedChanges(run: Run): string[] {
  const proof = currentRound(run)?.proof;
  if (!proof) return [];
  const subjects = [...run.findings.values()].flatMap((finding) => finding.proof ?? []);
  const raised = new Set(subjects.flatMap(({ of, marks }) => (of === "weakened" ? marks : [])));
  const failsUnraised =
    proof.outcomes["old-tests"]?.kind === "failed" &&
    !subjects.some(({ of, marks }) => of === "old-tests" && marks.length > 0);
  return [
    ...weakenedLines(
      run,
      proof.weakened.filter(({ mark }) => !raised.has(mark)),
    ),
    ...(failsUnraised ? [OLD_TESTS_FAIL] : []),
  ];
}

export function proofStatus(run: Run): ProofStatus {
  const proof = currentRound(run)?.proof ?? null;
  const as = <Word>(trial: TrialName, words: Partial<Record<string, Word>>): Word | null =>
    words[proof?.outcomes[trial]?.kind ?? ""] ?? null;
  return {
    weakened: (proof?.weakened ?? []).map((each) => ({
      task: authorOf(run, each)?.id ?? null,
      file: each.file,
      why: each.why,
    })),
    oldTests: as<"pass" | "fail">("old-tests", { passed: "pass", failed: "fail" }),
    newTests: as<"fail-without" | "pass-without">("new-tests", {
      passed: "pass-without",
      failed: "fail-without",
    }),
    notes: proofNotes(proof).map(({ text }) => text),
  };
}
