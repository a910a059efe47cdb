import { setTimeout as delay } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { Message } from "./protocol";

/** A job that joins is listened to from the next read on. */
const BLOCK_MS = 100;
const MOST_PER_READ = 50;

type Entry = [id: string, fields: string[]];
export type Heard = Message & { entry: string };

/** One job's messages, in order. */
export class Inbox {
  cursor = "0";
  private unread: Heard[] = [];
  wake: () => void = () => {};

  add(entries: Entry[]): void {
    for (const [entry, [, text = "{}"]] of entries) {
      this.cursor = entry;
      this.unread.push({ ...(JSON.parse(text) as Message), entry });
    }
    this.wake();
  }

  take(): Heard[] {
    return this.unread.splice(0);
  }

  /** Waits for a message or a `wake`, for `ms` at most. */
  async wait(ms: number): Promise<void> {
    if (this.unread.length > 0) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

/** Listens to every job's stream over one connection. */
export class Switchboard {
  private readonly inboxes = new Map<string, Inbox>();
  private readonly blocking: Redis;
  private isListening = false;

  constructor(private readonly redis: Redis) {
    this.blocking = redis.duplicate().on("error", () => {});
  }

  /** From the stream's start, so a driver that takes over hears what it missed. */
  open(stream: string): Inbox {
    const inbox = new Inbox();
    this.inboxes.set(stream, inbox);
    if (!this.isListening) void this.listen();
    return inbox;
  }

  /** Stops listening, and puts all that is left of the stream in its inbox. */
  async finish(stream: string, inbox: Inbox): Promise<void> {
    this.leave(stream);
    const [found] = (await this.redis.xread("STREAMS", stream, inbox.cursor)) ?? [];
    if (found) inbox.add(found[1]);
  }

  leave(stream: string): void {
    this.inboxes.delete(stream);
  }

  close(): void {
    this.inboxes.clear();
    this.blocking.disconnect();
  }

  private async listen(): Promise<void> {
    this.isListening = true;
    while (this.inboxes.size > 0) {
      const cursors = [...this.inboxes.values()].map(({ cursor }) => cursor);
      const streams = [...this.inboxes.keys(), ...cursors];
      try {
        const found = await this.blocking.xread(
          "COUNT",
          MOST_PER_READ,
          "BLOCK",
          BLOCK_MS,
          "STREAMS",
          ...streams,
        );
        for (const [stream, entries] of found ?? []) this.inboxes.get(stream)?.add(entries);
      } catch {
        // Nothing is missed: the next read starts from the same cursors.
        await delay(BLOCK_MS);
      }
    }
    this.isListening = false;
  }
}
