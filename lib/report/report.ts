import { isJointRound } from "@/lib/run/lockstep/queries";
import { isUngated } from "@/lib/run/policy";
import { isApplied, type TaskCounts, taskCounts } from "@/lib/run/queries";
import { type Observed, type RunState, type Standing, standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { sandboxLabel } from "@/lib/sandbox/mode";
import { costText } from "@/lib/view/cost";
import { runTitle } from "@/lib/view/run-card";
import { ungatedWord } from "@/lib/view/ungated";
import { counted, duration } from "@/lib/words";
import { candidateLines } from "./candidates";
import { approvalLines, checkLines, gateLines, sandboxLines } from "./evidence";
import { fixedFindings } from "./findings";
import { caveatsOf, gaps } from "./gaps";
import { featureLines } from "./joint";
import { leftForYou } from "./left";
import { DETAILS, type Diffstat, diffstatText, type Gathered, type Line, line } from "./line";
import { decisionLines, followUpLines } from "./notes";
import { proofLines } from "./proof";
import { setbacks } from "./setbacks";
import { type Spent, spentLines, spentOf } from "./spent";
import { built, unfinished } from "./tasks";

export interface Section {
  id: string;
  title: string;
  /** It is for the run's owner, and stays out of a pull request. */
  isPrivate?: boolean;
  lines: Line[];
  /** How many more lines it has, in a report that was shortened. */
  leftOut?: number;
}

/** What `weft report --json` prints. Scripts rely on it, so fields are only ever added. */
export interface Report {
  run: string;
  title: string;
  state: RunState;
  /** Where the result is, in a sentence or two. */
  verdict: string;
  /** The totals in one line. */
  summary: string;
  /** Why the result is less than it seems, such as "1 flaky gate". */
  caveats: string[];
  totals: Spent & { tasks: TaskCounts; diffstat: Diffstat | null; sandbox: string | null };
  /** The folder that holds the lines' `files`. */
  evidenceFolder: string | null;
  /** Those that have lines. */
  sections: Section[];
}

interface Facts {
  run: Run;
  stands: Standing;
  now: number;
  /** When the jobs that have not ended were last known to be at work. */
  until: number;
  gathered: Gathered;
}

const SECTIONS: (Omit<Section, "lines"> & { linesOf(facts: Facts): Line[] })[] = [
  {
    id: "needs",
    title: "Left for you",
    isPrivate: true,
    linesOf: ({ run, stands, now }) => leftForYou(run, stands, now),
  },
  { id: "features", title: "Features", linesOf: ({ run }) => featureLines(run) },
  { id: "built", title: "What was built", linesOf: ({ run, gathered }) => built(run, gathered) },
  {
    id: "unfinished",
    title: "Not built yet",
    linesOf: ({ run, stands, now }) => unfinished(run, stands, now),
  },
  {
    id: "gaps",
    title: "Skipped, open or unchecked",
    linesOf: ({ run, gathered }) => gaps(run, gathered),
  },
  { id: "candidates", title: "Candidates", linesOf: ({ run }) => candidateLines(run) },
  { id: "follow-ups", title: "Follow-ups", linesOf: ({ run }) => followUpLines(run) },
  { id: "decisions", title: "What the agents decided", linesOf: ({ run }) => decisionLines(run) },
  {
    id: "setbacks",
    title: "What went wrong on the way",
    linesOf: ({ run }) => [...fixedFindings(run), ...setbacks(run)],
  },
  {
    id: "evidence",
    title: "Evidence",
    linesOf: ({ run, gathered }) => [
      ...gateLines(run),
      ...proofLines(run),
      ...checkLines(run, gathered),
      ...approvalLines(run),
      ...sandboxLines(run),
    ],
  },
  {
    id: "notices",
    title: "Notices",
    // They name folders on this machine.
    isPrivate: true,
    linesOf: ({ run }) => run.notices.map(({ text }) => line("plain", "Notice", text, DETAILS)),
  },
  { id: "spent", title: "Time and cost", linesOf: ({ run, until }) => spentLines(run, until) },
];

function delivery(run: Run): string {
  if (isJointRound(run)) return "The project's status says which repositories have moved.";
  if (isApplied(run) && run.landings.length > 0) return `What has landed is on ${run.target}.`;
  const hasEarlier = run.applied && run.applied.mode !== "none" && run.landings.length > 0;
  return hasEarlier
    ? `${run.target} has an earlier result, without the latest changes.`
    : `Nothing has been applied to ${run.target}.`;
}

function verdictOf(run: Run, { state, message }: Standing): string {
  if (state === "done" || run.dropped) return message;
  const words = {
    running: "Still running.",
    waiting: "Waiting.",
    failed: "Failed.",
    interrupted: run.stopRequested ? "Stopped." : "Interrupted.",
  };
  return `${words[state]} ${delivery(run)}`;
}

function summaryOf(run: Run, totals: Report["totals"]): string {
  const { tasks, diffstat, seconds, sandbox } = totals;
  const parts = [
    tasks.total === 0 ? "No tasks yet" : `${tasks.done} of ${counted(tasks.total, "task")} done`,
    isUngated(run) && ungatedWord(isJointRound(run)),
    diffstat && diffstatText(diffstat),
    sandbox && `sandbox ${sandbox}`,
    duration(seconds * 1000),
    costText(totals).toLowerCase(),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** What happened in a run, and what is left for its owner. It can be made at any time. */
export function runReport(
  run: Run,
  observed: Observed,
  gathered: Gathered = {},
  stands: Standing = standing(run, observed),
): Report {
  const { now, driverAlive } = observed;
  const until = driverAlive ? Math.max(now, run.updatedAt) : run.updatedAt;
  const totals = {
    tasks: taskCounts(run),
    diffstat: gathered.diffstats?.whole ?? null,
    sandbox: sandboxLabel(run.settings),
    ...spentOf(run, until),
  };
  return {
    run: run.id,
    title: runTitle(run),
    state: stands.state,
    verdict: verdictOf(run, stands),
    summary: summaryOf(run, totals),
    caveats: caveatsOf(run),
    totals,
    evidenceFolder: gathered.evidence?.folder ?? null,
    sections: SECTIONS.map(({ linesOf, ...section }) => ({
      ...section,
      lines: linesOf({ run, stands, now, until, gathered }),
    })).filter(({ lines }) => lines.length > 0),
  };
}

export function withFirstLines(report: Report, most: number): Report {
  const sections = report.sections.map((section) => {
    const leftOut = section.lines.length - most;
    return leftOut > 0 ? { ...section, lines: section.lines.slice(0, most), leftOut } : section;
  });
  return { ...report, sections };
}
