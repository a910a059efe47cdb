import { limitOf } from "@/lib/run/fleet/fleet";
import { attemptOf, isAttemptWanted } from "@/lib/run/queries";
import type { Attempt, Gate, Run } from "@/lib/run/state";
import type { Executor } from "@/server/executors/executor";
import type { Occupants } from "@/server/pool/run-places";
import { tellPool } from "@/server/pool/tidings";
import type { RunHandle } from "@/server/store/open-run";
import type { RunLog } from "@/server/store/run-log";
import { offer } from "@/server/store/send";
import { faultyAttempt, faultyGate } from "@/server/workshop/faults";

interface Followed {
  kind: "attempt" | "gate";
  cancel: AbortController;
  ended: Promise<void>;
}

/** Keeps what is running equal to what the log says is running. */
export class Jobs {
  private readonly followed = new Map<string, Followed>();
  /** The first thing that went wrong and was no job's own fault, such as a full disk. */
  fault: unknown = null;

  constructor(
    private readonly executor: Executor,
    private readonly handle: RunHandle,
    private readonly onEnd: () => void,
  ) {}

  private get log(): RunLog {
    return this.handle.log;
  }

  get occupants(): Occupants {
    const idsOf = (wanted: Followed["kind"]): string[] =>
      [...this.followed].flatMap(([id, { kind }]) => (kind === wanted ? id : []));
    return { agents: idsOf("attempt"), gates: idsOf("gate") };
  }

  get count(): number {
    return this.followed.size;
  }

  /** Starts what the log has started, and cancels what it no longer wants. */
  sync(run: Run, how: "start" | "adopt" = "start"): void {
    for (const [id, { kind, cancel }] of this.followed) {
      const isWanted =
        kind === "gate" ? run.liveGates.includes(id) : isAttemptWanted(run, attemptOf(run, id));
      if (!isWanted) cancel.abort();
    }
    for (const id of run.liveAttempts) {
      const attempt = attemptOf(run, id);
      if (attempt.by === "agent" && !this.followed.has(id)) this.followAttempt(attempt, how);
    }
    // A dropped gate may hold a port or a database until its processes are gone.
    const gatesRunning = (): number => this.occupants.gates.length;
    for (const id of run.liveGates) {
      const gate = run.gates.get(id);
      const hasRoom = how === "adopt" || gatesRunning() < limitOf(run, "gateConcurrency");
      if (gate && hasRoom && !this.followed.has(id)) this.followGate(gate, how);
    }
  }

  async settle(): Promise<void> {
    await Promise.all([...this.followed.values()].map(({ ended }) => ended));
  }

  /** Stops everything, and waits until every attempt's edits are saved. */
  async cancelAll(): Promise<void> {
    for (const { cancel } of this.followed.values()) cancel.abort();
    await this.settle();
  }

  private followAttempt(attempt: Attempt, how: "start" | "adopt"): void {
    this.follow(attempt.id, "attempt", async (signal) => {
      const result = await this.executor[`${how}Attempt`](attempt, signal).catch(
        (error: unknown) => ({ ending: faultyAttempt(this.ofJob(error)), snapshot: null }),
      );
      offer(this.log, { type: "finish-attempt", attempt: attempt.id, ...result });
      tellPool(this.handle, attemptOf(this.log.read(), attempt.id));
    });
  }

  private followGate(gate: Gate, how: "start" | "adopt"): void {
    this.follow(gate.id, "gate", async (signal) => {
      const result = await this.executor[`${how}Gate`](gate, signal).catch((error: unknown) =>
        faultyGate(gate, this.ofJob(error)),
      );
      offer(this.log, { type: "finish-gate", gate: gate.id, result });
    });
  }

  private ofJob(error: unknown): unknown {
    if (this.executor.isOwnFault?.(error)) throw error;
    return error;
  }

  private follow(
    id: string,
    kind: Followed["kind"],
    job: (signal: AbortSignal) => Promise<void>,
  ): void {
    const cancel = new AbortController();
    const ended = job(cancel.signal)
      .then(() => this.executor.forget?.(id))
      .catch((error: unknown) => {
        this.fault ??= error;
      })
      .finally(() => {
        this.followed.delete(id);
        this.onEnd();
      });
    this.followed.set(id, { kind, cancel, ended });
  }
}
