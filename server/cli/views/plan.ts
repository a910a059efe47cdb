import { resolve } from "node:path";
import { mermaidOf } from "@/lib/plan/mermaid";
import { FORMAT_NAMES, type PlanSelection, type Task } from "@/lib/plan/plan";
import { adviceOf, otherRunText, type PlanCheck, paceText } from "@/lib/plan/report";
import { printable } from "@/lib/printable";
import { estimateLines } from "@/lib/view/estimate";
import { counted, firstLine, listed, shellWord } from "@/lib/words";
import { cliContext, present } from "@/server/cli/edge";
import { type PlanCommandOptions, selectionOf } from "@/server/cli/plan-options";
import { perform } from "@/server/operations/define";
import { checkPlan } from "@/server/operations/runs/plans";
import { badPlan } from "@/server/plan/load";
import { writeTaskFolder } from "@/server/plan/write";
import { colorsFor } from "./style";

const MOST_TASKS_DRAWN = 200;
const MOST_ADVICE_LINES = 12;

const { bold, dim, cyan, yellow } = colorsFor(process.stdout);

export async function showPlan(plan: string, options: PlanCommandOptions): Promise<void> {
  const context = cliContext();
  const selection = selectionOf(options);
  const { candidates } = options;
  const check = await perform(checkPlan, { plan, candidates, ...selection }, context);
  if (check.faults.length > 0) throw badPlan(check.faults);
  if (options.write !== undefined) {
    await writeTaskFolder(check, resolve(options.write));
    context.progress(`Wrote ${counted(check.tasks.length, "task")} to ${options.write}.`);
  }
  if (options.mermaid) for (const warning of check.warnings) context.progress(warning);
  const next = [
    ...(options.write === undefined ? runWords(plan, selection) : savedWords(options.write, check)),
    ...(candidates === undefined ? [] : ["--candidates", String(candidates)]),
  ];
  present(options, check, () =>
    options.mermaid ? mermaidOf(check.tasks, check.criticalPath) : checkText(check, next),
  );
}

function runWords(
  plan: string,
  { only, parallelStories, again, ...named }: PlanSelection,
): string[] {
  return [
    plan,
    ...Object.entries(named).flatMap(([flag, value]) => [`--${flag}`, value]),
    ...(parallelStories ? ["--parallel-stories"] : []),
    ...(again ? ["--again"] : []),
    ...(only ? ["--only", ...only] : []),
  ];
}

function savedWords(folder: string, { spec }: PlanCheck): string[] {
  return spec ? [folder, "--spec", spec] : [folder];
}

function checkText(check: PlanCheck, next: readonly string[]): string {
  const { analysis, criticalPath, question } = check;
  const canRun = analysis.openTasks > 0 && !question;
  const chain =
    criticalPath.length > 20
      ? [...criticalPath.slice(0, 10), "…", ...criticalPath.slice(-5)]
      : criticalPath;
  const sections = [
    headLines(check),
    graphLines(check),
    [
      ...(chain.length > 0
        ? [
            printable(
              `Longest chain (*): ${counted(criticalPath.length, "task")}, ${chain.join(" → ")}`,
            ),
          ]
        : []),
      paceText(analysis),
    ],
    canRun && check.estimate ? estimateLines(check.estimate) : [],
    [...check.warnings, ...(check.otherRun ? [otherRunText(check.otherRun)] : [])].map(
      (warning) => `${yellow("Note:")} ${printable(warning)}`,
    ),
    ...adviceOf(analysis).map(({ title, lines }) => [
      yellow(`${title}:`),
      ...shortened(lines, MOST_ADVICE_LINES).map((line) => `  ${printable(line)}`),
    ]),
    question ? [printable(question)] : [],
    canRun ? [`Run it: ${bold(printable(`weft run ${next.map(shellWord).join(" ")}`))}`] : [],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

function shortened(lines: readonly string[], most: number): string[] {
  if (lines.length <= most) return [...lines];
  return [...lines.slice(0, most), `… and ${lines.length - most} more; see --json`];
}

function headLines({ format, tasks, cases, analysis, spec }: PlanCheck): string[] {
  const done = tasks.length - analysis.openTasks;
  const counts = [
    `${counted(analysis.openTasks, "task")} to run`,
    ...(done > 0 ? [`${done} done`] : []),
    ...(cases.length > 0 ? [counted(cases.length, "test case")] : []),
  ];
  return [
    bold(`${FORMAT_NAMES[format]} plan: ${counts.join(", ")}`),
    spec
      ? `Spec: ${printable(spec)}`
      : "No spec was found beside it; a run takes one with --spec FILE.",
  ];
}

/** The graph as rounds: a task stands below everything that it waits for. */
export function graphLines({
  tasks,
  criticalPath,
  analysis,
}: Pick<PlanCheck, "tasks" | "criticalPath" | "analysis">): string[] {
  const open = new Map(tasks.filter(({ done }) => !done).map((task) => [task.id, task]));
  const critical = new Set(criticalPath);
  const rows = analysis.rounds.flatMap((ids, round) =>
    ids.flatMap((id, index) => {
      const task = open.get(id);
      return task ? [{ task, label: index === 0 ? `Round ${round + 1}` : "" }] : [];
    }),
  );
  const drawn = rows.slice(0, MOST_TASKS_DRAWN);
  const idWidth = Math.min(30, Math.max(...drawn.map(({ task }) => task.id.length)));
  const labelWidth = Math.max(...drawn.map(({ label }) => label.length));
  const lines = drawn.map(({ task, label }) => {
    const mark = critical.has(task.id) ? cyan("*") : " ";
    const title = task.title === task.id ? firstLine(task.content, 70) : firstLine(task.title, 70);
    const links = linksText(task, open);
    return `${dim(label.padEnd(labelWidth))} ${mark} ${bold(task.id.padEnd(idWidth))}  ${printable(title)}${links && dim(links)}`;
  });
  return rows.length > drawn.length
    ? [...lines, `… and ${rows.length - drawn.length} more; see --json`]
    : lines;
}

function linksText({ dependencies, parent }: Task, open: ReadonlyMap<string, Task>): string {
  const needs = dependencies.filter((id) => open.has(id));
  return (
    (needs.length > 0 ? `  ← ${listed(needs, 6)}` : "") +
    (parent === undefined ? "" : `  (subtask of ${parent})`)
  );
}
