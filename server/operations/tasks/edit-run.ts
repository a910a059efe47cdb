import { z } from "zod";
import type { Task } from "@/lib/plan/plan";
import { taskFields, taskSchema } from "@/lib/plan/task-schema";
import { refuseFaults } from "@/lib/refusal";
import { AUTOMATIC } from "@/lib/run/attempts/reducers";
import type { Run } from "@/lib/run/state";
import { closedObject } from "@/lib/schema";
import { providerFault } from "@/server/driver/start/preflight";
import { defineOperation } from "@/server/operations/define";
import { requestId, runId } from "@/server/operations/runs/run-input";
import { openRun, type RunHandle } from "@/server/store/open-run";
import { steer } from "./steer-run";

const aboutTask = { run: runId, task: z.string().min(1), requestId };

const { id: _id, done: _done, parent: _parent, ...editable } = taskFields;

export const taskChangesSchema = closedObject(editable)
  .partial()
  .describe("The fields to change. Null removes one.");

/** A task's agent is looked for now, while whoever named it can still be told. */
export async function refuseMissingAgents(
  { repository, log }: RunHandle,
  tasks: readonly Pick<Task, "provider" | "command">[],
): Promise<void> {
  const { settings }: Run = log.read();
  const usual = settings.roles.worker?.provider ?? settings.provider;
  const names = tasks.filter(({ command }) => !command).map(({ provider }) => provider ?? usual);
  refuseFaults(
    await Promise.all([...new Set(names)].map((name) => providerFault(repository, settings, name))),
  );
}

export const addToRun = defineOperation({
  name: "add-to-run",
  description: "Adds tasks to a run that has begun. They may depend on its tasks and each other.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId, tasks: z.array(taskSchema).min(1), requestId }),
  async handler({ run, tasks, requestId }, { cwd }) {
    const handle = await openRun(cwd, run);
    await refuseMissingAgents(handle, tasks);
    return steer(handle, { type: "add-tasks", tasks, control: AUTOMATIC }, requestId);
  },
});

export const editTask = defineOperation({
  name: "edit-task",
  description:
    "Changes a task that is not done. An agent that works to the old text is stopped, and goes on from its edits with the new. A failed or blocked task tries again.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...aboutTask, changes: taskChangesSchema }),
  async handler({ run, task, changes, requestId }, { cwd }) {
    const handle = await openRun(cwd, run);
    if (changes.provider) await refuseMissingAgents(handle, [{ provider: changes.provider }]);
    return steer(handle, { type: "edit-task", work: task, changes }, requestId);
  },
});

export const reopenTask = defineOperation({
  name: "reopen-task",
  description:
    "Has a task that is done worked on again. One that landed goes on as a follow-up task, which its waiting dependants wait for too.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...aboutTask,
    note: z.string().trim().max(100_000).optional().describe("What is still wanted."),
  }),
  handler: async ({ run, task, note, requestId }, { cwd }) =>
    steer(
      await openRun(cwd, run),
      { type: "reopen-task", work: task, note: note || null },
      requestId,
    ),
});

export const editOperations = [addToRun, editTask, reopenTask] as const;
