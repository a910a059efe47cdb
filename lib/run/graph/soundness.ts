import { graphFaults } from "@/lib/plan/check";
import type { Task } from "@/lib/plan/plan";
import { refuse } from "@/lib/refusal";
import { type Decision, emit } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { after } from "@/lib/run/fold";
import { stillPlanning } from "@/lib/run/planning/accept";
import { isSettled, nameOf, workOf } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { shellWord } from "@/lib/words";
import { needsOf } from "./stranded";

/** Gives `events`, unless the graph could not run with these tasks added to it or replaced. */
export function ifSound(
  run: Run,
  graph: readonly Task[],
  changed: Task[],
  events: RunEvent[],
): Decision {
  // The plan that is being written would take the place of the change.
  if (run.planning?.stage === "writing") return stillPlanning(run);
  const faults = graphFaults(graph);
  if (faults.length > 0) {
    const message = faults.map((fault) => fault.message).join("\n");
    return refuse("bad-plan", message, "Nothing was changed. Correct it and try again.");
  }
  const next = after(run, events);
  for (const work of changed.map(({ id }) => workOf(next, id)).filter((each) => !isSettled(each))) {
    const missing = needsOf(next, work).find(({ phase }) => phase === "cancelled")?.id;
    if (missing === undefined) continue;
    const message = `${nameOf(work)} would wait for ever: it needs task ${missing}, which was skipped.`;
    return refuse("bad-plan", message, `Run \`weft retry ${shellWord(missing)}\` first.`);
  }
  return emit(...events);
}

export function replacing(run: Run, tasks: Task[]): Task[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return run.tasks.map((task) => byId.get(task.id) ?? task);
}
