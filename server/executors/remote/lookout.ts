import { Refused } from "@/lib/refusal";
import type { RemoteWorker } from "@/lib/run/fleet/types";
import type { RunLog } from "@/server/store/run-log";
import { offer } from "@/server/store/send";
import type { Link } from "./link";
import { VERSION } from "./protocol";

const LOOK_MS = 500;
/** A reconnection that takes less is not worth telling. */
const BLIP_MS = 2000;

/** Keeps the log's account of who is connected true. */
export class Lookout {
  private readonly timer = setInterval(() => this.look(), LOOK_MS);
  private isAsking = false;
  private isClosed = false;
  /** Those who wait for a cancel to be confirmed, and give up when called. */
  private readonly cancelling = new Set<(error: Refused) => void>();

  constructor(
    private readonly link: Link,
    private readonly log: RunLog,
  ) {
    this.look();
  }

  hasLost(worker: string | undefined): boolean {
    const seen = this.log.read().fleet?.seen;
    if (worker === undefined || !seen || seen.trouble !== null) return false;
    return !seen.workers.some(({ name }) => name === worker);
  }

  /** A job waits for the server for as long as it takes, unless it is being cancelled. */
  unlessCutOff<Value>(job: Promise<Value>, signal: AbortSignal): Promise<Value> {
    return new Promise((resolve, reject) => {
      const watch = (): unknown => this.cancelling.add(reject);
      if (signal.aborted) watch();
      signal.addEventListener("abort", watch);
      job.then(resolve, reject).finally(() => {
        signal.removeEventListener("abort", watch);
        this.cancelling.delete(reject);
      });
    });
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.timer);
  }

  private look(): void {
    const trouble = this.link.troubleFor(BLIP_MS);
    if (trouble !== null) {
      this.record([], trouble);
      this.giveUpCancels(trouble);
    }
    if (this.isAsking) return;
    this.isAsking = true;
    this.link
      .workers()
      .then((workers) => this.record(workers, null))
      .catch(() => {})
      .finally(() => {
        this.isAsking = false;
      });
  }

  private record(workers: RemoteWorker[], trouble: string | null): void {
    const seen = { version: VERSION, workers, trouble };
    // Asked first, since even an intent that changes nothing takes the log's write lock.
    if (this.isClosed || JSON.stringify(this.log.read().fleet?.seen) === JSON.stringify(seen))
      return;
    offer(this.log, { type: "see-workers", seen });
  }

  private giveUpCancels(trouble: string): void {
    const { id, stopRequested, dropped, settings } = this.log.read();
    if (!stopRequested && !dropped && !this.link.troubleFor(settings.timeouts.lease * 1000)) return;
    const message = `The queue cannot be reached (${trouble}), so agents may still be at work on the workers.`;
    const hint = `Once it is back, \`weft stop ${id}\` stops them and a resume takes up their work.`;
    for (const giveUp of this.cancelling) giveUp(new Refused("queue-unreachable", message, hint));
  }
}
