import type { Task, TaskId } from "@/lib/plan/plan";
import { titleOf } from "@/lib/plan/title";
import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit, stale, withTask } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { after } from "@/lib/run/fold";
import { appliesEachLanding, budgetRenewal } from "@/lib/run/policy";
import {
  ancestorsOf,
  awaitsApply,
  destinationOf,
  hasBegun,
  nameOf,
  userTasks,
  workOf,
} from "@/lib/run/queries";
import { AUTOMATIC, type Control, type Run, type Work } from "@/lib/run/state";
import { shellWord, shortSha } from "@/lib/words";
import { type Brought, bringEdits } from "./brought";
import { join } from "./join";
import { ifSound, replacing } from "./soundness";
import {
  changedKeys,
  editEvents,
  lateDependency,
  type TaskChanges,
  withChanges,
} from "./task-edit";

/** Changes to the graph. */
export type GraphIntent =
  /** The tasks of the plan that the run begins with. */
  | { type: "load-plan"; tasks: Task[] }
  | { type: "add-tasks"; tasks: Task[]; control: Control }
  | { type: "bring-edits"; brought: Brought[] }
  /** `note` follows the task's name, in a notice that the reviewers see too. */
  | { type: "edit-task"; work: TaskId; changes: TaskChanges; note?: string }
  | { type: "join-tasks"; work: TaskId; other: TaskId }
  /** For a task that is done. `note` says what is still wanted. */
  | { type: "reopen-task"; work: TaskId; note: string | null };

function edit(run: Run, work: Work, changes: TaskChanges, note?: string): Decision {
  const task = withChanges(work.task, changes);
  const followsContent = changes.title === undefined && task.title === titleOf(work.task.content);
  if (followsContent || !task.title) task.title = titleOf(task.content);
  if (changedKeys(work.task, task).length === 0) return emit();
  if (work.phase === "done" || run.announced?.work === work.id) {
    const hint = `Say what should change with \`weft reopen ${shellWord(work.id)} "NOTE"\`.`;
    return refuse("wrong-state", `${nameOf(work)} is done, so an edit would do nothing.`, hint);
  }
  if (hasBegun(work) && task.candidates !== work.task.candidates) {
    const message = `${nameOf(work)} has begun, so it is too late to change its number of candidates.`;
    const hint = `Once it has failed or was skipped, \`weft retry ${shellWord(work.id)} --candidates N\` builds it afresh.`;
    return refuse("wrong-state", message, hint);
  }
  const late = lateDependency(run, work, task);
  if (late) return refuse("bad-plan", late, "Nothing was changed.");
  const noted: RunEvent[] = note
    ? [{ type: "noticed", text: `${nameOf(work)} ${note}.`, work: work.id }]
    : [];
  return ifSound(run, replacing(run, [task]), [task], [...editEvents(work, task), ...noted]);
}

export function unusedId(run: Run, numbered: (number: number) => TaskId): TaskId {
  let number = 1;
  while (run.work.has(numbered(number))) number += 1;
  return numbered(number);
}

/** A task lands once, so what is still wanted of it becomes a task of its own. */
function followUp(run: Run, work: Work, commit: string, note: string | null): Decision {
  const content = [
    `Task ${work.id} landed as ${shortSha(commit)}, and was reopened. Its work is in your worktree.`,
    "## What is still wanted",
    note ?? "Check that work against the task below, and do what is missing or wrong.",
    "## The task",
    work.task.content,
  ].join("\n\n");
  const task: Task = {
    ...work.task,
    id: unusedId(run, (number) => `${work.id}-again${number === 1 ? "" : `-${number}`}`),
    title: `Rework: ${work.task.title}`,
    content,
    dependencies: [work.id],
    parent: destinationOf(run, work) ?? undefined,
  };
  const waiters = userTasks(run)
    .filter((other) => other.phase === "pending" && !hasBegun(other))
    .filter((other) => other.task.dependencies.includes(work.id))
    .map((other) => ({ ...other.task, dependencies: [...other.task.dependencies, task.id] }))
    // A subtask starts from its parent's edits, and a parent that has begun will never have this.
    .filter((waiter) =>
      ancestorsOf(run, workOf(run, waiter.id)).every(
        (above) => !hasBegun(above) || ancestorsOf(run, work).includes(above),
      ),
    );
  const text = `${nameOf(work)} was reopened, and goes on as task ${task.id}.`;
  return ifSound(
    run,
    [...replacing(run, waiters), task],
    [task],
    [
      { type: "tasks-added", tasks: [task], control: work.control, unplanned: true },
      ...waiters.map((waiter): RunEvent => ({ type: "task-edited", task: waiter })),
      { type: "noticed", text, work: null },
    ],
  );
}

function reopenTask(run: Run, work: Work, note: string | null): Decision {
  if (work.phase !== "done") {
    const hint = "`weft edit` changes an unfinished task, and `weft retry` tries one again.";
    return refuse("wrong-state", `${nameOf(work)} is ${work.phase}, not done.`, hint);
  }
  if (work.commit !== null) return followUp(run, work, work.commit, note);
  const content = [work.task.content, ...(note ? ["## What is still wanted", note] : [])];
  const task = { ...work.task, content: content.join("\n\n"), done: false };
  return ifSound(
    run,
    replacing(run, [task]),
    [task],
    [
      { type: "task-edited", task },
      { type: "work-reopened", work: work.id, agent: null },
    ],
  );
}

/** Whether a new task may have its name: it has reached the target, and no plan names it. */
export function isNameFree(run: Run, work: Work): boolean {
  const isDelivered = [work, ...ancestorsOf(run, work)].every(
    (each) => each.phase === "done" && !awaitsApply(run, each),
  );
  return appliesEachLanding(run) && work.kind === "task" && isDelivered;
}

export function addTasks(run: Run, tasks: Task[], control: Control): Decision {
  const renamings = tasks.flatMap(({ id }): RunEvent[] => {
    const earlier = run.work.get(id);
    if (!earlier || !isNameFree(run, earlier)) return [];
    return [{ type: "task-renamed", work: id, to: unusedId(run, (number) => `${id}~${number}`) }];
  });
  const kept = after(run, renamings).tasks;
  return ifSound(run, [...kept, ...tasks], tasks, [
    ...(control.starts === "auto" ? budgetRenewal(run) : []),
    ...renamings,
    { type: "tasks-added", tasks, control, unplanned: true },
  ]);
}

export const graphAcceptors: Acceptors<GraphIntent> = {
  "load-plan": (run, { tasks }) =>
    run.revision > 0 || run.planning
      ? stale("The plan")
      : emit({ type: "tasks-added", tasks, control: AUTOMATIC }),

  "add-tasks": (run, { tasks, control }) => addTasks(run, tasks, control),

  "bring-edits": (run, { brought }) => bringEdits(run, brought),

  "join-tasks": (run, { work, other }) =>
    withTask(run, work, (one) => withTask(run, other, (two) => join(run, one, two))),

  "edit-task": (run, { work, changes, note }) =>
    withTask(run, work, (found) => edit(run, found, changes, note)),

  "reopen-task": (run, { work, note }) =>
    withTask(run, work, (found) => reopenTask(run, found, note)),
};
