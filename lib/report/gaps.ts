import { addresseeName } from "@/lib/run/attempts/messages";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { isGateWaived, isUngated } from "@/lib/run/policy";
import { currentRound, nameOf, userTasks, workWhere } from "@/lib/run/queries";
import { checksOf, LIVE_TEST, skippedChecks, workOfCheck } from "@/lib/run/review/checks";
import type { Run } from "@/lib/run/state";
import { GATE_NAMES } from "@/lib/view/graph-nodes";
import { deliveryText } from "@/lib/view/messages";
import { counted, listed } from "@/lib/words";
import { caseLines, gateOnResult, reportingAttempt } from "./evidence";
import { unfixedFindings } from "./findings";
import { jointGaps } from "./joint";
import { DETAILS, type Gathered, type Line, line, sourceOf, titleOf } from "./line";
import { proofGaps } from "./proof";

export function skippedTasks(run: Run): Line[] {
  return userTasks(run)
    .filter(({ phase }) => phase === "cancelled")
    .map((work) =>
      line("warning", "Skipped", titleOf(work), sourceOf(work), {
        detail: work.cancelReason === "Skipped." ? null : work.cancelReason,
        caveat: "skipped task",
      }),
    );
}

function removedTasks(run: Run): Line[] {
  const detail = "It was removed from the plan after it had landed.";
  return userTasks(run)
    .filter(({ id, commit }) => commit !== null && run.removed.includes(id))
    .map((work) => line("warning", "Still included", titleOf(work), sourceOf(work), { detail }));
}

/** Its text is left out, since the report may go into a pull request. */
function unheardMessages(run: Run): Line[] {
  return run.messages
    .filter(({ deliveredTo }) => deliveredTo.length === 0)
    .map((message) => {
      const title = `Message ${message.id} to ${addresseeName(run, message.to)}`;
      return line("warning", "Not delivered", title, DETAILS, {
        detail: deliveryText(run, message),
      });
    });
}

function missingGates(run: Run): Line[] {
  if (isUngated(run) && isJointRound(run)) {
    const text = "No command checked the repositories together. Each one's report has its own gate";
    return [line("plain", "No joint gate", text, DETAILS)];
  }
  if (isUngated(run)) return [line("warning", "Ungated", "No command checked this work", DETAILS)];
  const waived = workWhere(run, (work) => work.commit !== null && isGateWaived(run, work)).map(
    (work) =>
      line("warning", "Ungated", titleOf(work), sourceOf(work), {
        detail: "The gate was off for it.",
        caveat: "ungated task",
      }),
  );
  if (run.tip === run.base || gateOnResult(run)) return waived;
  const title = "The gate has not run on the result as it is now";
  return [line("warning", "Unchecked", title, DETAILS), ...waived];
}

function flakyGates(run: Run): Line[] {
  return [...run.gates.values()].flatMap(({ id, work, purpose, result }) => {
    if (result?.kind !== "passed" || !result.flaky) return [];
    const owner = run.work.get(work ?? "");
    const name = owner ? `${nameOf(owner)}: the gate` : GATE_NAMES[purpose];
    const title = `${name} failed, and passed on a rerun`;
    return line("warning", "Flaky", title, { of: "job", id }, { caveat: "flaky gate" });
  });
}

function failedAdvisories(run: Run): Line[] {
  const gate = gateOnResult(run);
  if (gate?.result?.kind !== "passed" || run.tip === run.base) return [];
  return gate.result.warnings.map((command) =>
    line(
      "warning",
      "Advisory",
      `\`${command}\` fails on the result`,
      { of: "job", id: gate.id },
      {
        caveat: "failed advisory command",
      },
    ),
  );
}

function missingChecks(run: Run): Line[] {
  if (run.tip === run.base) return [];
  const checks = checksOf(run);
  const missing = checks.filter((check) => !reportingAttempt(run, check));
  if (missing.length === checks.length) {
    return [line("plain", "Unchecked", "No reviewer or tester has looked at this result", DETAILS)];
  }
  if (missing.length === 0) return [];
  const title = `No report on this result from: ${listed(missing.map((check) => check.title))}`;
  return [line("plain", "Unchecked", title, DETAILS)];
}

function skippedReviewers(run: Run): Line[] {
  if (!currentRound(run)) return [];
  const detail = "None of its files changed.";
  return skippedChecks(run).map(({ title }) =>
    line("plain", "Skipped", title, DETAILS, { detail }),
  );
}

function emptyLiveTest(run: Run): Line[] {
  const round = currentRound(run);
  const id = reportingAttempt(run, LIVE_TEST);
  if (!round || !id) return [];
  const unchecked = (title: string, more: Partial<Line>): Line[] => [
    line("warning", "Unchecked", title, { of: "job", id }, more),
  ];
  if (round.couldNotRun) {
    const more = { detail: round.couldNotRun, caveat: "live test that could not run" };
    return unchecked("The tester could not run the product", more);
  }
  const detail = workOfCheck(run, round, LIVE_TEST)?.summary;
  if (round.nothingToRun) return unchecked("The tester found nothing to run", { detail });
  return round.commands?.count === 0 ? unchecked("The tester's log holds no command", {}) : [];
}

const WORST_FIRST = ["bad", "warning", "plain", "good"];

/** Whatever makes the result less than "all built, and all checked". */
export function gaps(run: Run, gathered: Gathered): Line[] {
  const lines = [
    ...unfixedFindings(run),
    ...jointGaps(run),
    ...missingGates(run),
    ...proofGaps(run),
    ...caseLines(run, ["blocked"], gathered),
    ...emptyLiveTest(run),
    ...failedAdvisories(run),
    ...flakyGates(run),
    ...missingChecks(run),
    ...skippedReviewers(run),
    ...removedTasks(run),
    ...unheardMessages(run),
    // Last, since one skip can take hundreds of tasks with it.
    ...skippedTasks(run),
  ];
  return lines.sort((a, b) => WORST_FIRST.indexOf(a.mark) - WORST_FIRST.indexOf(b.mark));
}

/** The gaps in a few words each: "3 skipped tasks", "1 flaky gate". */
export function caveatsOf(run: Run): string[] {
  const counts = new Map<string, number>();
  for (const { caveat } of gaps(run, {})) {
    if (caveat) counts.set(caveat, (counts.get(caveat) ?? 0) + 1);
  }
  return [...counts].map(([noun, count]) => counted(count, noun));
}
