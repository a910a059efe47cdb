import { once } from "node:events";
import { isIP } from "node:net";
import { Redis } from "ioredis";
import { queueAddress } from "@/lib/queue/address";
import { orThrow, Refused } from "@/lib/refusal";
import type { RemoteWorker } from "@/lib/run/fleet/types";
import { KEEP_SECONDS, KEYS, type Parcel } from "./protocol";

const PIECE_BYTES = 256 * 1024;
/** A connection that answers nothing for this long is taken for cut, and made again. */
const SILENCE_MS = 15_000;
const PRESENCE_SECONDS = 10;

/** Node's own messages name the host, which is part of the URL. */
function causeOf(error: NodeJS.ErrnoException): string {
  if (/^(WRONGPASS|NOAUTH|ERR AUTH)/.test(error.message)) return "its password is wrong or missing";
  if (error.code === "ECONNREFUSED") return "nothing listens at its address";
  if (/UNREACH$/.test(error.code ?? "")) return "there is no route to it";
  if (error.code === "ETIMEDOUT") return "it does not answer";
  if (error.code === "ENOTFOUND") return "its host name is unknown";
  if (/CERT|SIGNATURE/.test(error.code ?? ""))
    return `its certificate is not trusted: ${error.code}`;
  return (
    error.code ??
    (/^(DENIED|NOPERM|ERR)\b/.test(error.message) ? "it refuses this client" : "it does not answer")
  );
}

/** A connection to the queue's server. While it is down, commands wait for it to come back. */
export class Link {
  readonly redis: Redis;
  private cause = "it does not answer";
  private downSince: number | null = performance.now();

  /** The URL is in WEFT_QUEUE, where `--queue` puts it too. */
  constructor() {
    const { WEFT_QUEUE: url = "", WEFT_QUEUE_INSECURE } = process.env;
    const { tls, ...address } = orThrow(
      queueAddress(url, { insecure: WEFT_QUEUE_INSECURE === "1" }),
    );
    this.redis = new Redis({
      ...address,
      tls: tls ? { servername: isIP(address.host) ? undefined : address.host } : undefined,
      protocol: 2,
      maxRetriesPerRequest: null,
      socketTimeout: SILENCE_MS,
      disconnectTimeout: 200,
      retryStrategy: (times) => Math.min(100 * times, 1000),
    });
    // Every queue that shares it listens too.
    this.redis.setMaxListeners(Infinity);
    this.redis.on("error", (error) => {
      this.cause = causeOf(error);
    });
    this.redis.on("close", () => {
      this.downSince ??= performance.now();
    });
    this.redis.on("ready", () => {
      this.downSince = null;
    });
  }

  /** Refuses if the server cannot be reached at this moment. */
  static async open(): Promise<Link> {
    const link = new Link();
    try {
      await once(link.redis, "ready");
      return link;
    } catch {
      link.close();
      throw new Refused(
        "queue-unreachable",
        `The queue cannot be reached: ${link.cause}.`,
        "Check the URL in --queue or WEFT_QUEUE, and that Valkey or Redis runs there. For a certificate of your own, set NODE_EXTRA_CA_CERTS.",
      );
    }
  }

  /** Why the server cannot be reached, if that has been so for `ms`. */
  troubleFor(ms: number): string | null {
    return this.downSince !== null && performance.now() - this.downSince >= ms ? this.cause : null;
  }

  close(): void {
    this.redis.disconnect();
  }

  async put(key: string, name: string, bytes: Buffer): Promise<Parcel> {
    const pieces = Math.ceil(bytes.length / PIECE_BYTES);
    for (let index = 0; index < pieces; index += 1) {
      const piece = bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
      await Promise.all([this.redis.hset(key, `${name}:${index}`, piece), this.keep(key)]);
    }
    return { name, pieces };
  }

  async get(key: string, parcel: Parcel): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for (let index = 0; index < parcel.pieces; index += 1) {
      const piece = await this.redis.hgetBuffer(key, `${parcel.name}:${index}`);
      if (!piece) throw new Error(`The queue's server no longer has the job's ${parcel.name}.`);
      pieces.push(piece);
    }
    return Buffer.concat(pieces);
  }

  async discard(key: string, { name, pieces }: Parcel): Promise<void> {
    await this.redis.hdel(key, ...Array.from({ length: pieces }, (_, index) => `${name}:${index}`));
  }

  /** Renews a key's expiry. False if it is gone. */
  async keep(key: string): Promise<boolean> {
    return (await this.redis.expire(key, KEEP_SECONDS)) === 1;
  }

  async announce(worker: RemoteWorker): Promise<void> {
    await Promise.all([
      this.redis.set(KEYS.worker(worker.id), JSON.stringify(worker), "EX", PRESENCE_SECONDS),
      this.redis.sadd(KEYS.workers, worker.id),
      this.keep(KEYS.workers),
    ]);
  }

  async workers(): Promise<RemoteWorker[]> {
    const ids = await this.redis.smembers(KEYS.workers);
    const found = ids.length > 0 ? await this.redis.mget(ids.map(KEYS.worker)) : [];
    const gone = ids.filter((_, index) => found[index] === null);
    if (gone.length > 0) await this.redis.srem(KEYS.workers, gone);
    return found
      .flatMap((text) => (text ? (JSON.parse(text) as RemoteWorker) : []))
      .sort((a, b) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id));
  }
}
