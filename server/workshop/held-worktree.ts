import { mkdirSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { TaskId } from "@/lib/plan/plan";
import { Refused, refusalOf } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { type Actor, DRIVER } from "@/lib/run/actors";
import { explain } from "@/lib/run/attempts/failure";
import { checkResult, type Reading } from "@/lib/run/attempts/result-block";
import type { Found } from "@/lib/run/attempts/results";
import {
  attemptOf,
  attemptRef,
  attemptsOf,
  isSettled,
  lastAttemptOf,
  nameOf,
  workOf,
} from "@/lib/run/queries";
import type { Attempt, AttemptId, Edits, Run, Sha } from "@/lib/run/state";
import { namesIn } from "@/server/files/folders";
import { filesBetween } from "@/server/git/changes";
import { type Merged, mergeEdits } from "@/server/git/merge";
import { setRef } from "@/server/git/refs";
import { logFolder, worktreesFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import type { RunHandle } from "@/server/store/open-run";
import { ask, send } from "@/server/store/send";
import { furnish, salvageAttempt, startingPoint } from "./attempt-worktree";
import { clearDesk, layOutDesk } from "./desk";
import { readHeld, rescueHeld } from "./held-edits";
import { Slot } from "./slot";
import { cancellable, Workshop } from "./workshop";

const CLAIM_FOLDER = /^claim-(a\d+)$/;

/** Where a person or a client works, and what they are to do there. */
export interface Briefing {
  worktree: string;
  instructions: string;
}

/**
 * The worktree of an attempt that a person or a client holds. Any process may act on it, one at a
 * time. It stays until its task has landed or is cancelled.
 */
export class HeldWorktree {
  constructor(
    private readonly handle: RunHandle,
    readonly id: AttemptId,
    /** A free slot to make its worktree in, for the sake of the agent's session there. */
    private readonly slot?: string,
  ) {}

  private get run(): Run {
    return this.handle.log.read();
  }

  private get attempt(): Attempt {
    return attemptOf(this.run, this.id);
  }

  /** Makes its worktree and runs setup there. An attempt that cannot have one is ended. */
  async furnish(signal: AbortSignal): Promise<Briefing> {
    try {
      return await this.alone(() => this.makeWorktree(signal));
    } catch (error) {
      await this.release(DRIVER, "Its worktree could not be made.");
      throw error;
    }
  }

  /** Saves the edits so far, and brings in the subtasks that have landed. */
  checkpoint(actor: Actor = DRIVER): Promise<void> {
    return this.alone(() =>
      this.report(actor, (found) => [{ type: "checkpoint", attempt: this.id, ...found }]),
    );
  }

  /**
   * `result` is what an agent would put in its result block. `first` is recorded with it, or
   * refuses it.
   */
  submit(actor: Actor, result: object, first: Step[] = []): Promise<void> {
    return this.end(actor, first, { type: "submit", reading: checkResult(result) });
  }

  release(actor: Actor, why: string, first: Step[] = []): Promise<void> {
    return this.end(actor, first, { type: "release", why });
  }

  /** Removes its worktree. What was written there after the attempt ended goes on a ref first. */
  clearAway(): Promise<void> {
    return this.alone(async () => {
      const { run, attempt } = this;
      const { repository, log } = this.handle;
      const slot = Slot.reopen(repository, this.folder);
      if (!slot) await salvageAttempt(this.handle, this.id);
      const remark = slot && (await rescueHeld(this.handle.repository, slot, run, attempt));
      const name = nameOf(workOf(run, attempt.work));
      if (remark) send(log, { type: "notice", text: `${name}: ${remark}`, work: null });
      await Slot.remove(repository, this.folder);
    });
  }

  private get folder(): string {
    const own = path.join(worktreesFolder(this.handle.repository, this.run.id), `claim-${this.id}`);
    return this.attempt.placement?.worktree ?? this.slot ?? own;
  }

  private alone<Value>(action: () => Promise<Value>): Promise<Value> {
    const folder = logFolder(this.handle.repository, this.handle.log.id, this.id);
    return withLock(path.join(folder, "claim.lock"), action);
  }

  private async makeWorktree(signal: AbortSignal): Promise<Briefing> {
    const { repository, log } = this.handle;
    const { run, attempt, folder } = this;
    const workshop = new Workshop(repository, run.id);
    const job = await workshop.openJob(run, this.id, attempt.work, signal, (setup) =>
      send(log, { type: "report-setup", job: this.id, setup }),
    );
    // The workshop would merge in one of the driver's slots.
    const merge = (edits: Edits, onto: Sha): Promise<Merged> => mergeEdits(repository, edits, onto);
    const point = await startingPoint({ repository, merge }, run, attempt);
    mkdirSync(path.dirname(folder), { recursive: true });
    const slot = Slot.open(folder) ?? (await Slot.create(repository, folder, point.head));
    const failed = await cancellable(job, () => furnish(workshop, job, slot, point)).finally(() =>
      job.sandbox.close(),
    );
    await slot.handOver();
    signal.throwIfAborted();
    if (failed) {
      const failure = { reason: "setup-failed", ...failed } as const;
      send(log, {
        type: "finish-attempt",
        attempt: this.id,
        ending: { kind: "failed", failure },
        snapshot: null,
      });
      throw new Refused("setup-failed", explain(failure), "Fix it, or `setup` in weft.json.");
    }
    const placement = { ...point, worktree: folder };
    const placed = send(log, { type: "place-attempt", attempt: this.id, placement });
    const { prompt } = await layOutDesk(repository, placed, this.attempt, job.port);
    return { worktree: folder, instructions: prompt };
  }

  private end(
    actor: Actor,
    first: Step[],
    how: { type: "submit"; reading: Reading } | { type: "release"; why: string },
  ): Promise<void> {
    return this.alone(async () => {
      const steps = (found: Found): Step[] => [...first, { ...how, attempt: this.id, ...found }];
      // Reading the worktree would overwrite the ref of an attempt that is over.
      const isOver = this.attempt.outcome !== null;
      if (isOver)
        return void ask(this.handle.log, actor, steps({ snapshot: null, includes: null }));
      await this.report(actor, steps);
      await clearDesk(this.handle.repository, this.run.id, this.id);
    });
  }

  private async report(actor: Actor, stepsFor: (found: Found) => Step[]): Promise<void> {
    let received: Sha | null = null;
    while (true) {
      const found = await this.look(received);
      received = found.includes;
      try {
        return void ask(this.handle.log, actor, stepsFor(found));
      } catch (error) {
        if (refusalOf(error).code !== "overtaken") throw error;
      }
      await delay(50);
    }
  }

  /** `received` is the work's saved commit as of the last look, if that went unrecorded. */
  private async look(received: Sha | null): Promise<Found> {
    const { run, attempt } = this;
    const includes = workOf(run, attempt.work).saved?.head ?? null;
    return { snapshot: await readHeld(this.handle.repository, run, attempt, received), includes };
  }
}

/** A cancelled task's retry goes on from all that its worktree holds, handed in or not. */
export async function keepLateEdits(handle: RunHandle, id: TaskId): Promise<void> {
  const { repository, log } = handle;
  const work = workOf(log.read(), id);
  const last = lastAttemptOf(log.read(), work);
  if (work.phase !== "cancelled" || !last?.holder || !last.outcome) return;
  await new HeldWorktree(handle, last.id).checkpoint().catch((error: unknown) => {
    // It has just been taken up again.
    if (refusalOf(error).code !== "stale") throw error;
  });
  // Late edits may be a tidying up, so what was handed in stays within reach.
  const [before, after] = [last.edits, attemptOf(log.read(), last.id).edits];
  if (before && after && (await filesBetween(repository, before.head, after.head)).length > 0) {
    await setRef(repository, attemptRef(log, `${last.id}-handed-in`), before.head);
  }
}

/** Removes the held worktrees whose tasks have landed or were cancelled. */
export async function sweepHeldWorktrees(handle: RunHandle): Promise<void> {
  const run = handle.log.read();
  const pool = worktreesFolder(handle.repository, run.id);
  const claims = [...run.attempts.values()].filter(({ holder }) => holder !== null);
  for (const name of namesIn(pool)) {
    const first =
      run.attempts.get(CLAIM_FOLDER.exec(name)?.[1] ?? "") ??
      claims.find(({ placement }) => placement?.worktree === path.join(pool, name));
    if (!first) continue;
    const work = workOf(handle.log.read(), first.work);
    const attempts = attemptsOf(handle.log.read(), work);
    if (!isSettled(work) || attempts.some(({ outcome }) => outcome === null)) continue;
    const last = attempts.findLast(
      ({ placement }) => placement?.worktree === path.join(pool, name),
    );
    await keepLateEdits(handle, work.id);
    await new HeldWorktree(handle, (last ?? first).id).clearAway();
  }
}
