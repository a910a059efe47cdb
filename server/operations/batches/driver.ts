import { type BatchEffects, carryOut } from "@/lib/batch/carry-out";
import { type Action, type BatchSchedule, scheduleBatch } from "@/lib/batch/schedule";
import { tryLock } from "@/server/store/lock";
import type { BatchHandle } from "@/server/store/open-batch";
import { effectsFor, stopRuns } from "./effects";
import { notifying } from "./notifier";

/** How often the runs' logs are read, while any of them moves and while none does. */
const POLL_MS = { moving: 200, quiet: 500 };
/** Long enough to outlast someone who is only asking whether the lock is held. */
const LOCK_WAIT_MS = 500;

/** Does what `scheduleBatch` decides, each action beside the others, until nothing is left. */
class BatchDriver {
  private readonly underWay = new Map<Action, Promise<void>>();
  private readonly stopping = new AbortController();
  private readonly effects: BatchEffects;
  private lookedAt: number | null = null;
  private fault: unknown = null;
  private wake: () => void = () => {};

  constructor(
    private readonly handle: BatchHandle,
    private readonly signal: AbortSignal,
  ) {
    this.effects = effectsFor(handle, AbortSignal.any([signal, this.stopping.signal]));
  }

  async drive(): Promise<void> {
    const { log } = this.handle;
    log.send({ type: "start-driver", pid: process.pid });
    try {
      while (await this.tick());
    } finally {
      this.stopping.abort();
      await Promise.all(this.underWay.values());
    }
    if (log.read().stopRequested) await stopRuns(this.handle);
    else log.send({ type: "rest" });
  }

  /** False once the batch rests or stops. */
  private async tick(): Promise<boolean> {
    const { log } = this.handle;
    if (this.fault) throw this.fault;
    if (this.signal.aborted) log.send({ type: "stop" });
    if (log.read().stopRequested) return false;
    const sights = this.handle.sights();
    const world = { now: Date.now(), sights, underWay: [...this.underWay.keys()] };
    const { actions, canRest } = scheduleBatch(log.read(), { ...world, lookedAt: this.lookedAt });
    if (canRest) return false;
    for (const action of actions) this.begin(action);
    const isMoving = [...sights.values()].some(({ isDriven }) => isDriven);
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, isMoving ? POLL_MS.moving : POLL_MS.quiet);
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
    return true;
  }

  private begin(action: Action): void {
    const done = carryOut(action, this.effects)
      // Only a log that cannot be written gets this far.
      .catch((error: unknown) => {
        this.fault = error;
      })
      .finally(() => {
        if (action.type === "look") this.lookedAt = Date.now();
        this.underWay.delete(action);
        this.wake();
      });
    this.underWay.set(action, done);
  }
}

function scheduleAtRest(handle: BatchHandle): BatchSchedule {
  const now = Date.now();
  const world = { now, sights: handle.sights(), underWay: [], lookedAt: now };
  return scheduleBatch(handle.log.read(), world);
}

/**
 * Drives a batch until it rests or `signal` stops it. Returns at once if another process drives it.
 * It looks once more after unlocking, for a run that someone steered as it left.
 */
export async function driveBatch(handle: BatchHandle, signal: AbortSignal): Promise<void> {
  do {
    const lock = tryLock(handle.log.lockFile, LOCK_WAIT_MS);
    if (!lock) return;
    try {
      await notifying(handle, () => new BatchDriver(handle, signal).drive());
    } finally {
      lock.release();
    }
  } while (!signal.aborted && !handle.log.read().stopRequested && !scheduleAtRest(handle).canRest);
}
