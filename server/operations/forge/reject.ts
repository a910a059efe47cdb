import { orThrow, Refused } from "@/lib/refusal";
import { accept } from "@/lib/run/accept";
import type { Actor } from "@/lib/run/actors";
import { shortSha } from "@/lib/words";
import { git } from "@/server/git/git";
import { branchRef, checkoutOf, setRef, swapRef } from "@/server/git/refs";
import { stopDriver } from "@/server/operations/runs/stop-run";
import { driverLockFile } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import type { RunHandle } from "@/server/store/open-run";
import { ask } from "@/server/store/send";

/** Git moves first. After a crash in between, the commits land again and can be rejected again. */
async function withdraw({ repository, log }: RunHandle, actor: Actor): Promise<void> {
  const run = log.read();
  const applied = run.applied?.commit ?? run.tip;
  const diffBase = await git(repository, ["merge-base", run.diffBase, applied]);
  const intent = { type: "reject-feedback", diffBase } as const;
  orThrow(accept(run, actor, intent, Date.now()));
  const checkout = await checkoutOf(repository, run.branch);
  if (checkout !== null) {
    const message = `${run.branch} is checked out in ${checkout}, so Weft cannot move it back.`;
    throw new Refused("checked-out", message, "Switch that checkout to another branch.");
  }
  await setRef(repository, `refs/weft/${run.id}/rejected-${shortSha(run.tip)}`, run.tip);
  const move = { from: run.tip, to: applied, why: "weft: reject" };
  if (!(await swapRef(repository, branchRef(run.branch), move))) {
    const message = `${run.branch} has commits that Weft did not make, which would be lost.`;
    throw new Refused("branch-moved", message, "Move them to another branch first.");
  }
  ask(log, actor, [intent]);
}

/** Takes a run back to what it last applied. Only a driver moves its branch, so this stands in. */
export async function rejectFeedback(handle: RunHandle, actor: Actor): Promise<void> {
  await stopDriver(handle, actor);
  await withLock(driverLockFile(handle.repository, handle.log.id), () => withdraw(handle, actor));
}
