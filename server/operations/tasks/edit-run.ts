import { z } from "zod";
import type { Task } from "@/lib/plan/plan";
import { taskFields, taskSchema } from "@/lib/plan/task-schema";
import { refuseFaults } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { USERS_AND_AGENTS } from "@/lib/run/actors";
import { AUTOMATIC, type Run } from "@/lib/run/state";
import { closedObject } from "@/lib/schema";
import { providerFault } from "@/server/driver/start/preflight";
import { defineOperation } from "@/server/operations/define";
import { requestId, runId } from "@/server/operations/runs/run-input";
import { noStart, steer } from "@/server/operations/runs/steer";
import { openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import { steeringTask, steerTask } from "./find";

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
  cli: "add",
  callers: USERS_AND_AGENTS,
  description: "Adds tasks to a run that has begun. They may depend on its tasks and each other.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId, tasks: z.array(taskSchema).min(1), requestId, noStart }),
  async handler({ run, tasks, ...given }, context) {
    const handle = await openRun(context.cwd, run);
    await refuseMissingAgents(handle, tasks);
    // What one of the run's agents adds is part of its own task, and lands only with that.
    const { actor } = context;
    const parent = (actor.kind === "agent" && actor.task) || undefined;
    const added = tasks.map((task) => ({ ...task, parent: task.parent ?? parent }));
    await steer(handle, context, [{ type: "add-tasks", tasks: added, control: AUTOMATIC }], given);
    return statusOf(handle);
  },
});

export const editTask = defineOperation({
  name: "edit-task",
  cli: "edit",
  description:
    "Changes a task that is not done. An agent that works to the old text is stopped, and goes on from its edits with the new. A failed or blocked task tries again.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...steeringTask,
    changes: taskChangesSchema.default({}),
    join: z
      .string()
      .min(1)
      .optional()
      .describe("Another unfinished task. The two land as one commit, with the edits of both."),
  }),
  handler: ({ changes, join: other, ...given }, context) =>
    steerTask(given, context, async (handle) => {
      if (changes.provider) await refuseMissingAgents(handle, [{ provider: changes.provider }]);
      const work = given.task;
      const joining: Step[] = other === undefined ? [] : [{ type: "join-tasks", work, other }];
      return [{ type: "edit-task", work, changes }, ...joining];
    }),
});

export const reopenTask = defineOperation({
  name: "reopen-task",
  cli: "reopen",
  description:
    "Has a task that is done worked on again. One that landed goes on as a follow-up task, which its waiting dependants wait for too.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...steeringTask,
    note: z.string().trim().max(100_000).optional().describe("What is still wanted."),
  }),
  handler: ({ note, ...given }, context) =>
    steerTask(given, context, () => [
      { type: "reopen-task", work: given.task, note: note || null },
    ]),
});

export const editOperations = [addToRun, editTask, reopenTask] as const;
