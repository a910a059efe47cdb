import { unappliedLandings } from "@/lib/run/queries";
import type { Run, Sha } from "@/lib/run/state";
import { filesBetween } from "@/server/git/changes";
import { git, tryGit } from "@/server/git/git";
import { branchRef, checkoutOf, isAncestor, resolveCommit, swapRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";

/** Whether the target has lost commits that the run took from it or gave to it. */
async function wasRewritten(repository: Repository, run: Run, target: Sha): Promise<boolean> {
  if (run.targetSeen === null || run.target === run.branch) return false;
  const isKnown = (await resolveCommit(repository, run.targetSeen)) !== null;
  return !isKnown || !(await isAncestor(repository, run.targetSeen, target));
}

/** Records that the run's branch is at `tip`, which is not where Weft left it. */
export async function observeBranch({ repository, log }: RunHandle, tip: Sha): Promise<void> {
  const run = log.read();
  const isOnTarget = tip === (await resolveCommit(repository, branchRef(run.target)));
  if (isOnTarget && (await wasRewritten(repository, run, tip))) {
    send(log, { type: "observe-new-base", base: tip });
    return;
  }
  const holds = (await git(repository, ["rev-list", tip, `^${run.base}`])).split("\n");
  send(log, { type: "observe-branch", tip, holds });
}

/** Whether someone added commits to the run's branch that the target has not been given. */
function hasForeignCommits(run: Run): boolean {
  let tip = run.applied && run.applied.mode !== "none" ? run.applied.commit : run.base;
  for (const { parent, commit } of unappliedLandings(run)) {
    if (parent !== tip) return true;
    tip = commit;
  }
  return tip !== run.tip;
}

/** A merge would bring the dropped commits back, so the run's work lands again without them. */
async function startOver(handle: RunHandle, target: Sha): Promise<void> {
  const { repository, log } = handle;
  const run = log.read();
  const isShared = run.pullRequest !== null || (await checkoutOf(repository, run.branch)) !== null;
  if (isShared || hasForeignCommits(run)) {
    const message = `${run.target} was rewound or rewritten, and applying would bring the dropped commits back.`;
    const hint = `Run \`git branch -f ${run.branch} ${run.target}\`, and the tasks land again without them; any commits of your own on ${run.branch} are left behind. Or resume with \`--into NEW-BRANCH\`.`;
    send(log, { type: "place-hold", hold: { kind: "apply", message, hint } });
    return;
  }
  const move = { from: run.tip, to: target, why: `weft: follow the rewritten ${run.target}` };
  if (await swapRef(repository, branchRef(run.branch), move)) await observeBranch(handle, target);
}

/** Puts a target that moved on the train. False if the run's branch is already ahead of it. */
export async function takeUpTarget(handle: RunHandle, target: Sha): Promise<boolean> {
  const { repository, log } = handle;
  const run = log.read();
  if (await wasRewritten(repository, run, target)) {
    await startOver(handle, target);
    return true;
  }
  if (await isAncestor(repository, target, run.tip)) return false;
  const base = (await tryGit(repository, ["merge-base", run.tip, target])).stdout.trim();
  if (base === "") {
    const message = `${run.target} shares no history with ${run.branch}.`;
    const hint = "In a shallow clone, run `git fetch --unshallow`; or resume with `--into BRANCH`.";
    send(log, { type: "place-hold", hold: { kind: "apply", message, hint } });
    return true;
  }
  const files = await filesBetween(repository, base, target);
  send(log, { type: "observe-target", edits: { base, head: target, files } });
  return true;
}

export async function takeUpMovedTarget(handle: RunHandle): Promise<void> {
  const target = await resolveCommit(handle.repository, branchRef(handle.log.read().target));
  if (target) await takeUpTarget(handle, target);
}
