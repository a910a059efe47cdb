import type { Task } from "@/lib/plan/plan";
import { refuse } from "@/lib/refusal";
import { type Decision, emit } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { isPlanOpen } from "@/lib/run/planning/queries";
import { AUTOMATIC, type Edits, type Run } from "@/lib/run/state";
import { tidied } from "@/lib/run/train/message-text";
import { ifSound } from "./soundness";

/** A task whose edits were made elsewhere. It needs an agent only if they fail the gate or conflict. */
export interface Brought {
  task: Task;
  /** Their base need not be on the run's branch. */
  edits: Edits;
  /** For its commit. */
  message: string;
  /** What its agent reported and decided. */
  summary: string | null;
  decisions: string[];
}

/** A task that the run has already is passed over, so the same edits may be brought again after a kill. */
export function bringEdits(run: Run, offered: readonly Brought[]): Decision {
  const fresh = offered.filter(({ task }) => !run.work.has(task.id));
  if (fresh.length === 0) return emit();
  // Another plan would take the place of tasks that have landed.
  if (isPlanOpen(run))
    return refuse("wrong-state", "The plan is not accepted yet.", "Approve it first.");
  const tasks = fresh.map(({ task }) => task);
  const handedIn = fresh.map(
    ({ task, message, ...made }): RunEvent => ({
      type: "edits-brought",
      work: task.id,
      message: tidied(message),
      ...made,
    }),
  );
  return ifSound(run, [...run.tasks, ...tasks], tasks, [
    { type: "tasks-added", tasks, control: AUTOMATIC, unplanned: true },
    ...handedIn,
  ]);
}
