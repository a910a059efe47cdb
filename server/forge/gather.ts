import { redact } from "@/lib/agents/redact";
import {
  answeredKeys,
  type CommentChoice,
  checkFeedback,
  commentFeedback,
  distrusted,
  failedChecks,
  newComments,
  passedNames,
} from "@/lib/forge/feedback";
import type { Check, ForgeComment } from "@/lib/forge/forge";
import { cut } from "@/lib/forge/markdown";
import { printable } from "@/lib/printable";
import { type Feedback, isNew, isTried } from "@/lib/run/delivery/feedback";
import { resolveCommit } from "@/server/git/refs";
import { knownSecrets } from "@/server/process/environment";
import type { Note, ProjectClient } from "./client";
import type { Visit } from "./incoming";
import { failedWith } from "./transport";

/** More would not fit in a fixer's prompt. The rest are taken by the next sync. */
const MOST_PER_SYNC = 50;
/** As much as an agent would be given of it. */
const MOST_SHOWN_CHARACTERS = 20_000;

export type Trust = Pick<CommentChoice, "fromAnyone" | "accepted">;

export const WRITERS_ONLY: Trust = { fromAnyone: false, accepted: [] };

export interface Gathered {
  /** New threads, and checks that fail. A check's log is not in it yet. */
  feedback: Feedback[];
  failed: Check[];
  passed: string[];
  /** Comments left out because the forge did not confirm that their authors can write. */
  skipped: Pick<ForgeComment, "key" | "author" | "url" | "body">[];
  /** New feedback past the limit of one sync. */
  remaining: number;
  /** What the forge would not show. */
  notes: string[];
}

async function readComments(
  { run, project, request }: Visit,
  trust: Trust,
  note: Note,
): Promise<{ comments: ForgeComment[]; choice: CommentChoice }> {
  const self = project.connection.account.login;
  const listed = await project.client.comments(request);
  const taken = new Set([...(run.pullRequest?.taken ?? []), ...answeredKeys(listed, self)]);
  const choice = { ...trust, taken, self };
  const mayBeResolved = newComments(listed, choice).some(({ place }) => place);
  const resolved = mayBeResolved ? await project.client.resolvedThreads(request, note) : [];
  const comments = listed.map((comment) =>
    resolved.includes(comment.thread) ? { ...comment, resolved: true } : comment,
  );
  return { comments, choice };
}

function redacted(feedback: Feedback): Feedback {
  const secrets = knownSecrets();
  const detail = feedback.detail && redact(feedback.detail, secrets);
  return { ...feedback, title: redact(feedback.title, secrets), detail };
}

/** Reads a pull request's comments and checks. It is cheap enough to do at every poll. */
export async function gatherFeedback(visit: Visit, trust: Trust): Promise<Gathered> {
  const { run, project, request } = visit;
  const head = request.headCommit;
  const notes: string[] = [];
  const note: Note = (text) => notes.push(text);
  const { comments, choice } = await readComments(visit, trust, note);
  const checks = await project.client.checks(request, note);
  const failed = failedChecks(checks);
  const found = [
    ...commentFeedback(comments, choice, head),
    ...failed.map((check) => checkFeedback(check, head, "")),
  ].filter((each) => isNew(run, each) || isTried(run, each));
  return {
    feedback: found.slice(0, MOST_PER_SYNC).map(redacted),
    failed,
    passed: passedNames(checks),
    skipped: distrusted(comments, choice).map(({ key, author, url, body }) => ({
      key,
      author,
      url,
      body: cut(redact(printable(body), knownSecrets()), MOST_SHOWN_CHARACTERS),
    })),
    remaining: Math.max(0, found.length - MOST_PER_SYNC),
    notes,
  };
}

async function logOf(client: ProjectClient, { job }: Check): Promise<string> {
  if (job === null) return "";
  return client.jobLog(job).catch((error) => {
    // A log may have expired, and the failure is worth fixing without it.
    if (failedWith(error, "forbidden", "not-found", "forge-refused", "redirected")) return "";
    throw error;
  });
}

/** A line means something only in a commit that is here to be read. */
async function anchored({ repository, run }: Visit, feedback: Feedback): Promise<Feedback> {
  const isHere =
    /^[0-9a-f]{40,64}$/.test(feedback.commit) && (await resolveCommit(repository, feedback.commit));
  return isHere ? feedback : { ...feedback, commit: run.tip, line: null, endLine: undefined };
}

/** The feedback as a fixer needs it, once the commits that it is about have been fetched. */
export async function forFixer(visit: Visit, { feedback, failed }: Gathered): Promise<Feedback[]> {
  const { project, request } = visit;
  const whole: Feedback[] = [];
  for (const item of feedback) {
    const { about } = item;
    const check = about.kind === "check" && failed.find(({ name }) => name === about.name);
    const logged =
      check && checkFeedback(check, request.headCommit, await logOf(project.client, check));
    whole.push(await anchored(visit, logged ? redacted(logged) : item));
  }
  return whole;
}
