import { z } from "zod";
import type { Step } from "@/lib/run/accept";
import { isSettled, workOf } from "@/lib/run/queries";
import type { Work } from "@/lib/run/state";
import type { RunStatus } from "@/lib/view/status";
import type { Context } from "@/server/operations/define";
import { requestId, runId } from "@/server/operations/runs/run-input";
import { noStart, steer } from "@/server/operations/runs/steer";
import { openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import type { RunLog } from "@/server/store/run-log";
import { runLogs } from "@/server/store/store";

export const aboutTask = { run: runId, task: z.string().min(1) };

/**
 * The run that a task's name means, on every edge. A run that is named, or whose worktree the caller
 * is in, settles it. Otherwise it is the open run or the latest, whichever has the task unfinished,
 * and then the newest that has it at all.
 */
export async function runWithTask(
  cwd: string,
  given: { task: string; run?: string },
): Promise<RunHandle> {
  const usual = await openRun(cwd, given.run);
  const logs = runLogs(usual.repository);
  const isSettledByPlace = usual.log !== logs[0] && usual.log.read().work.has(given.task);
  if (given.run !== undefined || isSettledByPlace) return usual;
  const workIn = (log: RunLog): Work | undefined => log.read().work.get(given.task);
  const likely = [...runLogs(usual.repository, "open"), usual.log].filter(workIn);
  const found =
    likely.find((log) => !isSettled(workOf(log.read(), given.task))) ??
    likely.at(-1) ??
    logs.find(workIn);
  return found ? openRun(cwd, found.id) : usual;
}

export const steeringTask = { ...aboutTask, requestId, noStart };

/** Sends the steps to the run that has the task, and gives its status. */
export async function steerTask(
  given: z.output<z.ZodObject<typeof steeringTask>>,
  context: Context,
  stepsFor: (handle: RunHandle) => Step[] | Promise<Step[]>,
): Promise<RunStatus> {
  const handle = await runWithTask(context.cwd, given);
  await steer(handle, context, await stepsFor(handle), given);
  return statusOf(handle);
}
