import { liveJobs } from "@/lib/run/fleet/fleet";
import type { RemoteWorker, Sighting } from "@/lib/run/fleet/types";
import type { Run } from "@/lib/run/state";
import { counted, listed } from "@/lib/words";

export interface WorkerStatus extends Omit<RemoteWorker, "id" | "leaving"> {
  state: "ready" | "leaving" | "other-version";
  /** This run's attempts and gates that it has now. */
  jobs: string[];
}

/** Who is connected. Only a live driver knows. */
export function workerStatuses(run: Run, driverAlive: boolean): WorkerStatus[] {
  const seen = driverAlive ? run.fleet?.seen : null;
  if (!seen) return [];
  const jobs = liveJobs(run);
  return seen.workers.map(({ id: _id, leaving, ...worker }) => ({
    ...worker,
    state: worker.version !== seen.version ? "other-version" : leaving ? "leaving" : "ready",
    jobs: jobs.filter((job) => job.worker === worker.name).map(({ id }) => id),
  }));
}

export function offerText(worker: Omit<RemoteWorker, "id" | "leaving">): string {
  const agents = [...worker.providers, ...(worker.anyProgram ? ["custom providers"] : [])];
  return `${agents.join(", ")} · ${counted(worker.concurrency, "agent")} and ${counted(worker.gateConcurrency, "gate")} at once`;
}

export function workerText(worker: WorkerStatus): string {
  if (worker.state === "other-version") return `takes no jobs: it has Weft ${worker.version}`;
  const busy = worker.jobs.length > 0 ? `${counted(worker.jobs.length, "job")} of this run` : "";
  const offer = worker.state === "leaving" ? "finishing, then leaving" : offerText(worker);
  return [offer, busy].filter(Boolean).join(" · ");
}

export function sightingText({ version, workers, trouble }: Sighting): string {
  if (trouble !== null) return `The queue cannot be reached (${trouble})`;
  const names = workers.map((worker) => {
    if (worker.version !== version)
      return `${worker.name} (Weft ${worker.version}, not ${version})`;
    return worker.leaving ? `${worker.name} (leaving)` : worker.name;
  });
  return names.length > 0 ? `Workers: ${listed(names)}` : "No worker is connected";
}
