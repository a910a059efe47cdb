import type { Estimate } from "@/lib/view/estimate";
import { counted, listed } from "@/lib/words";
import type { Analysis } from "./analysis";
import type { PlanFormat, Task, TaskId, TestCase } from "./plan";
import type { Choices } from "./read";
import type { Fault } from "./reading";
import type { OtherRun } from "./same-tasks";

type NamedRun = Pick<OtherRun, "id" | "state" | "target">;

/** The plan check, as `weft plan --json` prints it and Start run draws it. */
export interface PlanCheck {
  format: PlanFormat;
  tasks: Task[];
  criticalPath: TaskId[];
  warnings: string[];
  cases: TestCase[];
  /** The spec found beside the plan. */
  spec: string | null;
  /** With any fault the plan cannot run, and `tasks` holds only what could be read. */
  faults: Fault[];
  /** What must be chosen before it can run. */
  question: string | null;
  choices: Choices;
  /** The earlier runs that applied some of its tasks, which now count as done. */
  appliedBy: string[];
  /** The latest run that is building these tasks, began them, or applied them to another branch. */
  otherRun: NamedRun | null;
  analysis: Analysis;
  /** With the repository's own settings. Null if they or the plan have faults. */
  estimate: Estimate | null;
}

export function otherRunText({ id, state, target }: NamedRun): string {
  const branch = target ?? "a branch of its own";
  if (state === "applied") return `Run ${id} applied these tasks to ${branch}.`;
  return `Run ${id} ${state === "unfinished" ? "began" : "is building"} these tasks for ${branch}.`;
}

/** What the graph allows, in a sentence or two. */
export function paceText({ openTasks, rounds, speedUp, usefulConcurrency }: Analysis): string {
  if (openTasks === 0) return "Nothing is left to run.";
  if (usefulConcurrency === 1) return "Only one task can run at a time.";
  return (
    `Best speed-up: ${Number(speedUp.toFixed(1))}× (${counted(openTasks, "task")} in ${counted(rounds.length, "round")}, if all take as long). ` +
    `The widest round has ${usefulConcurrency} tasks.`
  );
}

export interface Advice {
  title: string;
  lines: string[];
}

/** What is worth mending before a run. None of it stops one. */
export function adviceOf({
  fileOverlaps,
  withoutCriteria,
  needlessDependencies,
}: Analysis): Advice[] {
  const overlaps = (claimed: boolean): string[] =>
    fileOverlaps
      .filter((each) => each.claimed === claimed)
      .map(({ file, tasks }) => `${file}: ${listed(tasks)}`);
  return [
    {
      title: "Tasks that may run together name the same file, and may conflict",
      lines: overlaps(false),
    },
    {
      title: "Tasks that may run together claim the same files, and will take turns",
      lines: overlaps(true),
    },
    {
      title: "Tasks with no acceptance criteria",
      lines: withoutCriteria.length > 0 ? [listed(withoutCriteria, 30)] : [],
    },
    {
      title: "Needless dependencies",
      lines: needlessDependencies.map(
        ({ task, dependency, through }) =>
          `${task} need not name ${dependency}: it comes through ${through}`,
      ),
    },
  ].filter(({ lines }) => lines.length > 0);
}
