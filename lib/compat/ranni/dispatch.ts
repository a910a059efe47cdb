import { z } from "zod";
import { isTooBigForTask, MOST_TASKS, TASK_TOO_BIG } from "@/lib/plan/limits";
import type { Task, TaskId } from "@/lib/plan/plan";
import { referenceSchema, taskFields } from "@/lib/plan/task-schema";
import { titleOf } from "@/lib/plan/title";
import { ok, Refused, type Result, refuse } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { isNameFree } from "@/lib/run/graph/accept";
import { isApplied, isStuck, workOf } from "@/lib/run/queries";
import { AUTOMATIC, type Run, type Work } from "@/lib/run/state";
import { closedObject, textSchema } from "@/lib/schema";
import { listed } from "@/lib/words";

export const requestSchema = closedObject({
  id: taskFields.id.describe("A name of your choice, which no unfinished task has."),
  dir: textSchema
    .optional()
    .describe("Where the worker starts: a name under `dirs` in .agents.yaml; by default the root."),
  task: taskFields.content.describe("What to do, complete in itself, and how to know it is done."),
  context: z.string().optional().describe("Background and constraints."),
  links: z.array(textSchema).optional().describe("URLs for the worker to read first."),
  relevant_files: z.array(textSchema).optional().describe("Files for the worker to read first."),
  depends_on: z.array(referenceSchema).optional().describe("Tasks that must land first."),
  files: z.array(textSchema).optional().describe("Globs that only this task may write to."),
  shared_files: z.array(textSchema).optional().describe("Globs it writes to beside other tasks."),
  read_only: z.boolean().optional().describe("It only reports; its summary is its result."),
  priority: z.number().optional().describe("No effect: the longest chain of tasks starts first."),
});

export const requestsSchema = z.array(requestSchema).min(1).max(MOST_TASKS);

type Request = z.output<typeof requestSchema>;

function contentOf({ task, context, links = [], relevant_files = [] }: Request): string {
  const reading = [...links, ...relevant_files].map((item) => `- ${item}`).join("\n");
  return [
    task.trim(),
    ...(context?.trim() ? ["## Context", context.trim()] : []),
    ...(reading ? ["## Read these first, before you change anything", reading] : []),
  ].join("\n\n");
}

/** `dir` is the request's folder, as a path from the repository's root. */
export function taskFor(request: Request, dir: string): Task {
  const content = contentOf(request);
  if (isTooBigForTask(content)) {
    const hint = "Put long text in a file, and name it in relevant_files.";
    throw new Refused("bad-input", `Task "${request.id}" ${TASK_TOO_BIG}.`, hint);
  }
  return {
    id: request.id,
    title: titleOf(request.task),
    content,
    dependencies: [...new Set(request.depends_on)],
    done: false,
    ...(dir !== "." && { dir }),
    ...(request.files?.length && { files: request.files }),
    ...(request.shared_files?.length && { sharedFiles: request.shared_files }),
    ...(request.read_only && { readOnly: true }),
  };
}

/** Drops the dependencies that an earlier run has applied, and refuses those that nothing meets. */
export function withoutMetDependencies(
  tasks: readonly Task[],
  open: Run | null,
  others: () => readonly Run[],
): Task[] {
  const given = new Set(tasks.map(({ id }) => id));
  const isHere = (task: Task, id: TaskId): boolean => {
    if (given.has(id) || open?.work.has(id)) return true;
    const runs = others().filter((run) => run.work.has(id));
    if (runs.some((run) => workOf(run, id).phase === "done" && isApplied(run))) return false;
    const [run] = runs;
    const needs = `Task "${task.id}" depends on "${id}"`;
    if (run) {
      const hint = `Wait until that run is applied: \`weft wait ${run.id}\`. Nothing was added.`;
      throw new Refused("not-ready", `${needs} of run ${run.id}, which is not applied.`, hint);
    }
    const hint = "Correct the id, or add that task first or at the same time. Nothing was added.";
    throw new Refused("unknown-dependency", `${needs}, which no run here ever had.`, hint);
  };
  return tasks.map((task) => ({
    ...task,
    dependencies: task.dependencies.filter((id) => isHere(task, id)),
  }));
}

function mayBeReplaced(work: Work, client: string): boolean {
  return work.dispatch?.client === client && (isStuck(work) || work.phase === "cancelled");
}

/** It may be back already, with a task whose cancelling took it along. */
function retrying(id: TaskId): Step {
  return (run) =>
    ok(workOf(run, id).phase === "pending" ? [] : [{ type: "retry", work: id, agent: null }]);
}

/** Its worker goes on from the edits there are, with the new text. */
function replacing({ id, ...task }: Task): Step[] {
  const cleared = { dir: null, files: null, sharedFiles: null, readOnly: null };
  return [
    { type: "edit-task", work: id, changes: { ...cleared, ...task } },
    { type: "entrust", work: id },
  ];
}

/** Adds a manager's tasks. The id of one of theirs that got nowhere tries it again. */
export function dispatchSteps(run: Run, tasks: readonly Task[], client: string): Result<Step[]> {
  const known = tasks.filter(({ id }) => run.work.has(id) && !isNameFree(run, workOf(run, id)));
  const taken = known.map(({ id }) => workOf(run, id)).filter((w) => !mayBeReplaced(w, client));
  if (taken.length > 0) {
    const names = listed(taken.map(({ id, phase }) => `"${id}" (${phase})`));
    const hint = "Choose new ids. Nothing was added.";
    return refuse("duplicate-task", `These ids are taken: ${names}.`, hint);
  }
  const fresh = tasks.filter((task) => !known.includes(task));
  // A task that is tried again may need a new one, and a new one may need it.
  return ok([
    ...known.map(({ id }) => retrying(id)),
    ...(fresh.length > 0 ? [{ type: "add-tasks", tasks: fresh, control: AUTOMATIC } as const] : []),
    ...known.flatMap(replacing),
    { type: "note-dispatch", tasks: tasks.map(({ id }) => id), client },
  ]);
}
