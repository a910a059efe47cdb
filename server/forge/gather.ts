import { redact } from "@/lib/agents/redact";
import {
  type CommentChoice,
  checkFeedback,
  checkKey,
  commentFeedback,
  distrusted,
} from "@/lib/forge/feedback";
import type { Check, ForgeComment, RemotePullRequest } from "@/lib/forge/forge";
import type { Feedback } from "@/lib/run/delivery/accept";
import type { Run } from "@/lib/run/state";
import { resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { knownSecrets } from "@/server/process/environment";
import type { Note, ProjectClient } from "./client";
import { failedWith } from "./transport";

/** More would not fit in a fixer's prompt. The rest are taken by the next sync. */
const MOST_PER_SYNC = 50;

export interface Gathered {
  feedback: Feedback[];
  /** Comments left out because the forge did not confirm that their authors can write. */
  skipped: Pick<ForgeComment, "key" | "author" | "url">[];
  /** New feedback past the limit of one sync. */
  remaining: number;
  /** What the forge would not show. */
  notes: string[];
}

async function logOf(client: ProjectClient, job: Check["job"]): Promise<string> {
  if (job === null) return "";
  return client.jobLog(job).catch((error) => {
    // A log may have expired, and the failure is worth fixing without it.
    if (failedWith(error, "forbidden", "not-found", "forge-refused", "redirected")) return "";
    throw error;
  });
}

/** A line means something only in a commit that is here to be read. */
async function anchored(repository: Repository, run: Run, feedback: Feedback): Promise<Feedback> {
  const commit = /^[0-9a-f]{40,64}$/.test(feedback.commit)
    ? await resolveCommit(repository, feedback.commit)
    : null;
  const secrets = knownSecrets();
  return {
    ...feedback,
    ...(commit === null && { commit: run.tip, line: null, endLine: undefined }),
    title: redact(feedback.title, secrets),
    detail: feedback.detail && redact(feedback.detail, secrets),
  };
}

/** The comments and failed checks that no earlier sync took. */
export async function gatherFeedback(
  { repository, run, client }: { repository: Repository; run: Run; client: ProjectClient },
  request: RemotePullRequest,
  trust: Omit<CommentChoice, "taken">,
): Promise<Gathered> {
  const head = request.headCommit;
  const choice = { taken: new Set(run.pullRequest?.taken), ...trust };
  const notes: string[] = [];
  const note: Note = (text) => notes.push(text);
  const listed = await client.comments(request);
  const resolved = listed.some(({ place }) => place)
    ? await client.resolvedThreads(request, note)
    : [];
  const comments = listed.map((each) => ({
    ...each,
    resolved: each.resolved || resolved.includes(each.thread),
  }));
  const threads = commentFeedback(comments, choice, head);
  const failed = (await client.checks(request, note)).filter(
    (check) =>
      check.state === "failed" && !check.redundant && !choice.taken.has(checkKey(check, head)),
  );

  const found = threads.slice(0, MOST_PER_SYNC);
  for (const check of failed.slice(0, MOST_PER_SYNC - found.length)) {
    found.push(checkFeedback(check, head, await logOf(client, check.job)));
  }
  const feedback: Feedback[] = [];
  for (const item of found) feedback.push(await anchored(repository, run, item));
  return {
    feedback,
    skipped: distrusted(comments, choice).map(({ key, author, url }) => ({ key, author, url })),
    remaining: threads.length + failed.length - found.length,
    notes,
  };
}
