import type { Run } from "@/lib/run/state";

export function isJointRound({ origin }: Pick<Run, "origin">): boolean {
  return origin.project?.own === null;
}

function isInLockstep({ origin, lockstep }: Run): boolean {
  return origin.project !== undefined && lockstep.companions === null;
}

/** Its result may not reach its target yet. */
export function isWithheld(run: Run): boolean {
  const { cleared, clearance } = run.lockstep;
  return isInLockstep(run) && (cleared !== run.tip || clearance === null);
}

export function isOnOffer(run: Run): boolean {
  return isWithheld(run) && run.lockstep.offered === run.tip;
}

/** The joint round's newest commit has yet to be matched with what passed in each repository. */
export function awaitsLayout(run: Run): boolean {
  return isJointRound(run) && isInLockstep(run) && run.lockstep.layout?.commit !== run.tip;
}
