import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import type { Step } from "@/lib/run/accept";
import { liveJobs } from "@/lib/run/fleet/fleet";
import { isStuck, pendingMerge } from "@/lib/run/queries";
import { standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { ensureDriver, wakeBatchOf } from "@/server/driver/background";
import { isTargetNew } from "@/server/driver/landing/follow-target";
import type { Context } from "@/server/operations/define";
import { faultOfOthers } from "@/server/plan/history";
import { observe, type RunHandle } from "@/server/store/open-run";
import { ask, type Sent, send } from "@/server/store/send";

const POLL_MS = 100;

export const noStart = z
  .boolean()
  .optional()
  .describe("Only record it: a run that is not moving stays so until it is resumed.");

/** Starts a driver if the run can move, or if what held it may be gone. */
export async function wake(
  handle: RunHandle,
  { progress }: Pick<Context, "progress">,
  given: { noStart?: boolean; isOnlyLooking?: boolean } = {},
): Promise<void> {
  const { log } = handle;
  const merge = log.read().policy.followsTarget && pendingMerge(log.read());
  if (merge && isStuck(merge) && (await isTargetNew(handle))) send(log, { type: "check-target" });
  const { run, observed } = observe(handle);
  const { state, move } = standing(run, observed);
  const isRestart = state === "interrupted" && !given.noStart;
  const twice = isRestart && (await faultOfOthers(handle.repository, run, { ...run, tasks: null }));
  if (twice)
    progress(`The change is recorded, and the run stays stopped. ${twice.message} ${twice.hint}`);
  if (given.noStart || twice) {
    if (state === "interrupted") send(log, { type: "stop" });
    return;
  }
  // It is ready without a driver, as after a skip, so none would tell its project.
  if (move?.to === "see-batch" && !given.isOnlyLooking) return wakeBatchOf(handle);
  // Trying an agent is not free, so a login is taken for done only when someone asks for more.
  const isHeld = run.holds.some(({ kind }) => kind !== "login" || !given.isOnlyLooking);
  if (state !== "running" && state !== "interrupted" && !isHeld) return;
  if (run.stopRequested || (!observed.driverAlive && liveJobs(run).length > 0)) {
    const flag = given.noStart === false ? " With --no-start it would stay stopped." : "";
    progress(`Run ${run.id} was stopped, and starts again now.${flag}`);
  }
  await ensureDriver(handle);
}

/** Records all of the caller's steps or none, and sees that the run moves. */
export async function steer(
  handle: RunHandle,
  context: Context,
  steps: readonly Step[],
  given: { requestId?: string; noStart?: boolean } = {},
): Promise<Sent> {
  const sent = ask(handle.log, context.actor, steps, given.requestId);
  await wake(handle, context, given);
  return sent;
}

/** Waits until `isOver`, or until no driver is left to change anything. */
export async function until(
  handle: RunHandle,
  isOver: (run: Run) => boolean,
  signal: AbortSignal,
): Promise<Run> {
  let wasResting = false;
  while (true) {
    const { run, observed } = observe(handle);
    if (isOver(run) || signal.aborted || (wasResting && !observed.driverAlive)) return run;
    // A driver that finds more to do as it leaves lets go of its lock for a moment.
    wasResting = !observed.driverAlive;
    await delay(POLL_MS);
  }
}

/** Brings in what the user has committed, so that an attempt starts from it. */
export async function catchUpWithTarget(handle: RunHandle, context: Context): Promise<void> {
  if (!handle.log.read().policy.followsTarget) return;
  if (await isTargetNew(handle)) send(handle.log, { type: "check-target" });
  const isOver = (run: Run): boolean => {
    const merge = pendingMerge(run);
    return !run.targetUnchecked && (merge === null || isStuck(merge));
  };
  if (isOver(handle.log.read())) return;
  context.progress(`Taking in the new commits of ${handle.log.read().target}.`);
  await ensureDriver(handle);
  await until(handle, isOver, context.signal);
}
