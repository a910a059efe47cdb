import { commitsLikeTip } from "@/lib/run/delivery/squash";
import { isUngated } from "@/lib/run/policy";
import { currentRound } from "@/lib/run/queries";
import { casesOf, isEvidenceFor } from "@/lib/run/review/cases";
import { type Check, checksOf, LIVE_TEST, workOfCheck } from "@/lib/run/review/checks";
import type { CaseResult, Gate, Round, Run } from "@/lib/run/state";
import {
  leavesCommandsOutside,
  SANDBOX_MEANINGS,
  sandboxInForce,
  sandboxLabel,
} from "@/lib/sandbox/mode";
import { counted, firstLine, shortSha } from "@/lib/words";
import { DETAILS, type Gathered, type Line, line, type Source } from "./line";

/** The last time that the run's own gate gave a verdict on the result as it is now. */
export function gateOnResult(run: Run): Gate | undefined {
  const sameFiles = commitsLikeTip(run);
  return [...run.gates.values()].findLast(
    ({ commit, commands, result }) =>
      sameFiles.includes(commit) &&
      (result?.kind === "passed" || (result?.kind === "failed" && !result.beside)) &&
      run.settings.validate.every((command) => commands.includes(command)),
  );
}

/** The attempt in which a check gave its report on the result as it is now. */
export function reportingAttempt(run: Run, check: Check): string | undefined {
  const work = workOfCheck(run, currentRound(run), check);
  return work?.phase === "done" ? work.attempts.at(-1) : undefined;
}

export function gateLines(run: Run): Line[] {
  const gate = isUngated(run) ? undefined : gateOnResult(run);
  if (!gate?.result) return [];
  const { id, result, commands, commit } = gate;
  const source: Source = { of: "job", id };
  if (result.kind === "failed") {
    const title = `The gate fails on the result: \`${result.command}\` ${result.cause}`;
    return [line("bad", "Failed", title, source, { commit })];
  }
  const all = commands.map((command) => `\`${command}\``).join(", ");
  const what = run.tip === run.base ? "the untouched base" : "the result";
  return [line("good", "Passed", `The gate on ${what}: ${all}`, source, { commit })];
}

const CASE_LOOKS = {
  pass: { mark: "good", label: "Passed" },
  fail: { mark: "bad", label: "Failed" },
  blocked: { mark: "warning", label: "Blocked" },
} as const;

/** The tester's cases that ended in one of these ways, each with its screenshots and logs. */
export function caseLines(run: Run, results: CaseResult["result"][], gathered: Gathered): Line[] {
  const attempt = reportingAttempt(run, LIVE_TEST);
  const cases = currentRound(run)?.cases.filter(({ result }) => results.includes(result));
  if (!attempt || !cases) return [];
  const plan = casesOf(run);
  return cases.map((tried) => {
    const planned = plan.find(({ id }) => id === tried.id);
    const { mark, label } = CASE_LOOKS[tried.result];
    return line(
      mark,
      label,
      planned?.title ?? tried.id,
      { of: "job", id: attempt },
      {
        detail: tried.evidence,
        facts: [planned ? `${planned.priority} case` : "case"],
        files: gathered.evidence?.files.filter((name) => isEvidenceFor(tried, name)),
        ...(tried.result === "blocked" && { caveat: "blocked case" }),
      },
    );
  });
}

function liveTestLine({ cases }: Round, source: Source, { evidence }: Gathered): Line {
  const passed = cases.filter(({ result }) => result === "pass").length;
  const files = evidence?.files.filter((name) => !cases.some((each) => isEvidenceFor(each, name)));
  if (cases.length === 0)
    return line("plain", "Tested", "The tester reported no cases", source, { files });
  const title = `The live test: ${passed} of ${counted(cases.length, "case")} passed`;
  return line(passed === cases.length ? "good" : "warning", "Tested", title, source, { files });
}

const MOST_COMMANDS = 20;

/** What the tester really ran, which is not always what it says. */
function commandLines({ commands }: Round, source: Source): Line[] {
  if (!commands?.count) return [];
  const shown = commands.last.slice(-MOST_COMMANDS);
  const which =
    commands.count > shown.length ? `, of which these are the last ${shown.length}` : "";
  const title = `The tester's log holds ${counted(commands.count, "command")}${which}`;
  const output = shown
    .map(({ command, failed }) => `$ ${firstLine(command, 200)}${failed ? "  (failed)" : ""}`)
    .join("\n");
  return [line("plain", "Ran", title, source, { output })];
}

export function checkLines(run: Run, gathered: Gathered): Line[] {
  const round = currentRound(run);
  return checksOf(run).flatMap((check): Line[] => {
    const id = reportingAttempt(run, check);
    if (!round || !id) return [];
    const detail = workOfCheck(run, round, check)?.summary;
    if (check.kind === "review")
      return [line("plain", "Reviewed", check.title, { of: "job", id }, { detail })];
    if (round.nothingToRun) return [];
    const source: Source = { of: "job", id };
    return [
      ...(round.couldNotRun ? [] : [{ ...liveTestLine(round, source, gathered), detail }]),
      ...caseLines(run, ["fail", "pass"], gathered),
      ...commandLines(round, source),
    ];
  });
}

export function approvalLines({ approval }: Run): Line[] {
  if (!approval) return [];
  const open = approval.overrode.length;
  const despite = open > 0 ? `, with ${counted(open, "finding")} open` : "";
  const title = `${shortSha(approval.commit)} was approved${despite}`;
  return [line(open > 0 ? "warning" : "good", "Approved", title, { of: "run", id: "review" })];
}

export function sandboxLines({ settings }: Run): Line[] {
  const mode = sandboxInForce(settings);
  const meaning = SANDBOX_MEANINGS[mode ?? "off"];
  const detail = leavesCommandsOutside(settings)
    ? "Agents cannot write to the checkout. Setup and the gate pass only outside, so they run there."
    : meaning;
  const isConfined = mode === "guard" || mode === "strict";
  const title = `Sandbox: ${sandboxLabel(settings) ?? "none"}`;
  return [line("plain", isConfined ? "Confined" : "Unconfined", title, DETAILS, { detail })];
}
