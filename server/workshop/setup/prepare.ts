import { existsSync, rmSync } from "node:fs";
import path from "node:path";
import type { SetupTime } from "@/lib/run/attempts/setup-time";
import type { Sha } from "@/lib/run/state";
import type { PlannedStep } from "@/lib/setup/plan";
import { appendNotice } from "@/server/process/transcript";
import type { Lock } from "@/server/store/lock";
import type { Slot } from "../slot";
import { type CommandFailure, type Job, runCommands, type Workshop } from "../workshop";
import { InstallUnderWay } from "./install";
import { type Recipe, recipeFor } from "./recipe";
import { readSeal, restoreSealed, writeSeal } from "./seal";

/** Whom a worktree is for. A reader gets an install that is at hand, and waits for no command. */
export type Occupant = "gate" | "agent" | "reader";

const REUSE_NOTICES = {
  reused: "What setup installed here earlier is unchanged, and is used again.",
  copied: "What setup installs is copied from an earlier install of the same dependencies.",
};

/** Makes one slot what a fresh clone of a commit and `setup` would give, with the least work. */
class Preparation {
  private how: SetupTime["how"] = "ran";
  private repeatedMs = 0;
  /** The parts of an earlier install that are in the slot and sound. */
  private sound: string[] | null = null;
  private underWay: InstallUnderWay | null = null;
  private turn: Lock | null = null;

  constructor(
    private readonly workshop: Workshop,
    private readonly job: Job,
    private readonly slot: Slot,
    private readonly commit: Sha,
    private readonly occupant: Occupant,
  ) {}

  async run(): Promise<CommandFailure | null> {
    const { job, slot, occupant } = this;
    const seal = readSeal(slot.sealFile);
    await this.reset(seal?.roots ?? []);
    const start = Date.now();
    const recipe = await recipeFor(job, slot.worktree, this.commit, slot.copied);
    const fits = seal?.key === recipe.key && seal.roots.every(recipe.isFree);
    if (fits && (await restoreSealed(slot.sealFile, seal, slot.folder))) this.sound = seal.roots;
    else if (seal) await this.reset([]);
    if (!this.sound) rmSync(slot.sealFile, { force: true });
    if (recipe.steps.length === 0) return null;

    const isReader = occupant === "reader";
    if (isReader) await this.reuse(recipe);
    const failure = isReader ? null : await this.follow(recipe).finally(() => this.endTurn());
    if (occupant !== "gate") await slot.noteLeftovers(this.commit);
    if (!isReader)
      job.onSetUp({ how: this.how, ms: Date.now() - start, repeatedMs: this.repeatedMs });
    return failure;
  }

  private async reset(keep: string[]): Promise<void> {
    await this.slot.reset(this.commit, keep);
    this.job.surroundings.furnish(this.slot.folder);
    await this.slot.copyIn(
      this.job.run.origin.checkout,
      await this.workshop.copyList(this.job.run),
    );
  }

  private async follow(recipe: Recipe): Promise<CommandFailure | null> {
    const kept = recipe.steps.filter(({ isKept }) => isKept);
    for (const step of recipe.steps) {
      if (step === kept[0]) await this.obtain(recipe);
      const failure = await this.take(step, recipe);
      if (failure) return { ...failure, command: step.written };
      if (step === kept.at(-1)) await this.keep(recipe);
    }
    return null;
  }

  /** Finds the install, waiting for another job that is making it, or else sets out to make it. */
  private async obtain(recipe: Recipe): Promise<void> {
    if (recipe.key === null || (await this.reuse(recipe))) return;
    this.turn = await this.workshop.installs.turnFor(recipe.key, this.job.signal);
    if (await this.reuse(recipe)) return this.endTurn();
    this.how = "installed";
    this.underWay = new InstallUnderWay(this.slot, this.commit, recipe);
  }

  private async reuse({ key, isFree }: Recipe): Promise<boolean> {
    const { slot, job } = this;
    if (key === null) return false;
    // An earlier step may have removed it, to start clean.
    if (this.sound?.every((root) => existsSync(path.join(slot.folder, root)))) {
      this.how = "reused";
    } else {
      rmSync(slot.sealFile, { force: true });
      const roots = await this.workshop.installs.copyOut(key, slot.folder, isFree, job.signal);
      if (!roots) return false;
      await writeSeal(slot.sealFile, slot.folder, { key, roots });
      this.how = "copied";
    }
    appendNotice(job.logFolder, REUSE_NOTICES[this.how]);
    return true;
  }

  private async take(step: PlannedStep, { keepsAll }: Recipe): Promise<CommandFailure | null> {
    const run = (commands: string[]): Promise<CommandFailure | null> =>
      runCommands(this.job, commands, this.slot.worktree);
    if (step.isKept && this.underWay) {
      await this.underWay.beforeStep();
      const failure = await run([step.command]);
      if (!failure) await this.underWay.afterStep(step);
      return failure;
    }
    if (keepsAll) return null;
    const start = Date.now();
    const failure = await run(step.install?.again ?? [step.command]);
    this.repeatedMs += Date.now() - start;
    return failure;
  }

  private async keep({ key, days }: Recipe): Promise<void> {
    const { slot, underWay } = this;
    if (key === null || !underWay) return;
    const { roots, liesInWorktree } = underWay;
    if (roots) await writeSeal(slot.sealFile, slot.folder, { key, roots });
    const install = { key, days, roots: liesInWorktree ? roots : null };
    await this.workshop.installs.keep(install, slot.folder, this.job.signal);
    this.endTurn();
  }

  private endTurn(): void {
    this.turn?.release();
    this.turn = null;
  }
}

/** Makes a slot what a fresh clone of `commit` and `setup` would give, whoever had it before. */
export function prepare(
  workshop: Workshop,
  job: Job,
  slot: Slot,
  commit: Sha,
  occupant: Occupant,
): Promise<CommandFailure | null> {
  return new Preparation(workshop, job, slot, commit, occupant).run();
}

/**
 * Sets up a slot that has been moved to `commit` with someone at work in it. Nothing is reset, and
 * since they may have changed any file, what is installed here is kept for no other slot.
 */
export async function prepareInPlace(
  job: Job,
  slot: Slot,
  commit: Sha,
): Promise<CommandFailure | null> {
  const { key, steps, keepsAll } = await recipeFor(job, slot.worktree, commit, slot.copied);
  const isInstalled = readSeal(slot.sealFile)?.key === key;
  if (isInstalled && keepsAll) return null;
  if (!isInstalled) rmSync(slot.sealFile, { force: true });
  const commands = steps.flatMap(({ command, install }) =>
    isInstalled && install ? install.again : command,
  );
  const failure = await runCommands(job, commands, slot.worktree);
  if (!failure && key !== null) await writeSeal(slot.sealFile, slot.folder, { key, roots: [] });
  return failure;
}
