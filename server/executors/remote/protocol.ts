import type { Letter } from "@/lib/agents/letters";
import type { Usage } from "@/lib/agents/report";
import type { Settings } from "@/lib/config/settings";
import type { Ending, Snapshot } from "@/lib/run/attempts/ending";
import type { SetupTime } from "@/lib/run/attempts/setup-time";
import type { Lane } from "@/lib/run/fleet/fleet";
import type { GateResult, Sha } from "@/lib/run/state";
import { version } from "@/package.json";
import type { AttemptOrder } from "@/server/workshop/attempt-job";
import type { GateRequest } from "@/server/workshop/gate-job";

/** Raised with any change to this file's shapes, or to those they hold. */
const PROTOCOL = 5;

/** Each version has queues of its own, so no worker ever takes a job that it would misread. */
export const VERSION = `${version}+${PROTOCOL}`;
export const PREFIX = `weft:${VERSION}`;

/** How long the server keeps anything, and so how long a result waits for a killed driver. */
export const KEEP_SECONDS = 7 * 24 * 3600;

export const KEYS = {
  /** These two are the same in every version, so that a driver can name a mismatch. */
  workers: "weft:workers",
  worker: (id: string): string => `weft:worker:${id}`,
  /** The custom providers that runs have sent jobs for. */
  programs: `${PREFIX}:programs`,
  history: (run: string, base: Sha): string => `${PREFIX}:history:${run}:${base}`,
  over: (run: string): string => `${PREFIX}:over:${run}`,
  parcels: (job: string): string => `${PREFIX}:parcels:${job}`,
  messages: (job: string): string => `${PREFIX}:messages:${job}`,
  /** The messages for the job's agent, once there are more than in its ticket. */
  letters: (job: string): string => `${PREFIX}:letters:${job}`,
  cancel: (job: string): string => `${PREFIX}:cancel:${job}`,
};

export function queueName(lane: Lane): string {
  return "provider" in lane ? `${lane.kind}-${encodeURIComponent(lane.provider)}` : lane.kind;
}

/** Bytes that are kept in the server, in pieces. */
export interface Parcel {
  name: string;
  pieces: number;
}

/** A desk laid out by the driver. The worker puts its own `folder` and `port` in their places. */
export interface PackedDesk {
  files: Parcel;
  prompt: string;
  env: Record<string, string>;
  folder: string;
  port: string;
}

export type Assignment =
  | { kind: "attempt"; order: AttemptOrder; desk: PackedDesk; letters: Letter[] }
  | { kind: "gate"; gate: GateRequest };

/** A job's data. It holds no secret. */
export interface Ticket {
  version: string;
  /** The same for all runs of a repository, so that a worker fetches a base once. */
  project: string;
  run: { id: string; settings: Settings };
  base: Sha;
  history: Parcel;
  /** What the job needs beyond `base`, and the bundle of it if there is any. */
  commits: Sha[];
  bundle: Parcel | null;
  assignment: Assignment;
}

/** A worktree's files as one commit on the attempt's base. */
export interface SentEdits {
  head: Sha;
  /** The files as an agent that took git elsewhere left them. */
  aside: Sha | null;
  bundle: Parcel;
}

/** What a worker says while it works. Any of these may be heard twice. */
export type Message =
  | { type: "taken"; worker: string }
  | { type: "set-up"; setup: SetupTime }
  | { type: "placed"; worktree: string }
  | { type: "prompt"; text: string }
  | { type: "session"; session: string }
  | { type: "usage"; usage: Usage }
  | { type: "delivered"; message: string }
  /** Whole lines of the transcript, from this byte on. */
  | { type: "log"; offset: number; text: string }
  | { type: "checkpoint"; edits: SentEdits }
  | { type: "ended" };

/** A job's return value. The queue takes it only from the worker that still holds the lease. */
export type Outcome =
  | {
      kind: "attempt";
      ending: Ending;
      saved: (SentEdits & Omit<Snapshot, "edits" | "dropped">) | null;
      evidence: Parcel | null;
    }
  | { kind: "gate"; result: GateResult }
  /** Something went wrong outside any agent or gate, such as a full disk. */
  | { kind: "broken"; message: string };
