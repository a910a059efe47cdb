import type { Commands } from "@/lib/agents/commands";
import type { ResultBlock } from "@/lib/run/attempts/result-block";
import { verdictOn } from "@/lib/run/delivery/referral";
import type { RunEvent } from "@/lib/run/events";
import { placed } from "@/lib/run/lockstep/places";
import { nextFindingId } from "@/lib/run/queries";
import type { CaseResult, Finding, RaisedFinding, Run, Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { casesOf } from "./cases";
import { asRaisedBy } from "./checks";

type NewFinding = Omit<RaisedFinding, "id" | "commit">;

/** Findings that take a verdict. A test case's finding is judged by the case's result. */
function owedVerdicts(run: Run, work: Work): string[] {
  return work.findings.filter((id) => {
    const finding = run.findings.get(id);
    return finding?.state === "open" && !(finding.source === "tester" && isPlanned(run, finding));
  });
}

function isPlanned(run: Run, { caseId }: Finding): boolean {
  return casesOf(run).some(({ id }) => id === caseId);
}

/** A tester may also answer with its cases, or with why it has none. */
function givesAnswer(work: Work, block: ResultBlock): boolean {
  if (block.findings || block.verdicts) return true;
  return (
    work.kind === "test" && Boolean(block.cases?.length || block.nothingToRun || block.couldNotRun)
  );
}

/** What a reviewer's or tester's report lacks; null when it is complete. */
export function reportProblem(run: Run, work: Work, block: ResultBlock): string | null {
  // Findings under a misspelt key must not read as a clean review.
  if (!block.findings && block.unknownKeys.length > 0) {
    return `it has no "findings" list, and unknown keys (${listed(block.unknownKeys)}).`;
  }
  if (!givesAnswer(work, block)) {
    const orCause =
      work.kind === "test" ? ', and add "couldNotRun": true if nothing would run' : "";
    return `it has neither "findings" nor "verdicts". Give "findings": [] if there are none${orCause}.`;
  }
  const unproven = (work.kind === "test" ? caseResults(block) : [])
    .filter(({ result, evidence }) => result === "pass" && evidence.trim() === "")
    .map(({ id }) => id);
  if (unproven.length > 0) {
    return `a passed case needs "evidence" of what was done and seen, and there is none for ${listed(unproven)}.`;
  }
  if (work.kind === "test" && block.couldNotRun) return null;
  const judged = new Set(block.verdicts?.map(({ id }) => id));
  // A program that was written before there was a proof may not know to judge its findings.
  const unjudged = owedVerdicts(run, work).filter(
    (id) => !judged.has(id) && !run.findings.get(id)?.unjudged,
  );
  if (unjudged.length > 0) return `"verdicts" has no entry for ${listed(unjudged)}.`;
  if (work.kind !== "test") return null;
  const reported = new Set(block.cases?.map(({ id }) => id));
  const untested = casesOf(run)
    .map(({ id }) => id)
    .filter((id) => !reported.has(id));
  return untested.length > 0 ? `"cases" has no entry for ${listed(untested)}.` : null;
}

function failedCase(run: Run, { id, evidence, repository: blamed }: CaseResult): NewFinding {
  const planned = casesOf(run).find((testCase) => testCase.id === id);
  const plain = `Test case ${id} fails${planned ? `: ${planned.title}` : ""}`;
  const { title, repository } = placed(run, { title: plain, file: "", repository: blamed });
  return {
    source: "tester",
    severity: planned?.priority === "must" ? "blocker" : "major",
    title,
    ...(repository && { repository }),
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

/** A tester that could not run the product is blocked on every case that it does not mention. */
function casesReported(
  run: Run,
  block: ResultBlock,
  commands: Commands | undefined,
): Extract<RunEvent, { type: "cases-reported" }> {
  const cases = caseResults(block);
  const report = { type: "cases-reported", cases, nothingToRun: false, commands } as const;
  if (!block.couldNotRun) return { ...report, nothingToRun: block.nothingToRun ?? false };
  const evidence = "The tester could not run the product.";
  const untried = casesOf(run)
    .filter(({ id }) => !cases.some((result) => result.id === id))
    .map(({ id }): CaseResult => ({ id, result: "blocked", evidence }));
  const couldNotRun = [block.summary, block.message].join(" ").trim() || "It gave no reason.";
  return { ...report, cases: [...cases, ...untried], couldNotRun };
}

/** Turns a complete report into verdicts, case results and new findings. */
export function reportEvents(
  run: Run,
  work: Work,
  block: ResultBlock,
  commands?: Commands,
): RunEvent[] {
  const source = work.kind === "test" ? "tester" : "reviewer";
  const known = [...run.findings.values()].filter(
    (finding) => finding.source === source && finding.reviewer === work.reviewer,
  );
  const owed = owedVerdicts(run, work);
  const events: RunEvent[] = (block.verdicts ?? [])
    .filter(({ id }) => owed.includes(id))
    .map(({ id, fixed, evidence }) => verdictOn(run, id, fixed, evidence));

  const raised: NewFinding[] = [];
  for (const reported of block.findings ?? []) {
    const { severity, title, detail, file, line, repository } = placed(run, reported);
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
        ...(repository && { repository }),
        caseId: null,
      });
    }
  }

  if (work.kind === "test") {
    const report = casesReported(run, block, commands);
    // A fix that nobody could try is a person's to check, and is not sent back to the fixer.
    const untried = owed.filter((id) => !block.verdicts?.some((verdict) => verdict.id === id));
    events.push(report, ...untried.map((finding) => ({ type: "finding-held", finding }) as const));
    for (const result of report.cases) {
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
    .map(({ id, note, unchanged }) => ({
      type: "finding-noted",
      finding: id,
      note,
      unchanged: unchanged || undefined,
    }));
}
