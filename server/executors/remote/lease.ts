import { open } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { Job } from "bullmq";
import type { Letter } from "@/lib/agents/letters";
import { transcriptFile } from "@/server/process/transcript";
import type { Link } from "./link";
import { KEYS, type Message, type Outcome, type Parcel, type Ticket } from "./protocol";

const LONGEST_BEAT_MS = 1000;
const LOG_MS = 200;
/** Longer than any line of a transcript. */
const LOG_BYTES = 512 * 1024;

/** Does something at intervals, one at a time. The function that it returns waits for the last. */
export function repeat(ms: number, action: () => Promise<void>): () => Promise<void> {
  const stop = new AbortController();
  const repeating = (async () => {
    while (await delay(ms, true, { signal: stop.signal }).catch(() => false)) {
      // What fails now is tried again the next time.
      await action().catch(() => {});
    }
  })();
  return () => {
    stop.abort();
    return repeating;
  };
}

/** A worker's hold on one job, and its line to the driver. */
export class Lease {
  readonly ticket: Ticket;
  readonly id: string;
  /** Another worker may have the task by now, and nothing from this one counts. */
  isLost = false;
  /** The messages for its agent, as of the last beat. */
  letters: Letter[];
  private readonly cancel = new AbortController();
  private readonly ms: number;
  private renewedAt = performance.now();
  private readonly watchdog: NodeJS.Timeout;
  private readonly stopBeating: () => Promise<void>;

  constructor(
    private readonly link: Link,
    private readonly job: Job<Ticket, Outcome>,
    private readonly token: string,
  ) {
    this.ticket = job.data;
    this.id = job.id ?? "";
    this.letters = job.data.assignment.kind === "attempt" ? job.data.assignment.letters : [];
    this.ms = this.ticket.run.settings.timeouts.lease * 1000;
    const beatMs = Math.min(LONGEST_BEAT_MS, this.ms / 5);
    this.stopBeating = repeat(beatMs, () => this.beat());
    // Cut off from the server, it cannot be told that the lease is over, and must not go on spending.
    this.watchdog = setInterval(() => {
      if (performance.now() - this.renewedAt > this.ms + beatMs) this.lose();
    }, beatMs);
  }

  /** Aborts when the job is cancelled, or the lease is lost. */
  get signal(): AbortSignal {
    return this.cancel.signal;
  }

  stop(): void {
    this.cancel.abort();
  }

  async beat(): Promise<void> {
    if (this.isLost) return;
    const [isHeld, isCancelled, letters] = await Promise.all([
      this.job.extendLock(this.token, Math.ceil(this.ms)),
      this.link.redis.exists(KEYS.cancel(this.id)),
      this.link.redis.get(KEYS.letters(this.id)),
    ]);
    if (letters) this.letters = JSON.parse(letters);
    if (isHeld) this.renewedAt = performance.now();
    else this.lose();
    if (isCancelled) this.stop();
  }

  async say(message: Message): Promise<void> {
    if (this.isLost) return;
    const stream = KEYS.messages(this.id);
    await Promise.all([
      this.link.redis.xadd(stream, "*", "m", JSON.stringify(message)),
      this.link.keep(stream),
    ]);
  }

  put(name: string, bytes: Buffer): Promise<Parcel> {
    return this.link.put(KEYS.parcels(this.id), name, bytes);
  }

  get(parcel: Parcel): Promise<Buffer> {
    return this.link.get(KEYS.parcels(this.id), parcel);
  }

  discard(parcel: Parcel): Promise<void> {
    return this.link.discard(KEYS.parcels(this.id), parcel);
  }

  /** Sends a transcript as it grows. It is redacted and capped as it is written. */
  relayLog(logFolder: string): () => Promise<void> {
    let offset = 0;
    const sendNews = async (): Promise<void> => {
      const file = await open(transcriptFile(logFolder));
      try {
        while ((await file.stat()).size > offset) {
          const { buffer, bytesRead } = await file.read(
            Buffer.allocUnsafe(LOG_BYTES),
            0,
            LOG_BYTES,
            offset,
          );
          const end = buffer.subarray(0, bytesRead).lastIndexOf("\n") + 1;
          if (end === 0) return;
          await this.say({ type: "log", offset, text: buffer.toString("utf8", 0, end) });
          offset += end;
        }
      } finally {
        await file.close();
      }
    };
    const stop = repeat(LOG_MS, sendNews);
    // A job that printed nothing has no transcript.
    return () =>
      stop()
        .then(sendNews)
        .catch(() => {});
  }

  /** Hands the result in. False if the queue refused it, because the lease had lapsed. */
  async finish(outcome: Outcome): Promise<boolean> {
    clearInterval(this.watchdog);
    await this.stopBeating();
    if (this.isLost) return false;
    try {
      await this.job.moveToCompleted(outcome, this.token, false);
      await this.say({ type: "ended" });
      return true;
    } catch {
      return false;
    }
  }

  private lose(): void {
    this.isLost = true;
    this.stop();
  }
}
