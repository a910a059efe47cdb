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

export type FleetEvent =
  /** Null brings the run back to the driver's machine. */
  | { type: "queue-chosen"; queue: Pick<Fleet, "elastic"> | null }
  | { type: "workers-seen"; seen: Sighting }
  | { type: "job-taken"; job: string; worker: string };
