import { dependantsOf } from "@/lib/plan/graph";
import type { TaskId } from "@/lib/plan/plan";
import type { RunEvent } from "@/lib/run/events";
import { after } from "@/lib/run/fold";
import { ancestorsOf, dependenciesOf, destinationOf, userTasks, workOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";

export function skippedBecause(id: TaskId): string {
  return `It needs task ${id}, which was skipped.`;
}

export function needsOf(run: Run, work: Work): Work[] {
  // Who names a subtask needs that subtask, though it waits for the whole family.
  const named = work.task.dependencies
    .flatMap((id) => run.work.get(id) ?? [])
    .filter((other) => !ancestorsOf(run, other).includes(work));
  return [...ancestorsOf(run, work), ...dependenciesOf(run, work), ...named];
}

/** A subtask that has landed only into its parent falls with it. */
function canFall(run: Run, work: Work): boolean {
  return work.phase === "done"
    ? work.commit !== null && destinationOf(run, work) !== null
    : work.phase !== "cancelled";
}

/** Cancels what cannot go on without this task. */
export function fallingWith(run: Run, id: TaskId): RunEvent[] {
  return dependantsOf(run.tasks, id)
    .filter((other) => canFall(run, workOf(run, other)))
    .map((work) => ({ type: "work-cancelled", work, reason: skippedBecause(id) }));
}

/** Cancels the tasks that `events` would leave waiting for a cancelled one, for ever. */
export function strandedBy(run: Run, events: readonly RunEvent[]): RunEvent[] {
  let next = after(run, events);
  const cancelled: RunEvent[] = [];
  for (const { id } of userTasks(next)) {
    const work = workOf(next, id);
    const missing =
      canFall(next, work) && needsOf(next, work).find(({ phase }) => phase === "cancelled");
    if (!missing) continue;
    const falling = fallingWith(next, missing.id);
    cancelled.push(...falling);
    next = after(next, falling);
  }
  return cancelled;
}
