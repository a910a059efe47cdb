import { MOST_DEPENDENCIES } from "../limits";
import type { Task, TaskId } from "../plan";
import type { Entry, Reading } from "../reading";

/**
 * Makes each stage wait for the one before. Finished tasks hold nothing back, so unfinished ones
 * also wait for the last stage that still has work. False when that takes too many dependencies.
 */
export function runInStages(stages: readonly (readonly Task[])[]): boolean {
  let previous: readonly Task[] = [];
  let lastOpen: readonly Task[] = [];
  let count = 0;
  for (const stage of stages.filter((each) => each.length > 0)) {
    for (const task of stage) {
      const needs = task.done ? previous : [...previous, ...lastOpen];
      const ids = needs.map(({ id }) => id).filter((id) => id !== task.id);
      task.dependencies = [...new Set([...task.dependencies, ...ids])];
      count += task.dependencies.length;
      if (count > MOST_DEPENDENCIES) return false;
    }
    previous = stage;
    if (stage.some(({ done }) => !done)) lastOpen = stage.filter(({ done }) => !done);
  }
  return true;
}

/**
 * Runs tasks in the order given, except those in `stated`, which say what they need and wait for
 * nothing else. Any other waits for all unfinished work above it that is not on hold.
 */
export function runInOrder(
  entries: readonly Entry[],
  stated: ReadonlySet<Entry>,
  reading: Reading,
  order = "file order",
): void {
  const open = entries.filter(({ task, held }) => !task.done && !held);
  const unawaited = new Set<TaskId>();
  for (const entry of needsFirst(open)) {
    const { task } = entry;
    if (!stated.has(entry)) task.dependencies = [...new Set([...task.dependencies, ...unawaited])];
    for (const id of task.dependencies) unawaited.delete(id);
    unawaited.add(task.id);
  }
  if (open.slice(1).every((entry) => stated.has(entry))) return;
  reading.warnings.push(
    open.some((entry) => stated.has(entry))
      ? `Tasks that do not say what they depend on run in ${order}.`
      : `No task says what it depends on, so they run one at a time, in ${order}.`,
  );
}

/** The same order, except that a task moves down to below what it needs. Cycles are left out. */
function needsFirst(entries: readonly Entry[]): Entry[] {
  const waiting = new Map<TaskId, Entry[]>(entries.map(({ task }) => [task.id, []]));
  const unchecked = new Map(entries.map((entry) => [entry, [...entry.task.dependencies]]));
  const ordered: Entry[] = [];
  for (const entry of entries) {
    const queue = [entry];
    for (const next of queue) {
      const needs = unchecked.get(next) ?? [];
      let missing = needs.pop();
      while (missing !== undefined && !waiting.has(missing)) missing = needs.pop();
      if (missing !== undefined) waiting.get(missing)?.push(next);
      else {
        ordered.push(next);
        queue.push(...(waiting.get(next.task.id) ?? []));
        waiting.delete(next.task.id);
      }
    }
  }
  return ordered;
}
