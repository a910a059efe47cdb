import { z } from "zod";
import {
  briefChanges,
  newTask,
  newTaskSchema,
  rivalsOf,
  taskNamed,
  taskRow,
  taskRows,
} from "@/lib/open/by-hand";
import { Refused, refuseFaults } from "@/lib/refusal";
import { withChanges } from "@/lib/run/graph/task-edit";
import { claimableWork } from "@/lib/run/obstacles";
import { MANUAL } from "@/lib/run/outside";
import { subtasksOf, userTasks } from "@/lib/run/queries";
import { listed } from "@/lib/words";
import { providerFault } from "@/server/driver/start/preflight";
import { openRepository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import {
  checkDependencies,
  existingOpenRun,
  openRunForWork,
  openRunIfAny,
} from "@/server/operations/runs/open-run";
import { requestId } from "@/server/operations/runs/run-input";
import { sendAll } from "@/server/store/send";

export const createTask = defineOperation({
  name: "create-task",
  description: "Adds a task to the open run. It starts and lands only when someone says so.",
  scope: "repository",
  readOnly: false,
  input: newTaskSchema.extend({
    base: z
      .string()
      .min(1)
      .optional()
      .describe("The branch to work on; by default the current one."),
    strictLocks: z.boolean().default(false).describe("Refuse it if its files overlap another's."),
    requestId,
  }),
  async handler(given, context) {
    const bare = newTask(given);
    const written = withChanges(bare, briefChanges(bare, given));
    const tasks = checkDependencies(await openRepository(context.cwd), [written]);
    const { repository, log } = await openRunForWork(context, given.base);
    const before = log.read();
    if (before.work.has(written.id) && !given.requestId) {
      const hint = "Choose another name, or go on with that one: `weft task list` shows it.";
      throw new Refused("duplicate-task", `There is a task "${written.id}" already.`, hint);
    }
    // An agent that is only not installed may be by the time the task starts.
    const fault =
      written.provider && (await providerFault(repository, before.settings, written.provider));
    refuseFaults([fault && fault.code === "unknown-provider" ? fault : null]);

    const rivals = rivalsOf(before, written).filter((id) => id !== written.id);
    const overlap = `The files of ${written.id} overlap those of ${listed(rivals)}`;
    if (rivals.length > 0 && given.strictLocks) {
      throw new Refused("claimed", `${overlap}.`, "Narrow --files, or leave out --strict-locks.");
    }
    const run = sendAll(log, [{ type: "add-tasks", tasks, control: MANUAL }], given.requestId);
    if (rivals.length > 0) context.progress(`${overlap}, so they take turns.`);
    return { run: run.id, target: run.target, task: taskRow(run, written.id, Date.now()) };
  },
});

export const listTasks = defineOperation({
  name: "list-tasks",
  description: "The open run's tasks: all of them, those that can start now, or one's subtasks.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({
    claimable: z.boolean().default(false),
    parent: z.string().min(1).optional(),
  }),
  async handler({ claimable, parent }, { cwd }) {
    const run = (
      await (parent === undefined ? openRunIfAny(cwd) : existingOpenRun(cwd))
    )?.log.read();
    if (!run) return { run: null, tasks: [] };
    const all = parent === undefined ? userTasks(run) : subtasksOf(run, taskNamed(run, parent));
    const ready = new Set(claimable ? claimableWork(run) : all);
    const ids = all.filter((work) => ready.has(work)).map(({ id }) => id);
    return { run: run.id, tasks: taskRows(run, ids, Date.now()) };
  },
});

export const taskListOperations = [createTask, listTasks] as const;
