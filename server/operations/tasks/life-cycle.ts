import type { TaskId } from "@/lib/plan/plan";
import { orThrow } from "@/lib/refusal";
import { acceptAll, type Step } from "@/lib/run/accept";
import { emit, findWork } from "@/lib/run/acceptors";
import { type Actor, DRIVER } from "@/lib/run/actors";
import { narrowingForPerson, refusalToBegin } from "@/lib/run/attempts/control";
import { blockerToBegin } from "@/lib/run/blockers";
import { asShown } from "@/lib/run/candidates/progress";
import { after } from "@/lib/run/fold";
import { isByHand } from "@/lib/run/moves";
import { attemptOf, destinationOf, isHeldOutside, nameOf, workOf } from "@/lib/run/queries";
import { type Attempt, type AttemptId, PERSON, type Run } from "@/lib/run/state";
import { ensureDriver } from "@/server/driver/background";
import type { Context } from "@/server/operations/define";
import { withinSeconds } from "@/server/operations/runs/run-input";
import { catchUpWithTarget, steer, until, wake } from "@/server/operations/runs/steer";
import type { RunHandle } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { type Briefing, HeldWorktree, keepLateEdits } from "@/server/workshop/held-worktree";

// The operations on a task that take more than one intent. Every edge's names lead here.

/** The longest that a skip waits for the agents that it stops. */
const STOPPING_SECONDS = 30;

/** The worktree that a subtask starts from and lands in, if someone holds its parent. */
export function parentWorktree(handle: RunHandle, id: TaskId): HeldWorktree | null {
  const run = handle.log.read();
  const parent = run.work.get(destinationOf(run, workOf(run, id)) ?? "");
  return parent?.current && isHeldOutside(run, parent)
    ? new HeldWorktree(handle, parent.current)
    : null;
}

/** Brings in what a task starts from: the user's new commits, and its parent's edits so far. */
export async function catchUp(handle: RunHandle, context: Context, id: TaskId): Promise<void> {
  await catchUpWithTarget(handle, context);
  await parentWorktree(handle, id)?.checkpoint();
}

/** Has Weft's agent work on a task, and waits until it has, or until nothing can move. */
export async function start(handle: RunHandle, context: Context, id: TaskId): Promise<Run> {
  await catchUp(handle, context, id);
  const lands = isByHand(handle.log.read(), workOf(handle.log.read(), id)) ? "manual" : "auto";
  const { run } = await steer(handle, context, [{ type: "start", work: id, lands }]);
  // The caller may be the parent's own agent, which this task waits for.
  if (blockerToBegin(run, workOf(run, id))?.on === "parent") return run;
  context.progress(`${nameOf(workOf(run, id))} has started. It goes on if you stop waiting.`);
  const hasEnded = (now: Run): boolean =>
    !["pending", "running"].includes(asShown(now, workOf(now, id)).phase);
  return until(handle, hasEnded, context.signal);
}

/**
 * The run as it would be once whoever works on the task has stopped, and after these steps. It
 * refuses if nobody could begin on the task then, so that nothing is stopped or changed in vain.
 */
export function foresee(given: Run, actor: Actor, id: TaskId, steps: Step[]): Run {
  const work = orThrow(findWork(given, id));
  const recalls = steps.some((step) => "type" in step && step.type === "recall");
  const run = recalls ? after(given, narrowingForPerson(given, work)) : given;
  const { current } = workOf(run, id);
  const ending = { kind: "interrupted", why: "Taken over." } as const;
  const stop: Step[] =
    current && recalls
      ? [{ type: "finish-attempt", attempt: current, ending, snapshot: null }]
      : [];
  const stopped = after(run, orThrow(acceptAll(run, DRIVER, stop, Date.now())));
  const foreseen = after(stopped, orThrow(acceptAll(stopped, actor, steps, Date.now())));
  orThrow(refusalToBegin(foreseen, workOf(foreseen, id), true) ?? emit());
  return foreseen;
}

/** Stops whoever works on a task, and leaves it pending with their edits. */
export async function recall(handle: RunHandle, context: Context, id: TaskId): Promise<void> {
  const { actor, signal } = context;
  const { run } = ask(handle.log, actor, [{ type: "recall", work: id }]);
  const attempt = run.attempts.get(workOf(run, id).current ?? "");
  if (!attempt) return;
  if (attempt.by === "agent") {
    context.progress("Stopping its agent, and saving the edits.");
    await ensureDriver(handle);
    await until(handle, (now) => workOf(now, id).current !== attempt.id, signal);
    signal.throwIfAborted();
  } else {
    await new HeldWorktree(handle, attempt.id).release(actor, "Taken over.");
  }
  ask(handle.log, actor, [{ type: "recall", work: id }]);
}

/** Starts the attempts that the steps take, each in a worktree of its own: all of them, or none. */
export async function take(
  handle: RunHandle,
  { actor, signal }: Context,
  steps: readonly Step[],
  folderFor?: () => Promise<string | undefined>,
): Promise<(Briefing & { attempt: Attempt })[]> {
  const { run, events } = ask(handle.log, actor, steps);
  const attempts = events.flatMap((event) =>
    event.type === "attempt-started" ? attemptOf(run, event.attempt) : [],
  );
  const making = attempts.map(async (attempt) => {
    const worktree = new HeldWorktree(handle, attempt.id, await folderFor?.());
    return { attempt, ...(await worktree.furnish(signal)) };
  });
  await Promise.allSettled(making);
  return Promise.all(making).catch(async (error: unknown) => {
    // The caller hears only the refusal, so it must hold nothing that it does not know of.
    for (const { id } of attempts)
      await new HeldWorktree(handle, id).release(DRIVER, "Its worktree could not be made.");
    throw error;
  });
}

/** Gives a pending task to the person, and names their worktree. */
export async function takeByHand(
  handle: RunHandle,
  context: Context,
  id: TaskId,
  folderFor?: () => Promise<string | undefined>,
): Promise<string | null> {
  const [taken] = await take(
    handle,
    context,
    [{ type: "take", work: id, holder: PERSON }],
    folderFor,
  );
  return taken?.worktree ?? null;
}

/** What ends a held attempt: a result as an agent would give it, or the reason for giving it up. */
type Parting = { result: object } | { why: string };

/** Submits or releases a held attempt. `first` is recorded with that, or refuses it. */
export async function part(
  handle: RunHandle,
  context: Context,
  attempt: AttemptId,
  parting: Parting & { first?: Step[]; noStart?: boolean },
): Promise<void> {
  const worktree = new HeldWorktree(handle, attempt);
  if ("result" in parting) await worktree.submit(context.actor, parting.result, parting.first);
  else await worktree.release(context.actor, parting.why, parting.first);
  await wake(handle, context, parting);
}

/** Skips a task with those that need it, and names them once their edits are saved. */
export async function skip(
  handle: RunHandle,
  context: Context,
  id: TaskId,
  given: { requestId?: string; noStart?: boolean } = {},
): Promise<TaskId[]> {
  const { events } = await steer(handle, context, [{ type: "skip", work: id }], given);
  const skipped = events.flatMap((event) => (event.type === "work-cancelled" ? event.work : []));
  const hasStopped = (run: Run): boolean =>
    run.liveAttempts.every(
      (attempt) => !skipped.includes(workOf(run, attemptOf(run, attempt).work).task.id),
    );
  await until(handle, hasStopped, withinSeconds(STOPPING_SECONDS, context.signal));
  for (const each of skipped) await keepLateEdits(handle, each);
  return skipped;
}
