/** One way in which the result checks less, or otherwise, than its base did. */
export interface Weakening {
  file: string;
  /** In words that follow the file's name. */
  why: string;
  /** The same for as long as the change is, so that a verdict on it holds in later rounds. */
  mark: string;
}

/** A weakening with the commit that brought it; null if that is none of the run's own. */
export type Traced = Weakening & { commit: string | null };

/** The base's tests on the result, and the result's tests on the base. */
export const TRIALS = ["old-tests", "new-tests"] as const;
export type TrialName = (typeof TRIALS)[number];

export function isTrial(purpose: string): purpose is TrialName {
  return TRIALS.some((name) => name === purpose);
}

/** A test file or setting that a trial swaps. Each mark stands for one change to what it held. */
export interface Swapped {
  file: string;
  marks: string[];
}

export interface Trial {
  files: Swapped[];
  /** The commit with those files swapped; null when the trial is not to be run. */
  commit: string | null;
}

export type TrialOutcome =
  | { kind: "passed" | "failed" }
  /** `why` follows a colon. */
  | { kind: "inconclusive" | "not-run"; why: string };

/** What git shows of the changes to tests and to the gate's settings. */
export interface Survey {
  weakened: Traced[];
  /** Source files whose own tests were added to or changed. No trial can swap those. */
  inSource: string[];
  /** The part of the gate that runs tests. */
  commands: string[];
  /** Only those for which some file changed. */
  trials: Partial<Record<TrialName, Trial>>;
  /** Why the changes could not be read. */
  fault?: string;
}

export const NOTHING_SURVEYED: Survey = { weakened: [], inSource: [], commands: [], trials: {} };

/** One round's test of the tests. */
export interface Proof extends Survey {
  gates: Partial<Record<TrialName, string>>;
  outcomes: Partial<Record<TrialName, TrialOutcome>>;
}

/** What a finding from the proof stands for. It has no marks once the change is undone. */
export interface ProofSubject {
  of: "weakened" | "old-tests";
  marks: string[];
}
