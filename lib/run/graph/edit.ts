import { graphFaults } from "@/lib/plan/check";
import type { Task, TaskId } from "@/lib/plan/plan";
import { titleOf } from "@/lib/plan/task-schema";
import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit, withWork } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { fold, record } from "@/lib/run/fold";
import { destinationOf, isSettled, nameOf, userTasks, workOf } from "@/lib/run/queries";
import type { Control, Run, Work } from "@/lib/run/state";
import { shellWord, shortSha } from "@/lib/words";
import { needsOf } from "./stranded";
import {
  changedKeys,
  editEvents,
  lateDependency,
  type TaskChanges,
  withChanges,
} from "./task-edit";

/** Changes to the graph of a run that has begun. */
export type EditIntent =
  | { type: "add-tasks"; tasks: Task[]; control: Control }
  | { type: "edit-task"; work: TaskId; changes: TaskChanges }
  /** For a task that is done. `note` says what is still wanted. */
  | { type: "reopen-task"; work: TaskId; note: string | null };

/** Gives `events`, unless the graph could not run with these tasks added to it or replaced. */
function ifSound(run: Run, graph: readonly Task[], changed: Task[], events: RunEvent[]): Decision {
  const faults = graphFaults(graph);
  if (faults.length > 0) {
    const message = faults.map((fault) => fault.message).join("\n");
    return refuse("bad-plan", message, "Nothing was changed. Correct it and try again.");
  }
  const next = fold(run, record(run, events, run.updatedAt));
  for (const work of changed.map(({ id }) => workOf(next, id)).filter((each) => !isSettled(each))) {
    const missing = needsOf(next, work).find(({ phase }) => phase === "cancelled")?.id;
    if (missing === undefined) continue;
    const message = `${nameOf(work)} would wait for ever: it needs task ${missing}, which was skipped.`;
    return refuse("bad-plan", message, `Run \`weft retry ${shellWord(missing)}\` first.`);
  }
  return emit(...events);
}

function replacing(run: Run, tasks: Task[]): Task[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return run.tasks.map((task) => byId.get(task.id) ?? task);
}

function withTask(run: Run, id: TaskId, decide: (work: Work) => Decision): Decision {
  return withWork(run, id, (work) => {
    if (work.kind === "task") return decide(work);
    const hint = "Run `weft status` to see the run's tasks.";
    return refuse("not-a-task", `${nameOf(work)} is Weft's own work, not a task.`, hint);
  });
}

function edit(run: Run, work: Work, changes: TaskChanges): Decision {
  const task = withChanges(work.task, changes);
  const followsContent = changes.title === undefined && task.title === titleOf(work.task.content);
  if (followsContent || !task.title) task.title = titleOf(task.content);
  if (changedKeys(work.task, task).length === 0) return emit();
  if (work.phase === "done" || run.announced?.work === work.id) {
    const hint = `Say what should change with \`weft reopen ${shellWord(work.id)} "NOTE"\`.`;
    return refuse("wrong-state", `${nameOf(work)} is done, so an edit would do nothing.`, hint);
  }
  const late = lateDependency(run, work, task);
  if (late) return refuse("bad-plan", late, "Nothing was changed.");
  return ifSound(run, replacing(run, [task]), [task], editEvents(work, task));
}

function followUpId(run: Run, id: TaskId): TaskId {
  for (let number = 1; ; number += 1) {
    const candidate = number === 1 ? `${id}-again` : `${id}-again-${number}`;
    if (!run.work.has(candidate)) return candidate;
  }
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
    id: followUpId(run, work.id),
    title: `Rework: ${work.task.title}`,
    content,
    dependencies: [work.id],
    parent: destinationOf(run, work) ?? undefined,
  };
  const waiters = userTasks(run)
    .filter(({ phase, attempts }) => phase === "pending" && attempts.length === 0)
    .filter((other) => other.task.dependencies.includes(work.id))
    .map((other) => ({ ...other.task, dependencies: [...other.task.dependencies, task.id] }));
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

export const editAcceptors: Acceptors<EditIntent> = {
  "add-tasks": (run, { tasks, control }) =>
    ifSound(run, [...run.tasks, ...tasks], tasks, [
      { type: "tasks-added", tasks, control, unplanned: true },
    ]),

  "edit-task": (run, { work, changes }) =>
    withTask(run, work, (found) => edit(run, found, changes)),

  "reopen-task": (run, { work, note }) =>
    withTask(run, work, (found) => reopenTask(run, found, note)),
};
