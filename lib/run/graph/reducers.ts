import type { Task, TaskId } from "@/lib/plan/plan";
import { newWork } from "@/lib/run/attempts/reducers";
import { standInsOf } from "@/lib/run/candidates/queries";
import type { Draft, Reducers } from "@/lib/run/draft";
import type { GraphEvent } from "@/lib/run/events";
import { workOf, workWhere } from "@/lib/run/queries";
import type { Message } from "@/lib/run/state";

function rename(draft: Draft, id: TaskId, to: TaskId): void {
  const { run } = draft;
  const renamed = (each: TaskId): TaskId => (each === id ? to : each);
  const old = workOf(run, id);
  draft.renameWork(id, to);
  const isAbout = (task: Task): boolean =>
    [task.id, task.parent, ...task.dependencies].includes(id);
  const withName = (task: Task): Task => ({
    ...task,
    id: renamed(task.id),
    dependencies: task.dependencies.map(renamed),
    ...(task.parent === id && { parent: to }),
  });
  run.tasks = run.tasks.map((task) => (isAbout(task) ? withName(task) : task));
  for (const work of workWhere(run, ({ task }) => isAbout(task))) {
    draft.work(work.id, { task: withName(work.task) });
  }
  for (const attempt of old.attempts) draft.attempt(attempt, { work: to });
  for (const gate of run.gates.values()) if (gate.work === id) draft.gate(gate.id, { work: to });
  const isForIt = (message: Message): boolean => "work" in message.to && message.to.work === id;
  if (run.messages.some(isForIt)) {
    run.messages = run.messages.map((each) =>
      isForIt(each) ? { ...each, to: { work: to } } : each,
    );
  }
  run.landings = run.landings.map((landing) => ({ ...landing, work: renamed(landing.work) }));
}

export const graphReducers: Reducers<GraphEvent> = {
  "tasks-added"(draft, { tasks, control, unplanned }) {
    for (const task of tasks) {
      const planned = unplanned ? null : task;
      draft.put("work", task.id, { ...newWork("task", task, control), planned });
    }
    draft.run.tasks = [...draft.run.tasks, ...tasks];
    draft.run.revision += 1;
  },
  "task-edited"(draft, { task }) {
    const { run } = draft;
    const work = workOf(run, task.id);
    for (const { id, task: old, agent } of [work, ...standInsOf(run, work)]) {
      const keepsAgent = old.provider === task.provider && old.model === task.model;
      draft.work(id, { task, agent: keepsAgent ? agent : null });
    }
    run.tasks = run.tasks.map((each) => (each.id === task.id ? task : each));
    run.train = run.train.map((car) => (car.work === task.id ? { ...car, gate: null } : car));
    run.revision += 1;
  },
  "task-reread"(draft, { work, planned }) {
    draft.work(work, { planned });
    const others = draft.run.removed.filter((id) => id !== work);
    draft.run.removed = planned ? others : [...others, work];
  },
  "task-renamed": (draft, { work, to }) => rename(draft, work, to),
  "task-joined"(draft, { work }) {
    draft.work(work, { joined: true });
  },
  "edits-brought"(draft, { work, edits, message, summary, decisions }) {
    const proposal = message === "" ? null : { text: message, attempt: null };
    const brought = { message, decisions };
    draft.work(work, { phase: "ready", saved: edits, summary, proposal, brought });
  },
};
