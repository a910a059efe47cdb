import type {
  Account,
  Check,
  ForgeComment,
  Issue,
  IssueSummary,
  PullRequestText,
  RemotePullRequest,
  RemoteRepository,
} from "@/lib/forge/forge";
import type { PullRequestLink } from "@/lib/run/delivery/types";
import { failedWith } from "./transport";

export const PAGE_SIZE = 100;
export const MOST_PAGES = 30;

export interface NewPullRequest extends PullRequestText {
  head: string;
  base: string;
  draft: boolean;
}

/** Told what the forge would not show, so that an empty list is not taken for good news. */
export type Note = (text: string) => void;

export const CHECKS_HIDDEN =
  "The checks could not be read: CI is off, or the token may not see it. Look at them on the forge.";

/** What Weft asks of a forge. A refusal by the forge is thrown as a `ForgeError`. */
export interface ForgeClient {
  account(): Promise<Account>;
  /** The repositories one can push to, most recently active first. */
  repositories(search: string, most: number): Promise<RemoteRepository[]>;
  repository(fullName: string): Promise<RemoteRepository>;
  project(id: string): ProjectClient;
}

/** The same, about one repository. */
export interface ProjectClient {
  /** The open request from this repository's own branch, whatever its base. */
  findOpen(head: string): Promise<RemotePullRequest | null>;
  create(request: NewPullRequest): Promise<RemotePullRequest>;
  update(existing: RemotePullRequest, text: PullRequestText): Promise<RemotePullRequest>;
  pullRequest(number: number): Promise<RemotePullRequest>;
  comments(request: RemotePullRequest, note: Note): Promise<ForgeComment[]>;
  checks(request: RemotePullRequest, note: Note): Promise<Check[]>;
  jobLog(job: number): Promise<string>;
  openIssues(): Promise<IssueSummary[]>;
  issue(number: number): Promise<Issue>;
}

/** A run's request, by its number or, if the forge does not give it so, among the open ones. */
export function linkedRequest(
  client: ProjectClient,
  { number, head }: PullRequestLink,
): Promise<RemotePullRequest> {
  return client.pullRequest(number).catch(async (error) => {
    const open = failedWith(error, "not-found") ? await client.findOpen(head) : null;
    if (open?.number === number) return open;
    throw error;
  });
}

/** Asks once about each author, one at a time, as the forges' rate limits prefer. */
export async function writersAmong<Author>(
  authors: readonly Author[],
  canWrite: (author: Author) => Promise<boolean>,
): Promise<Set<Author>> {
  const writers = new Set<Author>();
  for (const author of new Set(authors)) {
    if (await canWrite(author)) writers.add(author);
  }
  return writers;
}
