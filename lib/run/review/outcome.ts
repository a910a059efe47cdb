import type { Finding, Remark, Run } from "@/lib/run/state";

// What may be said of a finding. Every view asks here, so that none claims more than happened.

/** Reopening a finding voids what was said of it before. */
function sinceReopened({ remarks }: Finding): readonly Remark[] {
  return remarks.slice(remarks.findLastIndex(({ kind }) => kind === "reopened") + 1);
}

function lastVerdict(finding: Finding): Remark | undefined {
  return sinceReopened(finding).findLast(({ kind }) => kind === "fixed" || kind === "not-fixed");
}

/** A person closed it, and nobody had judged it fixed. */
export function isDismissed(finding: Finding): boolean {
  return finding.state === "resolved" && lastVerdict(finding)?.kind !== "fixed";
}

/** It is from the proof, and a reviewer let the change stand. */
export function isJustified(finding: Finding): boolean {
  const stands = (finding.proof?.marks.length ?? 0) > 0;
  return stands && finding.state !== "open" && !isDismissed(finding);
}

/** The fixer's note and the verdict's evidence that still stand. */
export function standingWords(finding: Finding): Pick<Finding, "note" | "evidence"> {
  const hasNote = sinceReopened(finding).some(({ kind }) => kind === "note");
  return {
    note: hasNote ? finding.note : null,
    evidence: lastVerdict(finding) ? finding.evidence : null,
  };
}

export function wasOverridden({ approval }: Run, { id, state }: Finding): boolean {
  return state === "open" && approval !== null && approval.overrode.includes(id);
}

/** A comment that was never sent is its author's draft, until they approve the result over it. */
export function findingsOnRecord(run: Run): Finding[] {
  return [...run.findings.values()].filter(
    (finding) => finding.submitted || wasOverridden(run, finding),
  );
}
