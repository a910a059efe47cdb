import { refusalOf } from "@/lib/refusal";
import { DRIVER } from "@/lib/run/actors";
import { reservationsOf } from "@/lib/run/attempts/agent-session";
import { scheduleStarts } from "@/lib/run/attempts/starts";
import { isApplyDue } from "@/lib/run/delivery/target";
import { holdOf, isApplied } from "@/lib/run/queries";
import {
  type Effect,
  effectsOf,
  nextEffects,
  type Schedule,
  schedule,
  wakeAtOf,
} from "@/lib/run/schedule";
import { standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import type { Executor } from "@/server/executors/executor";
import { LocalExecutor } from "@/server/executors/local";
import { RunPlaces } from "@/server/pool/run-places";
import { keepAwake } from "@/server/process/keep-awake";
import { driverLockFile } from "@/server/store/files";
import { tryLock } from "@/server/store/lock";
import type { RunHandle } from "@/server/store/open-run";
import type { RunLog } from "@/server/store/run-log";
import { ask, send } from "@/server/store/send";
import { HeldWorktree, sweepHeldWorktrees } from "@/server/workshop/held-worktree";
import { Workshop } from "@/server/workshop/workshop";
import { noteCheckout } from "@/server/workspaces/unlisted";
import { wakeBatchOf } from "./background";
import { Jobs } from "./jobs";
import { apply } from "./landing/apply";
import { Branch } from "./landing/branch";
import { dependsOnTarget, followTarget } from "./landing/follow-target";
import { holdOnFault } from "./landing/hold-on-fault";
import { openPullRequest } from "./landing/open-pull-request";
import { push } from "./landing/push";
import { reply } from "./landing/reply";
import { Notifier } from "./notifier";
import { survey, tellOfUnreviewed } from "./proof";
import { stoppable } from "./stoppable";

/** How often the log is read for other processes' intents, and git for other people's doings. */
const LOG_POLL_MS = 200;
const GIT_POLL_MS = 5000;
/** Long enough to outlast someone who is only asking whether the lock is held. */
const LOCK_WAIT_MS = 500;

function isFinished(run: Run): boolean {
  return run.dropped || standing(run, { now: Date.now(), driverAlive: true }).state === "done";
}

/** Once the result is applied, the branch is the user's to move or delete. */
function isDelivered(run: Run): boolean {
  return isApplied(run) && isFinished(run);
}

type ExecutorKind = new (workshop: Workshop, log: RunLog) => Executor;

/** The queue's libraries are loaded only for a run that uses them. */
async function executorKindOf(run: Run): Promise<ExecutorKind> {
  return run.fleet
    ? (await import("@/server/executors/remote/remote-executor")).RemoteExecutor
    : LocalExecutor;
}

/** Performs one run's effects: it reconciles the log with git, then dispatches, until it rests. */
class Driver {
  private readonly workshop: Workshop;
  private readonly branch: Branch;
  private readonly executor: Executor;
  private readonly jobs: Jobs;
  private readonly places: RunPlaces;
  private wake: () => void = () => {};
  private triesToOpen = 0;
  private lookedAtGit = Date.now();

  constructor(
    private readonly handle: RunHandle,
    private readonly notifier: Notifier,
    private readonly signal: AbortSignal,
    kind: ExecutorKind,
  ) {
    const { repository, log } = handle;
    this.workshop = new Workshop(repository, log.id);
    this.workshop.pool.reservations = () => reservationsOf(log.read());
    this.branch = new Branch(this.workshop, log);
    this.executor = new kind(this.workshop, log);
    this.jobs = new Jobs(this.executor, handle, () => this.wake());
    this.places = new RunPlaces(handle);
  }

  async drive(): Promise<void> {
    const { log } = this.handle;
    send(log, { type: "start-driver", pid: process.pid });
    try {
      await wakeBatchOf(this.handle);
      await this.recover();
      while (await this.tick());
    } finally {
      await this.jobs.cancelAll();
      this.places.leave();
      await this.executor.close?.(isFinished(log.read()));
    }
    this.throwFault();
    await sweepHeldWorktrees(this.handle);
    if (isFinished(log.read())) await this.workshop.pool.removeAll();
    log.checkpoint();
  }

  /** Before anything is dispatched, so that no slot is reused with unsaved edits in it. */
  private async recover(): Promise<void> {
    this.jobs.sync(this.handle.log.read(), "adopt");
    if (!this.executor.outlivesDriver) await this.jobs.settle();
    this.throwFault();
    if (!isDelivered(this.handle.log.read())) await this.branch.reconcile();
    await this.branch.rebuildPruned();
  }

  /** False once the run rests. */
  private async tick(): Promise<boolean> {
    const { log } = this.handle;
    this.throwFault();
    if (this.signal.aborted) send(log, { type: "stop" });
    const before = log.read();
    if (before.stopRequested || before.dropped) return false;
    if (dependsOnTarget(before)) await this.followTarget();
    this.throwFault();

    const { run, effects, wakeAt } = this.decide();
    this.jobs.sync(run);
    this.notifier.look();
    if (effects.length > 0) await this.performTogether(nextEffects(effects));
    else if (this.jobs.count === 0 && wakeAt === null) return this.findsNewsInGit(run);
    else if (Date.now() - this.lookedAtGit > GIT_POLL_MS) await this.lookAgain();
    else await this.waitForNews(run, wakeAt);
    return true;
  }

  private decide(): Omit<Schedule, "events"> & { run: Run } {
    const ofPool = this.places.steps(this.jobs.occupants);
    const { run } = ask(this.handle.log, DRIVER, [...ofPool, { type: "advance" }]);
    const effects = run.stopRequested || run.dropped ? [] : effectsOf(run);
    const now = Date.now();
    return { run, effects, wakeAt: wakeAtOf(run, scheduleStarts(run, now).wakeAt, now) };
  }

  /** Waits for all, also when one fails, so that nothing is still under way as the driver leaves. */
  private async performTogether(effects: Effect[]): Promise<void> {
    const performing = effects.map((effect) => this.perform(effect));
    await Promise.allSettled(performing);
    await Promise.all(performing);
  }

  private async perform(effect: Effect): Promise<void> {
    if (effect.type === "build") return this.branch.build(effect.work, effect.onto);
    if (effect.type === "land") return this.branch.land(effect.work);
    if (effect.type === "survey") return survey(this.handle);
    if (effect.type === "push") return push(this.handle, this.signal);
    if (effect.type === "open-pull-request")
      return openPullRequest(this.handle, this.signal, this.triesToOpen++);
    if (effect.type === "reply") return reply(this.handle.log, this.signal);
    if (effect.type === "check-target") {
      await this.followTarget();
      return void send(this.handle.log, { type: "conclude-target-check" });
    }
    if (effect.type === "revoke")
      return new HeldWorktree(this.handle, effect.attempt).release(DRIVER, "Cancelled.");
    return this.applyIfCurrent();
  }

  private async followTarget(): Promise<void> {
    await holdOnFault(this.handle.log, "apply", () => followTarget(this.handle));
  }

  /** What is applied must be what the branch holds at this moment. */
  private async applyIfCurrent(): Promise<void> {
    const { seq } = this.handle.log.read();
    await this.lookAtGit();
    if (this.handle.log.read().seq !== seq) return;
    await holdOnFault(this.handle.log, "apply", async () => {
      await tellOfUnreviewed(this.handle);
      await apply(this.handle);
    });
  }

  /**
   * Only while the driver has to wait anyway, or an apply or a push that is slow to fail would be
   * tried for ever. A held apply is tried with its hold in place, so that no news is no event.
   */
  private async lookAgain(): Promise<void> {
    const { log } = this.handle;
    if (!holdOf(log.read(), "apply")) return this.lookAtGit();
    if (isApplyDue({ ...log.read(), holds: [] })) await this.applyIfCurrent();
    else send(log, { type: "lift-hold", kind: "apply" });
    this.lookedAtGit = Date.now();
  }

  /** One last look before resting: what held the run may have gone since the last. */
  private async findsNewsInGit(run: Run): Promise<boolean> {
    if (holdOf(run, "branch")) await this.lookAtGit();
    return this.handle.log.read().seq !== run.seq;
  }

  private async lookAtGit(): Promise<void> {
    this.lookedAtGit = Date.now();
    if (!isDelivered(this.handle.log.read())) await this.branch.look();
  }

  private async waitForNews({ seq }: Run, wakeAt: number | null): Promise<void> {
    const until = Math.min(wakeAt ?? Infinity, this.lookedAtGit + GIT_POLL_MS + 1);
    const { count } = this.jobs;
    const isQuiet = (): boolean =>
      this.handle.log.read().seq === seq &&
      this.jobs.count === count &&
      !this.places.hasNews() &&
      !this.signal.aborted;
    while (isQuiet() && Date.now() < until) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, LOG_POLL_MS);
        this.wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  }

  private throwFault(): void {
    if (this.jobs.fault) throw this.jobs.fault;
  }
}

export function hasWorkToDo(run: Run): boolean {
  const { events, effects, wakeAt } = schedule(run, Date.now());
  return events.length + effects.length > 0 || wakeAt !== null;
}

/** Tells the log why the driver gave up, if the log can still be written. */
function recordFault({ log }: RunHandle, error: unknown): void {
  const { message, hint } = refusalOf(error);
  try {
    send(log, { type: "fail-driver", message: `${message} ${hint}` });
  } catch {
    // The caller reports the first error, which is the one that matters.
  }
}

/**
 * Drives a run until it rests or `signal` stops it. Returns at once if another process drives it.
 * An intent that arrives as the driver leaves is served too: the log is read again after unlocking.
 */
export async function drive(handle: RunHandle, signal: AbortSignal): Promise<void> {
  const isWanted = (): boolean => !signal.aborted && hasWorkToDo(handle.log.read());
  do {
    const lock = tryLock(driverLockFile(handle.repository, handle.log.id), LOCK_WAIT_MS);
    if (!lock) return;
    noteCheckout(handle.repository);
    const notifier = new Notifier(handle);
    const letSleep = keepAwake();
    try {
      // Leaving can take a while. Unlocking for what came meanwhile would end a `weft wait` early.
      do {
        const kind = await executorKindOf(handle.log.read());
        const driver = new Driver(handle, notifier, signal, kind);
        await stoppable(handle.log, signal, () => driver.drive());
        await notifier.finish();
      } while (isWanted());
    } catch (error) {
      recordFault(handle, error);
      throw error;
    } finally {
      await notifier.finish();
      letSleep();
      lock.release();
    }
  } while (isWanted());
}
