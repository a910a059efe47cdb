import { isWithheld } from "@/lib/run/lockstep/queries";
import { squashes } from "@/lib/run/policy";
import type { Hold, Run, Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import {
  fastForward,
  findOverlap,
  indexComplaint,
  writeUncommitted,
} from "@/server/git/checkout-update";
import { git, tryGit } from "@/server/git/git";
import {
  branchRef,
  checkoutOf,
  currentBranch,
  isAncestor,
  resolveCommit,
  swapRef,
} from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { isBeingRebased, operationIn } from "@/server/git/under-way";
import type { RunHandle } from "@/server/store/open-run";
import { offer, send } from "@/server/store/send";
import { squashFirst } from "./squash";
import { takeUpTarget } from "./target";

type Obstacle = Omit<Hold, "kind">;

/** What is left to do once nothing was found in the way. */
type Move = () => Promise<Obstacle | "moved" | null>;

function refusedByGit(folder: string, complaint: string): Obstacle {
  return { message: `git would not update ${folder}: ${complaint}`, hint: "Fix what it reports." };
}

/** The one place that writes to the user's checkout. It overwrites nothing of theirs. */
async function moveInCheckout(run: Run, folder: string, target: Sha): Promise<Obstacle | Move> {
  const checkout = { cwd: folder };
  const gitDir = await git(checkout, ["rev-parse", "--absolute-git-dir"]);
  const operation = await operationIn({ ...checkout, gitDir });
  if (operation) {
    return { message: `A ${operation} is under way in ${folder}.`, hint: "Finish or abort it." };
  }
  const isUncommitted = run.settings.apply === "uncommitted";
  const ownEarlier =
    isUncommitted && run.applied?.mode === "uncommitted" ? run.applied.commit : null;
  const overlap = await findOverlap(checkout, { from: target, to: run.tip, ownEarlier });
  if (overlap.blocking.length > 0) {
    return {
      message: `Applying would overwrite your uncommitted changes to ${listed(overlap.blocking, 20)}.`,
      hint: "Commit them, and Weft merges the two; or move them aside.",
    };
  }
  return async () => {
    // Comparing takes a while in a big checkout, and the user may have gone on meanwhile.
    if ((await currentBranch(checkout)) !== run.target) {
      return { message: `${folder} is no longer on ${run.target}.`, hint: "Resume to apply." };
    }
    if ((await resolveCommit(checkout, "HEAD")) !== target) return "moved";
    if (isUncommitted) {
      await writeUncommitted(checkout, run.tip, overlap.changes);
      return null;
    }
    const complaint = await fastForward(checkout, run.tip, overlap.identical);
    return complaint === null ? null : refusedByGit(folder, complaint);
  };
}

/** Git lists a submodule, or a checkout with a separate git folder, by that folder and not its own. */
async function checkoutWith(repository: Repository, run: Run): Promise<string | null> {
  const found = await checkoutOf(repository, run.target);
  if (found !== repository.commonDir) return found;
  const { code, stdout } = await tryGit({ cwd: found, isGitFolder: true }, [
    "rev-parse",
    "--show-toplevel",
  ]);
  return code === 0 ? stdout.trimEnd() : run.origin.checkout;
}

/** It only looks. */
async function moveOfTarget(
  { repository }: RunHandle,
  run: Run,
  target: Sha | null,
): Promise<Obstacle | Move> {
  if (isBeingRebased(repository, run.target)) {
    return { message: `${run.target} is being rebased.`, hint: "Finish or abort the rebase." };
  }
  const folder = await checkoutWith(repository, run);
  if (folder !== null && target !== null) return moveInCheckout(run, folder, target);
  if (run.settings.apply === "uncommitted") {
    return {
      message: `The result goes into ${run.target} as uncommitted changes, but that is not checked out.`,
      hint: `Run \`git switch ${run.target}\`.`,
    };
  }
  const move = { from: target, to: run.tip, why: `weft: apply ${run.id}` };
  return async () => ((await swapRef(repository, branchRef(run.target), move)) ? null : "moved");
}

/** What a real apply would learn from git only as it moves the checkout. */
async function obstacleInIndex(repository: Repository, run: Run): Promise<Obstacle | null> {
  const folder = await checkoutWith(repository, run);
  if (folder === null || run.settings.apply === "uncommitted") return null;
  const complaint = await indexComplaint({ cwd: folder });
  return complaint === null ? null : refusedByGit(folder, complaint);
}

/** Whether the result could be applied now. If not, the run takes up its target, or is held. */
export async function rehearseApply(handle: RunHandle): Promise<boolean> {
  const { repository, log } = handle;
  const run = log.read();
  if (run.settings.apply === "none" || run.tip === run.base) return true;
  const target = await resolveCommit(repository, branchRef(run.target));
  if (target !== null && (await isAncestor(repository, run.tip, target))) return true;
  if (target !== null && (await takeUpTarget(handle, target))) return false;
  const move = await moveOfTarget(handle, run, target);
  const obstacle = typeof move === "function" ? await obstacleInIndex(repository, run) : move;
  if (obstacle) send(log, { type: "place-hold", hold: { kind: "apply", ...obstacle } });
  return obstacle === null;
}

/** A project's result is offered to its batch first. False once the batch has cleared it. */
function offerFirst({ log }: RunHandle, run: Run): boolean {
  if (isWithheld(run)) offer(log, { type: "offer-result", commit: run.tip });
  return isWithheld(run);
}

/** Brings the result to the target, or records what stands in the way. */
export async function apply(handle: RunHandle): Promise<void> {
  const { repository, log } = handle;
  const run = log.read();
  // A squash is made on the run's branch, whose commits are then applied like any others.
  const mode = run.settings.apply === "squash" ? "commits" : run.settings.apply;
  if (mode !== "none" && run.tip !== run.base) {
    const target = await resolveCommit(repository, branchRef(run.target));
    const isThere = target !== null && (await isAncestor(repository, run.tip, target));
    if (!isThere && target !== null && (await takeUpTarget(handle, target))) return;
    const maySquash = squashes(run) && (!isThere || run.target === run.branch);
    if (maySquash && (await squashFirst(handle, run, target))) return;
    if (offerFirst(handle, run)) return;
    const move = isThere ? null : await moveOfTarget(handle, run, target);
    const obstacle = typeof move === "function" ? await move() : move;
    if (obstacle === "moved") return;
    if (target === null && !obstacle) {
      const text = `${run.target} was deleted or renamed during the run, and is made again.`;
      send(log, { type: "notice", text, work: null });
    }
    if (obstacle) {
      send(log, { type: "place-hold", hold: { kind: "apply", ...obstacle } });
      return;
    }
  } else if (offerFirst(handle, run)) return;
  send(log, { type: "record-apply", commit: run.tip, mode });
}
