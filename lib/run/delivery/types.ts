import type { ForgeKind } from "@/lib/forge/forge";

/** Where a run's pull request is. Its state and checks are the forge's to tell. */
export interface PullRequestLink {
  forge: ForgeKind;
  host: string;
  /** The id by which the forge is asked for the repository. */
  repository: string;
  number: number;
  url: string;
  head: string;
  base: string;
  /** The repository that holds `head`, if it is a fork, and git's names for the two. */
  fork?: { repository: string; remote: string; baseRemote: string };
}

/** What on the forge a finding stands for. */
export type Subject =
  { kind: "thread"; thread: string; url: string | null } | { kind: "check"; name: string };

/** A finding that was made of feedback. */
export interface TakenItem {
  finding: string;
  keys: string[];
  about: Subject;
  /** Weft took it by itself, and no person asked for it. */
  unasked: boolean;
  /** What became of the reply to its thread; absent while that is owed. */
  answer?: "posted" | "refused";
}

/** Feedback that Weft will not send to an agent by itself. */
export interface LeftItem {
  keys: string[];
  title: string;
  /** `prRounds` is spent; or an agent has had it, and it is as it was. */
  why: "rounds" | "tried";
}

export interface PullRequest extends PullRequestLink {
  /** The newest result of the run that the forge has. */
  pushed: string;
  /** The keys of the comments, checks and conflicts that were acted on or left out. */
  taken: readonly string[];
  items: readonly TakenItem[];
  /** It was found merged or closed, so nothing is pushed to it. */
  ended: boolean;
  /** A person wants it looked after. Whether a process does so is for its lock to say. */
  watched: boolean;
  /** Why that process gave up. */
  watchFault: string | null;
  /** How often an agent was sent unasked, by this run and by earlier ones. */
  rounds: number;
  left: readonly LeftItem[];
  /** The forge could not be reached, so replies wait for the next look. */
  answersPostponed: boolean;
  /** The later run that has added to it, and looks after it now. */
  successor: string | null;
}

/** What earlier runs have done on a pull request that a run adds to. */
export type Inheritance = Pick<PullRequest, "taken" | "rounds">;

/** Commits on the forge, which are merged like a target that moved. */
export interface Pushed {
  /** Such as `origin/feature`. */
  branch: string;
  /** The newer commit of the base branch that they brought along, which is no part of the result. */
  diffBase: string | null;
}

export type PullRequestEvent =
  | { type: "pull-request-opened"; link: PullRequestLink; commit: string; inherits?: Inheritance }
  | { type: "pull-request-pushed"; commit: string }
  | { type: "pull-request-observed"; ended: boolean }
  | { type: "pull-request-passed-on"; to: string }
  | { type: "pull-request-watched"; on: boolean; fault?: string }
  | { type: "pull-request-round-spent" }
  | { type: "feedback-taken"; keys: string[]; items?: TakenItem[] }
  | { type: "feedback-left"; left: LeftItem[] }
  /** Nothing here can say that it is fixed, so it stays open and holds nothing up. */
  | { type: "finding-referred"; finding: string; evidence: string }
  | { type: "thread-answered"; finding: string; answer: "posted" | "refused" }
  | { type: "answers-postponed"; postponed: boolean }
  /** The branch is back at what was applied, for which `round` speaks again. */
  | { type: "result-withdrawn"; tip: string; diffBase: string; round: number | null };
