import type { Task } from "@/lib/plan/plan";
import type { RunEvent } from "@/lib/run/events";
import { ancestorsOf, hasBegun } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";

/** An absent field stays as it is, and null removes one. */
export type TaskChanges = { [Key in Exclude<keyof Task, "id">]?: Task[Key] | null };

/** What an agent is told to build, and on what. Edits made before one of these changed are stale. */
const BRIEF: readonly (keyof Task)[] = ["content", "dependencies", "command", "dir", "readOnly"];

export function differs(left: unknown, right: unknown): boolean {
  return JSON.stringify(left) !== JSON.stringify(right);
}

export function changedKeys<Value extends object>(before: Value, after: Value): (keyof Value)[] {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)] as (keyof Value)[]);
  return [...keys].filter((key) => differs(before[key], after[key]));
}

export function withChanges(task: Task, changes: TaskChanges): Task {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const fields = Object.entries({ ...task, ...Object.fromEntries(given) });
  const kept = Object.fromEntries(fields.filter(([, value]) => value !== null));
  const { id, content } = task;
  return { id, title: "", content, dependencies: [], done: false, ...kept };
}

/**
 * Gives an unfinished task its new form. What was built to the old brief is kept, and goes back to
 * an agent. A task that had failed or asked for help tries again.
 */
export function editEvents(work: Work, task: Task): RunEvent[] {
  const keys = changedKeys(work.task, task);
  const edited: RunEvent = { type: "task-edited", task };
  if (!hasBegun(work)) return [edited];
  const isStuck = work.phase === "failed" || work.phase === "blocked";
  if (keys.some((key) => BRIEF.includes(key))) {
    return [edited, { type: "work-outdated", work: work.id }];
  }
  return isStuck && keys.some((key) => key !== "title")
    ? [edited, { type: "work-reopened", work: work.id, agent: null }]
    : [edited];
}

/** A subtask builds on its parent's edits, which lack whatever the parent did not wait for. */
export function lateDependency(run: Run, work: Work, task: Task): string | null {
  const [parent] = ancestorsOf(run, work);
  if (!parent || parent.phase === "done" || !hasBegun(parent)) return null;
  const isInFamily = (id: string): boolean => {
    const other = run.work.get(id);
    return other !== undefined && [other, ...ancestorsOf(run, other)].includes(parent);
  };
  const known = [...work.task.dependencies, ...parent.task.dependencies];
  const late = task.dependencies.find((id) => !known.includes(id) && !isInFamily(id));
  if (late === undefined) return null;
  return `Task "${work.id}" builds on its parent "${parent.id}", which started without task "${late}". Make the parent depend on it.`;
}
