import { refusalOf } from "@/lib/refusal";
import { attemptRef, forksAtBase, holdOf, workOf } from "@/lib/run/queries";
import type { Build, Hold, Run, Sha, Work } from "@/lib/run/state";
import { commitMessage } from "@/lib/run/train/commit-message";
import { commitSigned, commitTree, wantsSigning } from "@/server/git/merge";
import { signerOf } from "@/server/git/messages";
import {
  branchRef,
  checkoutOf,
  isAncestor,
  resolveCommit,
  setRef,
  swapRef,
} from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { isBeingRebased } from "@/server/git/under-way";
import type { RunLog } from "@/server/store/run-log";
import { offer, send } from "@/server/store/send";
import { jobFault } from "@/server/workshop/faults";
import type { Workshop } from "@/server/workshop/workshop";
import { holdOnFault } from "./hold-on-fault";
import { unsquashedRef } from "./squash";
import { observeBranch } from "./target";

/** How long a hold for git's own failure stands before the landing is tried again. */
const RETRY_MS = 60_000;

/** Builds the train's commits, moves the run's branch, and keeps the log true to it. */
export class Branch {
  private readonly repository: Repository;
  private signs: boolean | null = null;
  private signer: { setting: boolean | null; name: string | null } | null = null;
  private retryAt = 0;

  constructor(
    private readonly workshop: Workshop,
    private readonly log: RunLog,
  ) {
    this.repository = workshop.repository;
  }

  async build(id: string, onto: Sha): Promise<void> {
    const run = this.log.read();
    try {
      const build = await this.buildOf(run, workOf(run, id), onto);
      offer(this.log, { type: "record-build", work: id, build });
    } catch (error) {
      const { code, message, hint } = refusalOf(error);
      // A key that has locked itself overnight stops the landings, and not the agents.
      if (code === "signing") {
        send(this.log, { type: "place-hold", hold: { kind: "signing", message, hint } });
        return;
      }
      const cause = `Its edits could not be merged: ${jobFault(error)}`;
      const build = { onto, kind: "fault", message: cause } as const;
      offer(this.log, { type: "record-build", work: id, build });
    }
  }

  async land(id: string): Promise<void> {
    if (this.log.read().train.some((car) => car.work === id && car.into !== null)) {
      return this.landInParent(id);
    }
    // A call that failed or was cut short may still have moved the branch.
    if (!(await this.orHold(() => this.landOnBranch(id)))) await this.look();
  }

  /** Brings the log, and any hold on the branch, up to date with git. */
  async look(): Promise<void> {
    await this.orHold(async () => {
      await this.reconcile();
      const isHeld = holdOf(this.log.read(), "branch");
      if (isHeld && Date.now() >= this.retryAt) await this.holdWhileCheckedOut();
    });
  }

  private async orHold(action: () => Promise<void>): Promise<boolean> {
    const succeeded = await holdOnFault(this.log, "branch", action);
    if (!succeeded) this.retryAt = Date.now() + RETRY_MS;
    return succeeded;
  }

  private announce(work: string): Run["announced"] {
    const announcing = offer(this.log, { type: "announce-landing", work });
    return announcing.ok ? announcing.value.announced : null;
  }

  private async landOnBranch(id: string): Promise<void> {
    const landing = !(await this.holdWhileCheckedOut()) && this.announce(id);
    if (!landing) return;
    const move = { from: landing.onto, to: landing.commit, why: `weft: land ${id}` };
    if (await swapRef(this.repository, branchRef(this.log.read().branch), move)) {
      send(this.log, { type: "conclude-landing", landed: true });
    } else {
      await this.reconcile();
    }
  }

  private async landInParent(id: string): Promise<void> {
    const landing = this.announce(id);
    if (!landing) return;
    const run = this.log.read();
    const ref = attemptRef(run, `${workOf(run, id).attempts.at(-1) ?? landing.commit}-landed`);
    const fault = await setRef(this.repository, ref, landing.commit).then(() => null, jobFault);
    send(this.log, { type: "conclude-landing", landed: fault === null });
    if (fault === null) return;
    const build = { onto: landing.onto, kind: "fault", message: fault } as const;
    offer(this.log, { type: "record-build", work: id, build });
  }

  /** Moving a branch under someone's checkout would show there as edits that undo the landing. */
  private async holdWhileCheckedOut(): Promise<boolean> {
    const use = await this.useOf(this.log.read().branch);
    if (use) send(this.log, { type: "place-hold", hold: { kind: "branch", ...use } });
    else if (this.log.read().holds.length > 0)
      send(this.log, { type: "lift-hold", kind: "branch" });
    return use !== null;
  }

  private async useOf(branch: string): Promise<Omit<Hold, "kind"> | null> {
    if (isBeingRebased(this.repository, branch)) {
      const hint = "Finish or abort the rebase, then switch to another branch.";
      return { message: `${branch} is being rebased, so nothing can land on it.`, hint };
    }
    const checkout = await checkoutOf(this.repository, branch);
    if (checkout === null) return null;
    const message = `${branch} is checked out in ${checkout}, so nothing can land on it.`;
    return { message, hint: "Switch that checkout to another branch." };
  }

  /** Git is the truth: records whatever happened to the branch that the log does not know. */
  async reconcile(): Promise<void> {
    const tip = await this.actualTip();
    const { announced } = this.log.read();
    if (announced) {
      const isKnown = (await resolveCommit(this.repository, announced.commit)) !== null;
      const landed = isKnown && (await isAncestor(this.repository, announced.commit, tip));
      send(this.log, { type: "conclude-landing", landed });
    }
    const run = this.log.read();
    if (tip !== run.tip) await observeBranch({ repository: this.repository, log: this.log }, tip);
  }

  /** Builds again the cars whose commits git pruned while no driver ran. */
  async rebuildPruned(): Promise<void> {
    for (const { work, build } of this.log.read().train) {
      if (build?.kind !== "commit" || (await resolveCommit(this.repository, build.commit)))
        continue;
      if (await resolveCommit(this.repository, build.onto)) await this.build(work, build.onto);
    }
  }

  /** A branch that was deleted is made again, where it was if git still has that commit. */
  private async actualTip(): Promise<Sha> {
    const run = this.log.read();
    const ref = branchRef(run.branch);
    const found = await resolveCommit(this.repository, ref);
    if (found) return found;
    const tip = (await resolveCommit(this.repository, run.tip)) ?? run.base;
    await swapRef(this.repository, ref, { from: null, to: tip, why: "weft: start" });
    return tip;
  }

  private async signerFor({ settings: { signOff: setting } }: Run): Promise<string | null> {
    if (this.signer?.setting !== setting) {
      this.signer = { setting, name: await signerOf(this.repository, setting) };
    }
    return this.signer.name;
  }

  private async buildOf(run: Run, work: Work, onto: Sha): Promise<Build> {
    const { saved, subject } = work;
    if (!saved) throw new Error(`${work.id} is on the train with no edits.`);
    const isPlainTarget = work.kind === "merge" && saved.head === subject;
    if (isPlainTarget && saved.base === onto) return { onto, kind: "commit", commit: saved.head };

    const { tree, conflicts } = await this.workshop.merge(saved, onto, forksAtBase(run, work));
    if (conflicts.length > 0) return { onto, kind: "conflict", paths: conflicts };
    const first = work.replaces?.commit === onto ? work.replaces.parent : onto;
    const parents =
      work.squashOnto ?? (work.kind === "merge" && subject ? [first, subject] : [onto]);
    if (work.squashOnto) await setRef(this.repository, unsquashedRef(run, work), onto);
    const message = commitMessage(run, work, await this.signerFor(run));
    // The user may turn signing off to get past a key that stopped working.
    this.signs = this.signs !== false && (await wantsSigning(this.repository));
    const commit = this.signs
      ? await commitSigned(
          this.repository,
          { tree, parents, message },
          run.settings.timeouts.signing,
        )
      : await commitTree(this.repository, tree, parents, message);
    return { onto, kind: "commit", commit };
  }
}
