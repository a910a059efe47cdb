import type { Settings } from "@/lib/config/settings";
import type { PlanSelection } from "@/lib/plan/plan";
import type { Refusal } from "@/lib/refusal";
import type { Intent } from "@/lib/run/accept";
import type { RunCommand } from "@/lib/run/commands";
import type { Project } from "@/lib/run/lockstep/types";
import type { Run, Sha } from "@/lib/run/state";

export const BATCH_PREFIX = "batch-";
export const MOST_ITEMS = 1000;
export const DEFAULT_POLL_SECONDS = 60;
export const DEFAULT_MAX_OPEN = 5;

/** A run's id begins with its day, so a command can tell which of the two it was given. */
export function isBatchId(id: string | undefined): id is `${typeof BATCH_PREFIX}${string}` {
  return id?.startsWith(BATCH_PREFIX) ?? false;
}

/** The batch that a run is an item of. */
export function batchIdOf({ settings }: Pick<Run, "settings">): string | null {
  const name = settings.group?.name;
  return isBatchId(name) ? name : null;
}

export type Source =
  /** With a `spec`, that takes the place of the batch's and of the plan's own. */
  | { kind: "plan"; path: string; spec?: string }
  | { kind: "text"; text: string }
  /** With a `label`, it is wanted only while it has that label. */
  | { kind: "issue"; number: number; url: string; label: string | null }
  /** The results of all the other items. */
  | { kind: "joint" }
  /** What the joint round changes in a repository that had no tasks. */
  | { kind: "fixes" };

/** Where an item is built. */
export interface Home {
  /** The root of a checkout. */
  repository: string;
  base: Sha;
  /** The branch that `base` was taken from; null on a detached HEAD. */
  baseBranch: string | null;
}

export interface NewItem extends Home {
  /** The same for the same work, in any batch of the repository. */
  key: string;
  title: string;
  source: Source;
  /** It was added later, as by a watch, so it starts from where its `baseBranch` is by then. */
  isLate?: true;
}

export interface Item extends NewItem {
  /** 1, 2, … in the order given. */
  number: number;
  /** Chosen before the run is made, so that a second try finds it and makes no other. */
  run: string | null;
  /** Its run has existed. If it is gone now, someone removed it. */
  begun: boolean;
  /** Its run was seen to finish. */
  finished: boolean;
  /** What a person, or a change to its issue, has asked for its run. */
  due: "wake" | "retry" | "stop" | null;
  /** How often its run's process was found dead, since a person last asked for it. */
  restarts: number;
  /** Why the batch gave up on it. A run that fails says so itself. */
  fault: Refusal | null;
  /** Why it is no longer wanted, such as "Its issue was closed." */
  withdrawn: string | null;
  /** It was withdrawn for good, so that the others could be joined without it. */
  leftOut: boolean;
  costUsd: number | null;
  /** From `asked` on the forge may have it, though its answer was lost. */
  pullRequest: "asked" | "open" | "merged" | "closed" | null;
}

/** How the items' results are delivered. */
export type Delivery = { pullRequests: boolean } & (
  | { way: "apart" }
  /** One run joins them. `into` is its target, if one was named. */
  | { way: "together"; into: string | null }
  /** Each item is a repository, with `into` for its target. `homes` has every repository, by name. */
  | { way: "project"; into: string | null; project: Project; homes: Record<string, Home> }
);

/** What a resume may change. */
export interface Limits {
  concurrency: number;
  budgetUsd: number | null;
  maxOpen: number | null;
  watch: boolean;
  pollSeconds: number;
}

/** What each item's run is started with. */
export interface Recipe {
  settings: Partial<Settings>;
  selection: PlanSelection;
  /** Undefined for the one beside each plan; null for none. */
  spec?: string | null;
  noPlan: boolean;
  queue: boolean;
}

/** The outcome of setup and the gate on a base, which every run of that base takes over. */
export interface BaseCheck {
  defaultSandbox: Settings["defaultSandbox"];
  notices: string[];
  report: Intent[];
}

/** The forge could not be asked, and is left alone until then. */
export interface Outage {
  message: string;
  until: number;
  tries: number;
}

/** In whose name the batch acts, and what they agreed to run. */
export interface Authority {
  by: "person" | "assistant";
  /** Other commands need a person's approval. Null from a terminal, where none is asked for. */
  commands: RunCommand[] | null;
}

export interface BatchFacts {
  id: string;
  /** Where it was started, and where labelled issues are built. */
  home: Home;
  /** The same for two commands that name the same items. */
  request: string;
  label: string | null;
  delivery: Delivery;
  limits: Limits;
  recipe: Recipe;
  authority: Authority;
}

export interface Batch extends BatchFacts {
  seq: number;
  startedAt: number;
  updatedAt: number;
  items: readonly Item[];
  /** By a key that covers the base and every setting that the outcome depends on. */
  baseChecks: Readonly<Record<string, BaseCheck>>;
  /** The steps of its way of delivery that are behind it. */
  stepsDone: readonly string[];
  outage: Outage | null;
  notices: readonly string[];
  /** The last driver to start. Whether it is alive is for its lock to say. */
  driverPid: number | null;
  /** That driver left because nothing could move. */
  resting: boolean;
  stopRequested: boolean;
}
