import { z } from "zod";
import {
  briefChanges,
  newTask,
  newTaskSchema,
  rivalsOf,
  taskNamed,
  taskRow,
} from "@/lib/compat/ruah";
import { Refused, refuseFaults } from "@/lib/refusal";
import { USERS_AND_AGENTS } from "@/lib/run/actors";
import { blockerOf } from "@/lib/run/blockers";
import { isNameFree } from "@/lib/run/graph/accept";
import { withChanges } from "@/lib/run/graph/task-edit";
import { subtasksOf, userTasks } from "@/lib/run/queries";
import { MANUAL } from "@/lib/run/state";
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
import { ask } from "@/server/store/send";

export const createTask = defineOperation({
  name: "create-task",
  cli: "task create",
  callers: USERS_AND_AGENTS,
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
    const namesake = before.work.get(written.id);
    if (namesake && !isNameFree(before, namesake) && !given.requestId) {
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
    const { run } = ask(
      log,
      context.actor,
      [{ type: "add-tasks", tasks, control: MANUAL }],
      given.requestId,
    );
    if (rivals.length > 0) context.progress(`${overlap}, so they take turns.`);
    return { run: run.id, target: run.target, task: taskRow(run, written.id, Date.now()) };
  },
});

export const listTasks = defineOperation({
  name: "list-tasks",
  cli: "task list",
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
    const now = Date.now();
    const shown = all.filter((work) => !claimable || blockerOf(run, work, now)?.on === "start");
    return { run: run.id, tasks: shown.map(({ id }) => taskRow(run, id, now)) };
  },
});

export const taskListOperations = [createTask, listTasks] as const;
