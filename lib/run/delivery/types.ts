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
}

export interface PullRequest extends PullRequestLink {
  /** The newest result of the run that the forge has. */
  pushed: string;
  /** The keys of the comments and checks that became findings. */
  taken: readonly string[];
  /** It was found merged or closed, so nothing is pushed to it. */
  ended: boolean;
}

/** Commits that others pushed to the pull request, which are merged like a target that moved. */
export interface Pushed {
  /** Such as `origin/feature`. */
  branch: string;
  /** The newer commit of the base branch that they brought along, which is no part of the result. */
  diffBase: string | null;
}

export type PullRequestEvent =
  | { type: "pull-request-opened"; link: PullRequestLink; commit: string }
  | { type: "pull-request-pushed"; commit: string }
  | { type: "pull-request-observed"; ended: boolean }
  | { type: "feedback-taken"; keys: string[] };
