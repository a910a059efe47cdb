import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, statSync } from "node:fs";
import os from "node:os";
import { Queue } from "bullmq";
import type { Letter } from "@/lib/agents/letters";
import type { Lane } from "@/lib/run/fleet/fleet";
import type { Run, Sha } from "@/lib/run/state";
import { bundleOf } from "@/server/git/bundle";
import type { Repository } from "@/server/git/repository";
import { transcriptFile } from "@/server/process/transcript";
import { logFolder } from "@/server/store/files";
import type { Link } from "./link";
import {
  type Assignment,
  KEEP_SECONDS,
  KEYS,
  type Message,
  type Outcome,
  type Parcel,
  PREFIX,
  queueName,
  type Ticket,
  VERSION,
} from "./protocol";
import { type Heard, type Inbox, Switchboard } from "./switchboard";

export type DispatchedRun = Pick<Run, "id" | "settings" | "base">;

export interface Dispatch {
  run: DispatchedRun;
  /** The attempt's or the gate's. */
  id: string;
  lane: Lane;
  /** A worker is known to have had it, so it must never be sent again. */
  wasTaken(): boolean;
  /** Its worker is no longer among those connected. */
  isOrphaned(): boolean;
  /** Called only if the queue does not have the job already. */
  prepare(): Promise<{ commits: Sha[]; assignment: Assignment }>;
  hear(message: Message, ticket: Ticket): Promise<void> | void;
}

/** `withdrawn` jobs were cancelled before any worker took them. */
export type Fate = Outcome | { kind: "lost" } | { kind: "withdrawn" };

type JobQueue = Queue<Ticket, Outcome>;
type State = "waiting" | "held" | "completed" | "lost";

/** How often a job's lease is looked at, at most. Its end is told at once. */
const LONGEST_LOOK_MS = 5000;

/** The driver's side of the queue: sends jobs, and follows each to its end. */
export class Dispatcher {
  private readonly switchboard: Switchboard;
  private readonly queues = new Map<string, JobQueue>();
  private readonly queueOfJob = new Map<string, JobQueue>();
  private readonly histories = new Map<string, Promise<Parcel>>();

  constructor(
    readonly link: Link,
    private readonly repository: Repository,
    private readonly runId: string,
  ) {
    this.switchboard = new Switchboard(link.redis);
  }

  parcelsOf(id: string): string {
    return KEYS.parcels(this.jobId(id));
  }

  /** Sends the job unless the queue has it, then follows it. Aborting the signal cancels it. */
  async carryOut(dispatch: Dispatch, signal: AbortSignal): Promise<Fate> {
    const queue = this.queueFor(dispatch.lane);
    const jobId = this.jobId(dispatch.id);
    this.queueOfJob.set(jobId, queue);
    let ticket = (await queue.getJob(jobId))?.data;
    if (!ticket && dispatch.wasTaken()) return { kind: "lost" };
    if (!ticket && signal.aborted) return { kind: "withdrawn" };
    ticket ??= await this.send(queue, dispatch);
    const stream = KEYS.messages(jobId);
    const inbox = this.switchboard.open(stream);
    signal.addEventListener("abort", () => inbox.wake());
    try {
      const state = await this.follow(queue, dispatch, { ticket, inbox }, signal);
      await this.switchboard.finish(stream, inbox);
      await this.hear(dispatch, ticket, inbox.take());
      if (state !== "completed") return { kind: state };
      return (await queue.getJob(jobId))?.returnvalue ?? { kind: "lost" };
    } finally {
      this.switchboard.leave(stream);
    }
  }

  /**
   * Only once the result is in the log: until then the job's id is what keeps it from running
   * twice.
   */
  async forget(id: string): Promise<void> {
    const jobId = this.jobId(id);
    const queue = this.queueOfJob.get(jobId);
    this.queueOfJob.delete(jobId);
    const keys = [KEYS.parcels, KEYS.messages, KEYS.letters, KEYS.cancel].map((key) => key(jobId));
    await Promise.all([queue?.remove(jobId), this.link.redis.unlink(keys)]);
  }

  /** The job's worker finds them when it next renews its lease. */
  async post(id: string, letters: Letter[]): Promise<void> {
    const key = KEYS.letters(this.jobId(id));
    await this.link.redis.set(key, JSON.stringify(letters), "EX", KEEP_SECONDS);
  }

  /** Lets the workers remove the run's worktrees. */
  async endRun(base: Sha): Promise<void> {
    await this.link.redis.set(KEYS.over(this.runId), "1", "EX", KEEP_SECONDS);
    await this.link.redis.unlink(KEYS.history(this.runId, base), ...this.histories.keys());
  }

  close(): void {
    this.switchboard.close();
    this.link.close();
  }

  /** Puts the base's whole history in the server, once for all of the run's jobs. */
  async sendHistory(base: Sha): Promise<Parcel> {
    const { link } = this;
    const key = KEYS.history(this.runId, base);
    const upload = async (): Promise<Parcel> => {
      const known = await link.redis.hget(key, "whole");
      if (known) return JSON.parse(known);
      // A run that was over may be taken up again.
      await link.redis.del(KEYS.over(this.runId));
      const bundle = await bundleOf(this.repository, [base], null);
      const parcel = await link.put(key, "history", bundle ?? Buffer.alloc(0));
      await link.redis.hset(key, "whole", JSON.stringify(parcel));
      return parcel;
    };
    const earlier = this.histories.get(key);
    // A server that keeps nothing on disk may have been restarted since.
    if (earlier && (await earlier.catch(() => null)) && (await link.keep(key))) return earlier;
    const current = this.histories.get(key);
    const sending = current && current !== earlier ? current : upload();
    this.histories.set(key, sending);
    return sending;
  }

  private jobId(id: string): string {
    return `${this.runId}.${id}`;
  }

  private queueFor(lane: Lane): JobQueue {
    const name = queueName(lane);
    const options = {
      connection: this.link.redis,
      prefix: PREFIX,
      streams: { events: { maxLen: 100 } },
    };
    const queue =
      this.queues.get(name) ?? new Queue<Ticket, Outcome>(name, options).on("error", () => {});
    this.queues.set(name, queue);
    return queue;
  }

  private async send(queue: JobQueue, { run, id, lane, prepare }: Dispatch): Promise<Ticket> {
    const { link, repository } = this;
    const { commits, assignment } = await prepare();
    const history = await this.sendHistory(run.base);
    const bytes = await bundleOf(repository, commits, run.base);
    const ticket: Ticket = {
      version: VERSION,
      project: createHash("sha256")
        .update(os.hostname() + repository.commonDir)
        .digest("hex")
        .slice(0, 12),
      // The `notify` command runs on the driver's machine, and often holds a webhook's secret.
      run: { id: run.id, settings: { ...run.settings, notify: null } },
      base: run.base,
      history,
      commits,
      bundle: bytes && (await link.put(this.parcelsOf(id), "commits", bytes)),
      assignment,
    };
    if (lane.kind === "program") {
      await Promise.all([link.redis.sadd(KEYS.programs, lane.provider), link.keep(KEYS.programs)]);
    }
    // A job that stalls is never run again by the queue: that would pay for an agent twice, unseen.
    const options = { jobId: this.jobId(id), attempts: 1, removeOnComplete: { age: KEEP_SECONDS } };
    await queue.add(assignment.kind, ticket, options);
    return ticket;
  }

  /** BullMQ's lock is the lease. Once it has lapsed, nobody can renew it or hand in a result. */
  private async stateOf(queue: JobQueue, jobId: string): Promise<State> {
    if (await this.link.redis.exists(`${queue.toKey(jobId)}:lock`)) return "held";
    const state = await queue.getJobState(jobId);
    if (state === "completed" || state === "waiting") return state;
    if (state !== "active") return "lost";
    // It may have been taken, and even finished, between two questions.
    if (await this.link.redis.exists(`${queue.toKey(jobId)}:lock`)) return "held";
    return (await queue.getJobState(jobId)) === "completed" ? "completed" : "lost";
  }

  private async follow(
    queue: JobQueue,
    dispatch: Dispatch,
    { ticket, inbox }: { ticket: Ticket; inbox: Inbox },
    signal: AbortSignal,
  ): Promise<"completed" | "lost" | "withdrawn"> {
    const { redis } = this.link;
    const jobId = this.jobId(dispatch.id);
    const lookMs = Math.min(LONGEST_LOOK_MS, (ticket.run.settings.timeouts.lease * 1000) / 4);
    for (let lookAt = 0; ; ) {
      const heard = inbox.take();
      await this.hear(dispatch, ticket, heard);
      const isCancelled = signal.aborted;
      if (isCancelled) await redis.set(KEYS.cancel(jobId), "1", "EX", KEEP_SECONDS);
      // A stop does not sit out the lease of a worker that is gone.
      if (isCancelled && dispatch.isOrphaned()) await redis.del(`${queue.toKey(jobId)}:lock`);
      if (
        isCancelled ||
        performance.now() >= lookAt ||
        heard.some(({ type }) => type === "ended")
      ) {
        const state = await this.stateOf(queue, jobId);
        if (state === "completed" || state === "lost") return state;
        if (state === "waiting" && isCancelled && (await queue.remove(jobId))) return "withdrawn";
        lookAt = performance.now() + lookMs;
      }
      if (signal.aborted === isCancelled)
        await inbox.wait(isCancelled ? 250 : lookAt - performance.now());
    }
  }

  private async hear(dispatch: Dispatch, ticket: Ticket, heard: Heard[]): Promise<void> {
    for (const message of heard) {
      if (message.type === "log") this.writeLog(dispatch.id, message);
      else await dispatch.hear(message, ticket);
    }
    const written = heard.filter(({ type }) => type === "log").map(({ entry }) => entry);
    if (written.length > 0)
      await this.link.redis.xdel(KEYS.messages(this.jobId(dispatch.id)), ...written);
  }

  /** The file's size says what has been written, so lines that are heard twice are kept once. */
  private writeLog(id: string, { offset, text }: { offset: number; text: string }): void {
    const folder = logFolder(this.repository, this.runId, id);
    mkdirSync(folder, { recursive: true });
    const size = statSync(transcriptFile(folder), { throwIfNoEntry: false })?.size ?? 0;
    const news = Buffer.from(text).subarray(Math.max(0, size - offset));
    appendFileSync(transcriptFile(folder), news, { mode: 0o600 });
  }
}
