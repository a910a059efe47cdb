import { isStuck, pendingMerge } from "@/lib/run/queries";
import { schedule } from "@/lib/run/schedule";
import type { Run, Sha } from "@/lib/run/state";
import { branchRef, resolveCommit } from "@/server/git/refs";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { takeUpTarget } from "./target";

/** Whether an open run's next step must begin from the target as it is now. */
export function dependsOnTarget(run: Run): boolean {
  if (!run.policy.followsTarget) return false;
  const merge = pendingMerge(run);
  if (merge) return isStuck(merge);
  const { events } = schedule(run, Date.now());
  return events.some(({ type }) =>
    ["attempt-started", "car-boarded", "round-opened"].includes(type),
  );
}

function targetCommit({ repository, log }: RunHandle): Promise<Sha | null> {
  return resolveCommit(repository, branchRef(log.read().target));
}

/** A merge that waits for a word no longer does once the user allows a red base. */
function isWorthAnotherLook(run: Run, target: Sha): boolean {
  const merge = pendingMerge(run);
  if (!merge) return target !== run.targetSeen;
  const isPlain = merge.saved?.head === merge.subject && merge.attempts.length === 0;
  const isAllowed = run.settings.allowRedBase && isPlain;
  return isStuck(merge) && (merge.subject !== target || isAllowed);
}

export async function isTargetNew(handle: RunHandle): Promise<boolean> {
  const target = await targetCommit(handle);
  return target !== null && isWorthAnotherLook(handle.log.read(), target);
}

/** Puts an open run's target on the train if it has moved, so that nobody builds on old code. */
export async function followTarget(handle: RunHandle): Promise<void> {
  const { log } = handle;
  const target = await targetCommit(handle);
  if (target === null || !isWorthAnotherLook(log.read(), target)) return;
  send(log, { type: "drop-merge" });
  await takeUpTarget(handle, target);

  // With nothing of the run's to merge, the user's commit is simply the new base.
  const run = log.read();
  const merge = pendingMerge(run);
  if (run.settings.allowRedBase && merge?.saved?.base === run.tip && merge.attempts.length === 0) {
    send(log, { type: "waive-gate", work: merge.id });
  }
}
