import type { TaskId } from "@/lib/plan/plan";
import { ok, type Result, refuse } from "@/lib/refusal";
import { listed } from "@/lib/words";
import type { RunEvent } from "./events";
import { commandFor, moveOf } from "./moves";
import { isStandIn, nameOf, userTasks } from "./queries";
import type { Run, Work } from "./state";

export type Decision = Result<RunEvent[]>;

/** One rule per intent type, so a new intent makes the compiler ask for its rule. */
export type Acceptors<Intents extends { type: string }> = {
  [Intent in Intents as Intent["type"]]: (run: Run, intent: Intent, now: number) => Decision;
};

export function emit(...events: RunEvent[]): Decision {
  return ok(events);
}

export function findWork(run: Run, id: string): Result<Work> {
  const work = run.work.get(id);
  if (work && isStandIn(work)) {
    const message = `${id} is a part of task ${work.task.id}, and is steered with it.`;
    return refuse("not-a-task", message, "Name the task.");
  }
  if (work) return ok(work);
  const known = userTasks(run).map((task) => task.id);
  const hint =
    known.length > 0
      ? `Its tasks: ${listed(known)}.`
      : `It has none yet. \`weft status ${run.id}\` says what it waits for.`;
  return refuse("unknown-task", `Run ${run.id} has no task "${id}".`, hint);
}

/** Decides about the work that someone named, or refuses with the names there are. */
export function withWork(run: Run, id: string, decide: (work: Work) => Decision): Decision {
  const found = findWork(run, id);
  return found.ok ? decide(found.value) : found;
}

export function withTask(run: Run, id: TaskId, decide: (work: Work) => Decision): Decision {
  return withWork(run, id, (work) => {
    if (work.kind === "task") return decide(work);
    const hint = "`weft status` lists the run's tasks, and `weft resume` tries the rest again.";
    return refuse("not-a-task", `${nameOf(work)} is Weft's own work, not a task.`, hint);
  });
}

export function stale(what: string): Decision {
  return refuse(
    "stale",
    `${what} is no longer current, so this changes nothing.`,
    "Run `weft status` to see where the run stands.",
  );
}

export function wrongPhase(run: Run, work: Work, wanted: string): Decision {
  const next = commandFor(run, moveOf(run, work));
  const hint = next ? `Run \`${next}\`.` : "Run `weft status` to see where each task stands.";
  return refuse("wrong-state", `${nameOf(work)} is ${work.phase}, not ${wanted}.`, hint);
}
