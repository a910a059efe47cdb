import type { ResultBlock } from "@/lib/run/attempts/result-block";
import type { RunEvent } from "@/lib/run/events";
import type { CaseResult, Finding, RaisedFinding, Run, Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { casesOf } from "./cases";
import { asRaisedBy } from "./checks";
import { nextFindingId } from "./rounds";

type NewFinding = Omit<RaisedFinding, "id" | "commit">;

/** Findings that need a verdict. A test case's finding is judged by the case's result. */
function owedVerdicts(run: Run, work: Work): string[] {
  return work.findings.filter((id) => {
    const finding = run.findings.get(id);
    return finding?.state === "open" && !(finding.source === "tester" && isPlanned(run, finding));
  });
}

function isPlanned(run: Run, { caseId }: Finding): boolean {
  return casesOf(run).some(({ id }) => id === caseId);
}

/** What a reviewer's or tester's report lacks; null when it is complete. */
export function reportProblem(run: Run, work: Work, block: ResultBlock): string | null {
  // Findings under a misspelt key must not read as a clean review.
  if (!block.findings && block.unknownKeys.length > 0) {
    return `it has no "findings" list, and unknown keys (${listed(block.unknownKeys)}).`;
  }
  const judged = new Set(block.verdicts?.map(({ id }) => id));
  const unjudged = owedVerdicts(run, work).filter((id) => !judged.has(id));
  if (unjudged.length > 0) return `"verdicts" has no entry for ${listed(unjudged)}.`;
  if (work.kind !== "test") return null;
  const reported = new Set(block.cases?.map(({ id }) => id));
  const untested = casesOf(run)
    .map(({ id }) => id)
    .filter((id) => !reported.has(id));
  return untested.length > 0 ? `"cases" has no entry for ${listed(untested)}.` : null;
}

function failedCase(run: Run, { id, evidence }: CaseResult): NewFinding {
  const planned = casesOf(run).find((testCase) => testCase.id === id);
  return {
    source: "tester",
    severity: planned?.priority === "must" ? "blocker" : "major",
    title: `Test case ${id} fails${planned ? `: ${planned.title}` : ""}`,
    detail: planned ? `Expected: ${planned.expected}\n\n${evidence}` : evidence,
    file: null,
    line: null,
    caseId: id,
  };
}

/** A case keeps one finding across rounds, and a blocked case starts no fix. */
function judgeCase(known: Finding, { result, evidence }: CaseResult): RunEvent[] {
  if (result === "blocked") {
    return known.state === "open" ? [{ type: "finding-held", finding: known.id }] : [];
  }
  return [{ type: "finding-judged", finding: known.id, fixed: result === "pass", evidence }];
}

/** One result per case. If a case is reported twice, the worse result stands. */
function caseResults(block: ResultBlock): CaseResult[] {
  const rank = ({ result }: CaseResult): number => ["pass", "blocked", "fail"].indexOf(result);
  const results = new Map<string, CaseResult>();
  for (const reported of block.cases ?? []) {
    const earlier = results.get(reported.id);
    if (!earlier || rank(reported) > rank(earlier)) results.set(reported.id, reported);
  }
  return [...results.values()];
}

/** Turns a complete report into verdicts, case results and new findings. */
export function reportEvents(run: Run, work: Work, block: ResultBlock): RunEvent[] {
  const source = work.kind === "test" ? "tester" : "reviewer";
  const known = [...run.findings.values()].filter(
    (finding) => finding.source === source && finding.reviewer === work.reviewer,
  );
  const owed = owedVerdicts(run, work);
  const events: RunEvent[] = (block.verdicts ?? [])
    .filter(({ id }) => owed.includes(id))
    .map(({ id, fixed, evidence }) => ({ type: "finding-judged", finding: id, fixed, evidence }));

  const raised: NewFinding[] = [];
  for (const { severity, title, detail, file, line } of block.findings ?? []) {
    const place = file || null;
    const same = known.find(
      (old) =>
        old.title === title && old.file === place && (old.rated ?? old.severity) === severity,
    );
    if (same) {
      const evidence = detail || "Reported again.";
      events.push({ type: "finding-judged", finding: same.id, fixed: false, evidence });
    } else {
      raised.push({
        source,
        severity,
        title,
        detail: detail || null,
        file: place,
        line,
        caseId: null,
      });
    }
  }

  if (work.kind === "test") {
    const cases = caseResults(block);
    events.push({ type: "cases-reported", cases, nothingToRun: block.nothingToRun ?? false });
    for (const result of cases) {
      const finding = known.find(({ caseId }) => caseId === result.id);
      if (finding) events.push(...judgeCase(finding, result));
      else if (result.result === "fail") raised.push(failedCase(run, result));
    }
  }

  const commit = work.subject ?? run.tip;
  return events.concat(
    raised.map((finding, index) => ({
      type: "finding-raised",
      held: false,
      finding: {
        ...finding,
        ...asRaisedBy(run, work, finding.severity),
        id: nextFindingId(run, index),
        commit,
      },
    })),
  );
}

export function noteEvents(work: Work, block: ResultBlock): RunEvent[] {
  return (block.notes ?? [])
    .filter(({ id }) => work.findings.includes(id))
    .map(({ id, note }) => ({ type: "finding-noted", finding: id, note }));
}
