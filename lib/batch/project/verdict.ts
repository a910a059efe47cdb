import { inert } from "@/lib/forge/markdown";
import { unfixedFindings } from "@/lib/report/findings";
import { currentRound } from "@/lib/run/queries";
import { checksOf, workOfCheck } from "@/lib/run/review/checks";
import type { Round, Run } from "@/lib/run/state";
import { counted, firstLine } from "@/lib/words";

const MOST_LISTED = 20;

function ofTester({ cases, nothingToRun, couldNotRun }: Round): string {
  if (couldNotRun !== null) return "its tester could not run them";
  if (nothingToRun) return "its tester found nothing to run";
  const passed = cases.filter(({ result }) => result === "pass").length;
  return `its tester tried them${cases.length > 0 ? ` (${passed} of ${counted(cases.length, "case")} passed)` : ""}`;
}

/** What each pull request says of the joint round, which has none of its own. */
export function jointVerdict(run: Run): string {
  const round = currentRound(run);
  if (!round) return "";
  const done = checksOf(run).filter((check) => workOfCheck(run, round, check)?.phase === "done");
  const fixed = [...run.findings.values()].filter(({ state }) => state === "fixed").length;
  const facts = [
    round.gate !== null && `its gate ${round.gateVerdict}`,
    done.some(({ kind }) => kind === "review") && "its reviewer read them",
    done.some(({ kind }) => kind === "test") && ofTester(round),
    fixed > 0 && `${counted(fixed, "finding")} ${fixed === 1 ? "was" : "were"} fixed`,
    run.approval !== null && "a person approved",
  ].filter(Boolean);
  if (facts.length === 0) return "Nothing checked the repositories together.";
  const open = unfixedFindings(run).map(
    ({ label, title }) => `- **${inert(label)}:** ${inert(firstLine(title))}`,
  );
  const more = open.length > MOST_LISTED ? [`- and ${open.length - MOST_LISTED} more`] : [];
  const lead = `A joint round had the repositories side by side: ${facts.join(", ")}.`;
  return [lead, [...open.slice(0, MOST_LISTED), ...more].join("\n")].join("\n\n").trim();
}
