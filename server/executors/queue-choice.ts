import { Refused, refuseFaults } from "@/lib/refusal";
import { queueFault } from "@/lib/run/policy";
import type { Run, Sha } from "@/lib/run/state";
import type { Repository } from "@/server/git/repository";
import type { QueueLook } from "./executor";

export function hasQueueUrl(): boolean {
  return Boolean(process.env.WEFT_QUEUE);
}

/** A manager that `--queue URL --web` started can resume that run, but sends no other there. */
export function isQueueTheDefault(): boolean {
  return hasQueueUrl() && !process.env.WEFT_QUEUE_FROM_FLAG;
}

/** Refuses a queue that cannot be reached, and a repository that cannot be sent through one. */
export async function checkQueue(repository: Repository, base: Sha): Promise<QueueLook> {
  if (!hasQueueUrl()) throw noQueueNamed();
  const { lookAtQueue, repositoryFaults } = await import("./remote/start");
  refuseFaults(await repositoryFaults(repository, base));
  return lookAtQueue();
}

export function noQueueNamed(): Refused {
  return new Refused("no-queue", "No queue was named.", "Pass --queue URL, or set WEFT_QUEUE.");
}

export function noQueueUrl(run: string): Refused {
  return new Refused(
    "no-queue",
    `Run ${run} sends its agents and gates to a queue, whose URL Weft does not keep.`,
    `Set WEFT_QUEUE, or run \`weft resume ${run} --queue URL\`. With --no-queue it goes on here instead, without the edits of agents that are still on workers.`,
  );
}

/** Whether a resumed run uses the queue. It stays as it was unless `asked` says otherwise. */
export function resumesOnQueue(
  run: Run,
  asked: boolean | undefined,
  driverAlive: boolean,
): boolean {
  const wasOnQueue = run.fleet !== null;
  const isOnQueue = asked ?? wasOnQueue;
  if (isOnQueue) refuseFaults([queueFault(run)]);
  // Edits that a dead driver left in a worktree here are saved only by a driver that works here.
  const isBusyHere = !wasOnQueue && run.liveAttempts.length > 0;
  // Remote agents outlive their driver, and while the queue can be reached their edits can be had.
  const isBusyThere = wasOnQueue && run.liveAttempts.length > 0 && hasQueueUrl();
  if (isOnQueue !== wasOnQueue && (driverAlive || isBusyHere || isBusyThere)) {
    const first = driverAlive || isBusyThere ? "Run " : "Resume it as it is, then ";
    const hint = `${first}\`weft stop ${run.id}\` first.`;
    throw new Refused("run-busy", `Run ${run.id} cannot move while agents are at work.`, hint);
  }
  if (isOnQueue && !driverAlive && !hasQueueUrl()) throw noQueueUrl(run.id);
  return isOnQueue;
}
