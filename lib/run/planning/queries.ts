import { isSettled, userTasks, workWhere } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";

/** The planner's plan is being written, or waits for the user. */
export function isPlanOpen({ planning }: Run): boolean {
  return planning !== null && planning.stage !== "accepted";
}

/** One for each time that a plan was asked for, oldest first. */
export function plannersOf(run: Run): Work[] {
  return workWhere(run, ({ kind }) => kind === "plan");
}

export function unfinishedPlanners(run: Run): Work[] {
  return plannersOf(run).filter((work) => !isSettled(work));
}

/** The plan as it stands: with the user's edits, and without the tasks that they skipped. */
export function plannedTasks(run: Run): Work["task"][] {
  return userTasks(run).flatMap(({ phase, task }) => (phase === "cancelled" ? [] : task));
}
