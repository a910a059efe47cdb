import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { type Job, Worker } from "bullmq";
import { builtInAgent } from "@/lib/agents/catalog";
import { redact } from "@/lib/agents/redact";
import { refusalOf } from "@/lib/refusal";
import type { Lane } from "@/lib/run/fleet/fleet";
import type { RemoteWorker } from "@/lib/run/fleet/types";
import { knownSecrets } from "@/server/process/environment";
import { keepAwake } from "@/server/process/keep-awake";
import { Lease, repeat } from "./lease";
import type { Link } from "./link";
import { KEYS, type Outcome, PREFIX, queueName, type Ticket, VERSION } from "./protocol";
import { doJob, type Site } from "./worker-job";
import { Yard } from "./yard";

export type WorkerOffer = Omit<RemoteWorker, "id" | "version" | "leaving">;

/** One limit spans several queues, so they are asked in turn and none is waited on. */
const ASK_MS = 150;
const ANNOUNCE_MS = 2000;
const SWEEP_MS = 5000;
/** Until the job's own lease is known. */
const FIRST_LOCK_MS = 15_000;
/** After a fault of its own, a worker leaves the next jobs to the others for this long. */
const REST_MS = 5000;
const PARTING_MS = 3000;

function titleOf({ assignment, run }: Ticket): string {
  if (assignment.kind === "gate") return `${run.id} gate ${assignment.gate.id}`;
  const { id, task, agent } = assignment.order;
  return `${run.id} ${agent.role} ${id}${task === null ? "" : ` (task ${task})`}`;
}

/** `weft worker`: takes jobs from the queue for as long as it has room. */
export class QueueWorker {
  private readonly self: RemoteWorker;
  private readonly site: Site;
  private readonly queues = new Map<string, Worker<Ticket, Outcome>>();
  private readonly leases = new Set<Lease>();
  private restsUntil = 0;
  private trouble: string | null = null;
  private isHurried = false;
  private asked = 0;

  constructor(
    private readonly link: Link,
    { copyFrom, ...offer }: WorkerOffer & Pick<Site, "copyFrom">,
    private readonly tell: (line: string) => void,
  ) {
    this.self = { id: randomUUID(), version: VERSION, leaving: false, ...offer };
    this.site = { name: offer.name, yard: new Yard(link), copyFrom };
  }

  /** Serves until it has been told to leave and its jobs have ended. */
  async serve(onReady: () => void): Promise<void> {
    const { link, self, site } = this;
    await site.yard.recover();
    await link.announce(self);
    onReady();
    const stopAnnouncing = repeat(ANNOUNCE_MS, () => link.announce(self));
    const stopSweeping = repeat(SWEEP_MS, () => site.yard.sweep());
    let taking: Promise<void> | null = null;
    // Nothing here waits on the server, so that a worker can leave while that is down.
    while (!self.leaving || this.leases.size > 0 || (taking && !link.troubleFor(0))) {
      if (!self.leaving) {
        taking ??= this.takeJobs()
          .catch((error: unknown) =>
            this.rest(`No job could be taken: ${refusalOf(error).message}`),
          )
          .finally(() => {
            taking = null;
          });
      }
      await delay(ASK_MS);
      this.tellOfLink();
      const isInVain = this.isHurried || [...this.leases].every(({ isLost }) => isLost);
      if (self.leaving && isInVain && link.troubleFor(PARTING_MS)) break;
    }
    const parting = Promise.all([stopAnnouncing(), stopSweeping()]).then(() =>
      link.redis.del(KEYS.worker(self.id)),
    );
    await Promise.race([parting, delay(PARTING_MS)]);
  }

  /** Finishes the jobs it has, and takes no more. */
  leave(): void {
    this.self.leaving = true;
    this.link.announce(this.self).catch(() => {});
  }

  /** Stops its jobs and hands their edits back, so that another worker goes on from them. */
  hurry(): void {
    this.isHurried = true;
    for (const lease of this.leases) lease.stop();
  }

  get jobCount(): number {
    return this.leases.size;
  }

  private tellOfLink(): void {
    const trouble = this.link.troubleFor(ANNOUNCE_MS);
    if (trouble !== null && this.trouble === null)
      this.tell(`The queue cannot be reached: ${trouble}.`);
    if (trouble === null && this.trouble !== null) this.tell("The queue is back.");
    this.trouble = trouble;
  }

  private rest(why: string): void {
    this.tell(why);
    this.restsUntil = performance.now() + REST_MS;
  }

  private hasRoomFor(lane: Lane): boolean {
    const kind = lane.kind === "gate" ? "gate" : "attempt";
    const held = [...this.leases].filter(({ ticket }) => ticket.assignment.kind === kind).length;
    const most = kind === "gate" ? this.self.gateConcurrency : this.self.concurrency;
    return held < most && !this.self.leaving && performance.now() >= this.restsUntil;
  }

  private async lanes(): Promise<Lane[]> {
    const { providers, anyProgram } = this.self;
    const programs = anyProgram ? await this.link.redis.smembers(KEYS.programs) : providers;
    const lanes: Lane[] = [
      { kind: "command" },
      ...providers.filter(builtInAgent).map((provider): Lane => ({ kind: "agent", provider })),
      ...programs.map((provider): Lane => ({ kind: "program", provider })),
    ];
    // Each has its turn at being first, so that a long queue starves no other.
    const first = this.asked++ % lanes.length;
    return [{ kind: "gate" }, ...lanes.slice(first), ...lanes.slice(0, first)];
  }

  private queueFor(lane: Lane): Worker<Ticket, Outcome> {
    const name = queueName(lane);
    const queue =
      this.queues.get(name) ??
      new Worker<Ticket, Outcome>(name, null, {
        connection: this.link.redis,
        prefix: PREFIX,
        lockDuration: FIRST_LOCK_MS,
        // The driver decides what becomes of a job whose worker is lost.
        skipStalledCheck: true,
        maxStalledCount: 0,
      }).on("error", () => {});
    this.queues.set(name, queue);
    return queue;
  }

  private async takeJobs(): Promise<void> {
    for (const lane of await this.lanes()) {
      while (this.hasRoomFor(lane)) {
        const token = randomUUID();
        const job: Job<Ticket, Outcome> | undefined = await this.queueFor(lane).getNextJob(token, {
          block: false,
        });
        if (!job) break;
        const lease = new Lease(this.link, job, token);
        this.leases.add(lease);
        const letSleep = keepAwake();
        void this.carryOut(lease).finally(() => {
          letSleep();
          this.leases.delete(lease);
        });
      }
    }
  }

  private async carryOut(lease: Lease): Promise<void> {
    const title = titleOf(lease.ticket);
    this.tell(`${title}: started`);
    let outcome: Outcome;
    try {
      await lease.beat();
      await lease.say({ type: "taken", worker: this.self.name });
      outcome = await doJob(this.site, lease);
    } catch (error) {
      outcome = { kind: "broken", message: redact(refusalOf(error).message, knownSecrets()) };
      if (!lease.isLost) this.rest(`${title}: ${outcome.message}`);
    }
    const how = lease.signal.aborted ? "stopped" : "ended";
    const isTaken = await lease.finish(outcome);
    this.tell(`${title}: ${isTaken ? how : "its lease had lapsed, so its result does not count"}`);
  }
}
