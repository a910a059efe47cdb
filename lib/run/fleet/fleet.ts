import { type Acceptors, emit } from "@/lib/run/acceptors";
import type { Reducers } from "@/lib/run/draft";
import type { Move } from "@/lib/run/moves";
import { attemptOf } from "@/lib/run/queries";
import type { Attempt, Gate, Run } from "@/lib/run/state";
import { listed } from "@/lib/words";
import type { Fleet, FleetEvent, RemoteWorker, Sighting } from "./types";

/** Which workers can take a job. Each lane is a queue of its own. */
export type Lane = { kind: "gate" | "command" } | { kind: "agent" | "program"; provider: string };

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
  const isOneAtATime = run.gatesTakeTurns || run.gates.get(run.liveGates[0] ?? "")?.alone;
  if (kind === "gateConcurrency" && isOneAtATime) return 1;
  if (!run.fleet?.elastic || !run.fleet.seen) return run.settings[kind];
  const offered = usableWorkers(run.fleet.seen).reduce((sum, worker) => sum + worker[kind], 0);
  return Math.max(run.settings[kind], offered);
}

/** It has been sent to the queue, and no worker has it yet. */
export function isQueued(run: Run, job: Attempt | Gate): boolean {
  const isClaimed = "by" in job && job.by !== "agent";
  return run.fleet !== null && job.endedAt === null && job.worker === undefined && !isClaimed;
}

export function liveJobs(run: Run): (Attempt | Gate)[] {
  return [
    ...run.liveAttempts.map((id) => attemptOf(run, id)).filter(({ by }) => by === "agent"),
    ...run.liveGates.flatMap((id) => run.gates.get(id) ?? []),
  ];
}

export interface Shortage {
  /** The first job that it holds up. */
  job: string;
  message: string;
  move: Move;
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
  if (!seen || !jobs[0]) return null;
  if (seen.trouble !== null) {
    const message = `The queue cannot be reached (${seen.trouble}). The run goes on by itself once it is back.`;
    return { job: jobs[0].id, message, move: { to: "wait" }, isTotal: true };
  }
  const usable = usableWorkers(seen);
  const stranded = jobs.filter(
    (job) => isQueued(run, job) && !usable.some((worker) => serves(worker, laneOf(run, job))),
  );
  if (!stranded[0]) return null;
  const lanes = stranded.map((job) => laneOf(run, job));
  const first = laneOf(run, stranded[0]);
  const others = seen.workers
    .filter(({ version }) => version !== seen.version)
    .map(({ name, version }) => `${name} has ${version}`);
  const mismatch =
    others.length > 0
      ? ` Workers need version ${seen.version} of Weft, but ${listed(others)}.`
      : "";
  return {
    job: stranded[0].id,
    message: `No worker is connected for ${listed([...new Set(lanes.map(laneName))])}.${mismatch}`,
    move: { to: "start-worker", provider: "provider" in first ? first.provider : null },
    isTotal: lanes.length === jobs.length,
  };
}
