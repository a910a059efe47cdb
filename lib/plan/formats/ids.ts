import type { TaskId } from "../plan";
import { type Entry, noteList, type Reading } from "../reading";

/** An id from a task's first words. Unlike a position, it stays when tasks are added or moved. */
export function idFromWords(title: string): TaskId {
  const words = title
    .slice(0, 300)
    .replace(/\]\([^)]*\)/g, "")
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return [...(words ?? ["task"]).slice(0, 5).join("-")].slice(0, 40).join("").replace(/-$/, "");
}

/** Gives the second task called 1.2 the id 1.2-2, and so on. */
export function renameRepeats(entries: readonly Entry[], reading: Reading): void {
  const taken = new Set(entries.map(({ task }) => task.id));
  const counts = new Map<TaskId, number>();
  const renamed: string[] = [];
  for (const { task, place } of entries) {
    const { id } = task;
    let count = (counts.get(id) ?? 0) + 1;
    while (count > 1 && taken.has(`${id}-${count}`)) count += 1;
    counts.set(id, count);
    if (count === 1) continue;
    task.id = `${id}-${count}`;
    if (!task.done) renamed.push(`${task.id} on line ${place.line}`);
  }
  noteList(reading, "Some ids are used more than once, so the later tasks get new ones", renamed);
}
