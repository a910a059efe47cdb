import { type Acceptors, emit } from "@/lib/run/acceptors";
import { attemptOf } from "@/lib/run/queries";
import type { Reducers } from "@/lib/run/reducers";
import type { Attempt, Gate, Run } from "@/lib/run/state";
import { listed, shellWord } from "@/lib/words";

/** A `weft worker` process, as it describes itself. */
export interface RemoteWorker {
  id: string;
  name: string;
  /** Its Weft. Only the driver's own version takes the run's jobs. */
  version: string;
  providers: string[];
  /** It also runs any program that a run names under `providers`. */
  anyProgram: boolean;
  concurrency: number;
  gateConcurrency: number;
  /** It finishes its jobs and takes no more. */
  leaving: boolean;
}

/** What the driver last saw of the queue. */
export interface Sighting {
  /** The driver's own. */
  version: string;
  workers: RemoteWorker[];
  /** Why the queue cannot be reached, if it cannot. */
  trouble: string | null;
}

/** A run's use of remote workers. The queue's URL is a secret, and is never part of it. */
export interface Fleet {
  /** No `concurrency` was set, so the run does as much at once as its workers take. */
  elastic: boolean;
  seen: Sighting | null;
}

/** Which workers can take a job. Each lane is a queue of its own. */
export type Lane = { kind: "gate" | "command" } | { kind: "agent" | "program"; provider: string };

export type FleetEvent =
  /** Null brings the run back to the driver's machine. */
  | { type: "queue-chosen"; queue: Pick<Fleet, "elastic"> | null }
  | { type: "workers-seen"; seen: Sighting }
  | { type: "job-taken"; job: string; worker: string };

export type FleetIntent =
  | { type: "choose-queue"; queue: Pick<Fleet, "elastic"> | null }
  | { type: "see-workers"; seen: Sighting }
  | { type: "take-job"; job: string; worker: string };

export const fleetReducers: Reducers<FleetEvent> = {
  "queue-chosen"({ run }, { queue }) {
    run.fleet = queue && { seen: run.fleet?.seen ?? null, ...queue };
  },
  "workers-seen"({ run }, { seen }) {
    run.fleet &&= { ...run.fleet, seen };
  },
  "job-taken"(draft, { job, worker }) {
    if (draft.run.gates.has(job)) draft.gate(job, { worker });
    else draft.attempt(job, { worker });
  },
};

export const fleetAcceptors: Acceptors<FleetIntent> = {
  "choose-queue": ({ fleet }, { queue }) =>
    fleet?.elastic === queue?.elastic ? emit() : emit({ type: "queue-chosen", queue }),

  "see-workers": ({ fleet }, { seen }) =>
    JSON.stringify(fleet?.seen) === JSON.stringify(seen)
      ? emit()
      : emit({ type: "workers-seen", seen }),

  "take-job"(run, { job, worker }) {
    const taken = run.attempts.get(job) ?? run.gates.get(job);
    return !taken || taken.worker === worker ? emit() : emit({ type: "job-taken", job, worker });
  },
};

export function laneOf({ settings }: Pick<Run, "settings">, job: Attempt | Gate): Lane {
  if (!("role" in job)) return { kind: "gate" };
  const { provider } = job;
  if (provider === null) return { kind: "command" };
  return { kind: Object.hasOwn(settings.providers, provider) ? "program" : "agent", provider };
}

export function serves(worker: RemoteWorker, lane: Lane): boolean {
  if (worker.leaving) return false;
  if (!("provider" in lane)) return lane.kind === "command" || worker.gateConcurrency > 0;
  return worker.providers.includes(lane.provider) || (lane.kind === "program" && worker.anyProgram);
}

export function usableWorkers({ version, workers }: Sighting): RemoteWorker[] {
  return workers.filter((worker) => worker.version === version && !worker.leaving);
}

/** How many agents, or gates, may be under way at once. */
export function limitOf(run: Run, kind: "concurrency" | "gateConcurrency"): number {
  if (!run.fleet?.elastic || !run.fleet.seen) return run.settings[kind];
  const offered = usableWorkers(run.fleet.seen).reduce((sum, worker) => sum + worker[kind], 0);
  return Math.max(run.settings[kind], offered);
}

/** It has been sent to the queue, and no worker has it yet. */
export function isQueued(run: Run, job: Attempt | Gate): boolean {
  const isClaimed = "holder" in job && job.holder !== null;
  return run.fleet !== null && job.endedAt === null && job.worker === undefined && !isClaimed;
}

export function liveJobs(run: Run): (Attempt | Gate)[] {
  return [
    ...run.liveAttempts.map((id) => attemptOf(run, id)).filter(({ holder }) => holder === null),
    ...run.liveGates.flatMap((id) => run.gates.get(id) ?? []),
  ];
}

export interface Shortage {
  message: string;
  next: string;
  /** Nothing else is moving meanwhile. */
  isTotal: boolean;
}

function laneName(lane: Lane): string {
  return "provider" in lane ? lane.provider : `${lane.kind}s`;
}

/** Says so if jobs wait for a worker that is not there. */
export function shortageOf(run: Run): Shortage | null {
  const seen = run.fleet?.seen;
  const jobs = seen ? liveJobs(run) : [];
  if (!seen || jobs.length === 0) return null;
  if (seen.trouble !== null) {
    const message = `The queue cannot be reached (${seen.trouble}). The run goes on by itself once it is back.`;
    return { message, next: `weft wait ${run.id}`, isTotal: true };
  }
  const usable = usableWorkers(seen);
  const lanes = jobs
    .filter((job) => isQueued(run, job))
    .map((job) => laneOf(run, job))
    .filter((lane) => !usable.some((worker) => serves(worker, lane)));
  const [first] = lanes;
  if (!first) return null;
  const others = seen.workers
    .filter(({ version }) => version !== seen.version)
    .map(({ name, version }) => `${name} has ${version}`);
  const mismatch =
    others.length > 0
      ? ` Workers need version ${seen.version} of Weft, but ${listed(others)}.`
      : "";
  const provider = "provider" in first ? ` --provider ${shellWord(first.provider)}` : "";
  return {
    message: `No worker is connected for ${listed([...new Set(lanes.map(laneName))])}.${mismatch}`,
    next: `weft worker --queue URL${provider}`,
    isTotal: lanes.length === jobs.length,
  };
}
