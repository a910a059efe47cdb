import type {
  Account,
  Check,
  ForgeComment,
  Issue,
  IssueState,
  IssueSummary,
  Labeller,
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
  /** From a fork: the maintainers of the repository may push to the branch. */
  maintainersMayPush?: boolean;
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
  /** `fork` is the repository that holds the branches of its requests, if that is another. */
  project(id: string, fork?: string): ProjectClient;
}

/** The same, about one repository's issues. */
export interface IssueClient {
  /** The most recently updated. */
  openIssues(): Promise<IssueSummary[]>;
  /** Every open issue with the label, oldest first. */
  labelledIssues(label: string): Promise<IssueSummary[]>;
  /** Who set the label last; null if the forge does not say, or it was removed since. */
  labelledBy(number: number, label: string): Promise<Labeller | null>;
  issueState(number: number): Promise<IssueState>;
  issue(number: number): Promise<Issue>;
}

/** And about its pull requests. */
export interface ProjectClient extends IssueClient {
  /** The open request from this branch of ours, whatever its base. */
  findOpen(head: string): Promise<RemotePullRequest | null>;
  /** Every request from it, also those that were merged or closed. */
  requestsFrom(head: string): Promise<RemotePullRequest[]>;
  create(request: NewPullRequest): Promise<RemotePullRequest>;
  update(existing: RemotePullRequest, text: PullRequestText): Promise<RemotePullRequest>;
  pullRequest(number: number): Promise<RemotePullRequest>;
  comments(request: RemotePullRequest): Promise<ForgeComment[]>;
  /** The threads that are resolved, where the comments do not say. It cannot be conditional. */
  resolvedThreads(request: RemotePullRequest, note: Note): Promise<string[]>;
  reply(request: RemotePullRequest, thread: string, body: string): Promise<void>;
  checks(request: RemotePullRequest, note: Note): Promise<Check[]>;
  jobLog(job: NonNullable<Check["job"]>): Promise<string>;
}

export const GONE: IssueState = { open: false, labels: [] };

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
