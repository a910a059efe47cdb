import { counted, listed } from "@/lib/words";
import { ownText } from "./formats/fields";
import type { Plan, Task, TaskId } from "./plan";

/** Marks tasks as finished. Their unfinished subtasks then land by themselves. */
export function markDone(tasks: readonly Task[], ids: ReadonlySet<TaskId>): Task[] {
  return tasks.map((task) => {
    if (ids.has(task.id)) return { ...task, done: true };
    const { parent, ...alone } = task;
    return parent !== undefined && ids.has(parent) && !task.done ? alone : task;
  });
}

/** What a task asks for, whatever has been ticked or rewrapped since. */
export function demandOf({ id, content, command }: Task): string {
  const text = ownText(content)
    .replace(/\[[xX~/!?>✓✔✅-]\]/g, "[ ]")
    .replace(/\s+/g, " ")
    .trim();
  return JSON.stringify([id, text, command]);
}

/** The plan with applied tasks as finished. One whose text has changed since is new work. */
export function withoutApplied(
  plan: Plan,
  runs: readonly { id: string; built: Task[] }[],
): { plan: Plan; appliedBy: string[] } {
  if (runs.length === 0) return { plan, appliedBy: [] };
  const builtBy = new Map(
    runs.flatMap((run) => run.built.map((task) => [demandOf(task), run.id] as const)),
  );
  const builtIds = new Set(runs.flatMap(({ built }) => built.map(({ id }) => id)));
  const applied = new Map<TaskId, string>();
  const fresh: TaskId[] = [];
  for (const task of plan.tasks.filter(({ done }) => !done)) {
    const run = builtBy.get(demandOf(task));
    if (run === undefined) fresh.push(task.id);
    else applied.set(task.id, run);
  }
  const appliedBy = [...new Set(applied.values())];
  const changed = fresh.filter((id) => builtIds.has(id));
  const left =
    fresh.length > 0 ? `Only its new tasks run: ${listed(fresh)}.` : "It has no new tasks.";
  const warnings = [
    applied.size > 0 &&
      `This plan was already applied by run ${listed(appliedBy, 3)} (${counted(applied.size, "task")}). ${left}`,
    changed.length > 0 &&
      `An earlier run applied other text under these ids, so they count as new: ${listed(changed)}.`,
  ].filter((warning) => warning !== false);
  const tasks = markDone(plan.tasks, new Set(applied.keys()));
  return { plan: { ...plan, tasks, warnings: [...plan.warnings, ...warnings] }, appliedBy };
}
