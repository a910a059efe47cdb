import type { Octokit } from "@octokit/rest";
import { type ForgeComment, webLink } from "@/lib/forge/forge";
import { MOST_PAGES, type Note, writersAmong } from "./client";
import { allPages, type Where } from "./github-pages";
import { failedWith, ifHidden } from "./transport";

type Lines = { line: number | null; endLine?: number };

interface Authored {
  user: { login: string } | null;
  author_association?: string;
}

/**
 * Being a member or a collaborator is not write access, so each author's permission is asked.
 * GitHub tells that only to a writer, and `onRefusal` hears when it would not.
 */
export function githubWriters(
  octokit: Octokit,
  where: Where,
  comments: readonly Authored[],
  onRefusal: () => void = () => {},
): Promise<Set<string>> {
  const logins = comments.flatMap(({ user }) => user?.login ?? []);
  return writersAmong(logins, async (username) => {
    const isOwner = comments.some(
      ({ user, author_association }) => user?.login === username && author_association === "OWNER",
    );
    if (isOwner) return true;
    const reply = await octokit.rest.repos
      .getCollaboratorPermissionLevel({ ...where, username })
      .catch((error) => {
        if (failedWith(error, "forbidden")) onRefusal();
        return ifHidden(null)(error);
      });
    return ["admin", "write"].includes(reply?.data.permission ?? "");
  });
}

/** For `.catch`: an older server, or a token that GraphQL turns down. */
function ifQueryRefused(tell: () => void = () => {}): (error: unknown) => string[] {
  return (error) => {
    const isRefused = error instanceof Error && error.name === "GraphqlResponseError";
    if (!isRefused && !failedWith(error, "forbidden", "not-found", "forge-refused")) throw error;
    tell();
    return [];
  };
}

const REVIEWERS_QUERY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviews(last: 100) { nodes { author { login } authorCanPushToRepository } }
    }
  }
}`;

interface Reviews {
  nodes: { author: { login: string } | null; authorCanPushToRepository: boolean }[];
}

/** Anyone may ask this, so it serves for a pull request from a fork. */
async function reviewersWhoWrite(
  octokit: Octokit,
  where: Where,
  number: number,
): Promise<string[]> {
  const reply: { repository: { pullRequest: { reviews: Reviews } } } = await octokit.graphql(
    REVIEWERS_QUERY,
    { ...where, number },
  );
  return reply.repository.pullRequest.reviews.nodes.flatMap((review) =>
    review.authorCanPushToRepository && review.author ? review.author.login : [],
  );
}

const THREADS_QUERY = `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`;

interface Threads {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  nodes: { isResolved: boolean; comments: { nodes: { fullDatabaseId: string }[] } }[];
}

/** The id of each resolved thread's first comment. Only GraphQL knows them. */
async function queryResolved(octokit: Octokit, where: Where, number: number): Promise<string[]> {
  const resolved: string[] = [];
  let after: string | null = null;
  for (let page = 1; page <= MOST_PAGES; page++) {
    const reply: { repository: { pullRequest: { reviewThreads: Threads } } } =
      await octokit.graphql(THREADS_QUERY, { ...where, number, after });
    const { nodes, pageInfo } = reply.repository.pullRequest.reviewThreads;
    for (const { isResolved, comments } of nodes) {
      if (isResolved) resolved.push(...comments.nodes.map((first) => first.fullDatabaseId));
    }
    if (!pageInfo.hasNextPage) break;
    after = pageInfo.endCursor;
  }
  return resolved;
}

const LINE_THREAD = "line-";

export async function resolvedThreads(
  octokit: Octokit,
  where: Where,
  number: number,
  note: Note,
): Promise<string[]> {
  const firsts = await queryResolved(octokit, where, number).catch(
    ifQueryRefused(() =>
      note("The forge did not say which threads are resolved, so all count as open."),
    ),
  );
  return firsts.map((id) => LINE_THREAD + id);
}

/** Only comments on lines have threads. Any other is answered by one more comment. */
export async function githubReply(
  octokit: Octokit,
  where: Where,
  { number, thread, body }: { number: number; thread: string; body: string },
): Promise<void> {
  const { pulls, issues } = octokit.rest;
  if (thread.startsWith(LINE_THREAD)) {
    const comment_id = Number(thread.slice(LINE_THREAD.length));
    await pulls.createReplyForReviewComment({ ...where, pull_number: number, comment_id, body });
  } else {
    await issues.createComment({ ...where, issue_number: number, body });
  }
}

function linesOf(start: number | null | undefined, end: number | null): Lines {
  return start && end && start < end ? { line: start, endLine: end } : { line: end };
}

export async function githubComments(
  octokit: Octokit,
  where: Where,
  number: number,
): Promise<ForgeComment[]> {
  const { pulls, issues } = octokit.rest;
  const pull = { ...where, pull_number: number };
  const inline = await allPages((page) => pulls.listReviewComments({ ...pull, ...page }));
  const allReviews = await allPages((page) => pulls.listReviews({ ...pull, ...page }));
  const general = await allPages((page) =>
    issues.listComments({ ...where, issue_number: number, ...page }),
  );
  // An approval's text asks for nothing, and a pending or dismissed review does not stand.
  const reviews = allReviews.filter(
    ({ state, body }) => body && ["CHANGES_REQUESTED", "COMMENTED"].includes(state),
  );
  const unsent = allReviews.filter(({ state }) => state === "PENDING").map(({ id }) => id);
  const sent = inline.filter((comment) => !unsent.includes(comment.pull_request_review_id ?? 0));
  let isOutsider = false;
  const writers = await githubWriters(octokit, where, [...sent, ...reviews, ...general], () => {
    isOutsider = true;
  });
  if (isOutsider && allReviews.length > 0) {
    const reviewers = await reviewersWhoWrite(octokit, where, number).catch(ifQueryRefused());
    for (const login of reviewers) writers.add(login);
  }

  const toComment = (
    key: string,
    reply: Authored & { body?: string; html_url: string },
  ): ForgeComment => ({
    key,
    thread: key,
    author: reply.user?.login ?? "ghost",
    authorCanWrite: writers.has(reply.user?.login ?? ""),
    body: reply.body ?? "",
    url: webLink(reply.html_url),
    resolved: false,
    place: null,
  });
  return [
    ...reviews.map((review) => toComment(`review-${review.id}`, review)),
    ...sent.map((comment) => {
      const first = String(comment.in_reply_to_id ?? comment.id);
      // An outdated comment has a line only in the commit it was made on.
      const [start, end, commit] = comment.line
        ? [comment.start_line, comment.line, comment.commit_id]
        : [comment.original_start_line, comment.original_line ?? null, comment.original_commit_id];
      // Lines on the left are of the old version, and mean nothing in this commit.
      const lines = linesOf(
        comment.start_side === "LEFT" ? null : start,
        comment.side === "LEFT" ? null : end,
      );
      return {
        ...toComment(`line-${comment.id}`, comment),
        thread: LINE_THREAD + first,
        place: { file: comment.path, ...lines, commit },
      };
    }),
    ...general.map((comment) => toComment(`comment-${comment.id}`, comment)),
  ];
}
