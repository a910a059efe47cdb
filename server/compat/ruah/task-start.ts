import { z } from "zod";
import {
  briefChanges,
  briefFields,
  hasPrompt,
  type TaskRow,
  taskNamed,
  taskRow,
} from "@/lib/compat/ruah";
import { Refused, refuseFaults } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { USERS_AND_AGENTS } from "@/lib/run/actors";
import { preferredAgent } from "@/lib/run/attempts/agent-choice";
import { blockerToBegin } from "@/lib/run/blockers";
import { landingObstacle } from "@/lib/run/delivery/target";
import { workOf } from "@/lib/run/queries";
import { standing } from "@/lib/run/standing";
import { PERSON, type Run, type Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { providerFault } from "@/server/driver/start/preflight";
import { type Context, defineOperation } from "@/server/operations/define";
import { existingOpenRun, refresh } from "@/server/operations/runs/open-run";
import { catchUp, foresee, recall, start, takeByHand } from "@/server/operations/tasks/life-cycle";
import { observe, type RunHandle } from "@/server/store/open-run";
import { ask } from "@/server/store/send";

export const taskName = z.string().min(1).describe("The task's id.");

const startFields = {
  name: taskName,
  exec: z.boolean().default(true).describe("false gives a worktree to work in, and runs no agent."),
  dryRun: z.boolean().default(false).describe("Only say what would be started."),
};

type Start = z.output<z.ZodObject<typeof startFields>>;

export interface Started {
  task: TaskRow;
  /** Where to work, when no agent was run. */
  worktree: string | null;
  /** The agent or the command that was, or would be, run. */
  runs: string | null;
  dryRun: boolean;
}

function whatRuns(run: Run, work: Work, exec: boolean): string | null {
  if (!exec || (!hasPrompt(work.task) && work.conflicts.length === 0)) return null;
  const isCommand = work.conflicts.length === 0 && work.task.command !== undefined;
  return isCommand
    ? (work.task.command ?? null)
    : (preferredAgent(run, work).provider ?? "an agent");
}

async function runAgent(handle: RunHandle, id: string, context: Context): Promise<void> {
  const run = await start(handle, context, id);
  const work = workOf(run, id);
  const { state, message, next } = taskRow(run, id, Date.now());
  if (state === "failed") {
    throw new Refused("task-failed", `Task ${id} failed. ${message}`, `Run \`${next}\`.`);
  }
  const isAtWork = state === "pending" || state === "running";
  if (!isAtWork || context.signal.aborted || blockerToBegin(run, work)?.on === "parent") return;
  const stands = standing(run, observe(handle).observed);
  const why = landingObstacle(run) ?? stands.message;
  throw new Refused(
    "not-finished",
    `Task ${id} has not finished. ${why}`,
    `Run \`${stands.next}\`.`,
  );
}

/** Takes the steps that make the task pending, then starts it. A refusal comes before any of them. */
async function begin(
  handle: RunHandle,
  { name, exec, dryRun }: Start,
  steps: Step[],
  context: Context,
): Promise<Started> {
  const before = handle.log.read();
  const foreseen = foresee(before, context.actor, name, steps);
  const work = workOf(foreseen, name);
  const runs = whatRuns(foreseen, work, exec);
  if (runs !== null && runs !== work.task.command) {
    const { provider } = preferredAgent(foreseen, work);
    refuseFaults([await providerFault(handle.repository, foreseen.settings, provider)]);
  }
  if (dryRun) return { task: taskRow(before, name, Date.now()), worktree: null, runs, dryRun };

  if (workOf(before, name).current) await recall(handle, context, name);
  ask(handle.log, context.actor, steps);
  let worktree: string | null = null;
  if (runs === null) {
    await catchUp(handle, context, name);
    worktree = await takeByHand(handle, context, name);
  } else {
    await runAgent(handle, name, context);
  }
  return { task: taskRow(handle.log.read(), name, Date.now()), worktree, runs, dryRun };
}

async function openFor({ name, dryRun }: Start, context: Context): Promise<[RunHandle, Work]> {
  const handle = await existingOpenRun(context.cwd);
  if (!dryRun) await refresh(handle, context);
  return [handle, taskNamed(handle.log.read(), name)];
}

export const startTask = defineOperation({
  name: "start-task",
  cli: "task start",
  callers: USERS_AND_AGENTS,
  description:
    "Runs a task's agent or command and waits for it; or claims the task, and gives a worktree to work in.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...startFields,
    force: z.boolean().default(false).describe("Drop the dependencies that have not landed."),
  }),
  async handler(given, context): Promise<Started> {
    const [handle, work] = await openFor(given, context);
    const run = handle.log.read();
    const task = taskRow(run, work.id, Date.now());
    if (task.holder === PERSON && task.worktree && whatRuns(run, work, given.exec) === null) {
      return { task, worktree: task.worktree, runs: null, dryRun: given.dryRun };
    }
    const blocker = given.force ? blockerToBegin(run, work) : null;
    if (blocker?.on !== "dependencies") return begin(handle, given, [], context);
    const dependencies = work.task.dependencies.filter((id) => workOf(run, id).phase === "done");
    const note = `was started by force, and no longer depends on ${listed(blocker.ids)}`;
    const steps: Step[] = [{ type: "edit-task", work: work.id, changes: { dependencies }, note }];
    return begin(handle, given, steps, context);
  },
});

export const restartTask = defineOperation({
  name: "restart-task",
  cli: "task retry",
  description: "Starts a failed, blocked or cancelled task again, from its edits so far.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(startFields),
  async handler(given, context) {
    const [handle, work] = await openFor(given, context);
    const retry: Step[] =
      work.phase === "pending" ? [] : [{ type: "retry", work: work.id, agent: null }];
    return begin(handle, given, [...retry, { type: "recall", work: work.id }], context);
  },
});

export const takeOverTask = defineOperation({
  name: "take-over-task",
  cli: "task takeover",
  description:
    "Stops whoever works on a task, and goes on from their edits: by hand, or with another executor or prompt.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...startFields, ...briefFields }),
  async handler(given, context) {
    const [handle, work] = await openFor(given, context);
    const { id } = work;
    const steps: Step[] = [
      ...(work.phase === "cancelled" ? [{ type: "retry", work: id, agent: null } as const] : []),
      { type: "recall", work: id },
      { type: "edit-task", work: id, changes: briefChanges(work.task, given) },
    ];
    return begin(handle, given, steps, context);
  },
});

export const taskStartOperations = [startTask, restartTask, takeOverTask] as const;
