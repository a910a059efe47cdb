import path from "node:path";
import { redact } from "@/lib/agents/redact";
import {
  BODY_LIMIT,
  FORGE_WORDS,
  type PullRequestText,
  type RemotePullRequest,
  TITLE_LIMIT,
} from "@/lib/forge/forge";
import { cut } from "@/lib/forge/markdown";
import { Refused } from "@/lib/refusal";
import type { PullRequest } from "@/lib/run/delivery/types";
import type { Run } from "@/lib/run/state";
import type { Repository } from "@/server/git/repository";
import { knownSecrets } from "@/server/process/environment";
import { isAsStamped, stamped, unstamped } from "@/server/stamp";
import { runFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import type { RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { linkedRequest, type NewPullRequest } from "./client";
import { openProject, originProject, type Project } from "./origin";
import { describeRun, propose, refuseUnfinished } from "./proposal";
import { pushCommit } from "./remote-git";
import { failedWith, type Waiter } from "./transport";

export interface PublishOptions extends Partial<PullRequestText> {
  draft: boolean;
  base?: string;
  /** Opens another when the run's was merged or closed. */
  another: boolean;
}

export interface Published {
  request: RemotePullRequest;
  /** False when one was open already. */
  created: boolean;
  notes: string[];
}

/** The user's words where they gave any, within the forges' limits. */
function textOf(own: PullRequestText, given: Partial<PullRequestText>): PullRequestText {
  const secrets = knownSecrets();
  const title = redact(given.title ?? own.title, secrets).replace(/\s+/g, " ");
  const body = cut(redact(given.body ?? own.body, secrets), BODY_LIMIT);
  const isOwn = unstamped(body) === unstamped(own.body);
  return { title: cut(title, TITLE_LIMIT), body: isOwn ? stamped(body) : body };
}

function cutNotes({ title = "", body = "" }: Partial<PullRequestText>): string[] {
  return [
    title.length > TITLE_LIMIT && `The title was cut to ${TITLE_LIMIT} characters.`,
    body.length > BODY_LIMIT && `The body was cut to ${BODY_LIMIT} characters.`,
  ].filter((note) => note !== false);
}

/** What a person wrote on the forge is replaced only by text that the user gave. */
async function bringUpToDate(
  { client }: Project,
  existing: RemotePullRequest,
  text: PullRequestText,
  given: Partial<PullRequestText>,
): Promise<RemotePullRequest> {
  const mayReplace = given.body !== undefined || !existing.body || isAsStamped(existing.body);
  const title = given.title === undefined ? existing.title : text.title;
  const body = mayReplace ? text.body : existing.body;
  if (title === existing.title && unstamped(body) === unstamped(existing.body)) return existing;
  return client.update(existing, { title, body });
}

/** Keeps the evidence in the body true to the run, unless someone has edited the body. */
export async function refreshBody(
  repository: Repository,
  run: Run,
  project: Project,
  existing: RemotePullRequest,
): Promise<RemotePullRequest> {
  if (!isAsStamped(existing.body)) return existing;
  const text = textOf(await describeRun(repository, run, project), {});
  return bringUpToDate(project, existing, text, {});
}

async function create(project: Project, request: NewPullRequest): Promise<Published> {
  try {
    return { request: await project.client.create(request), created: true, notes: [] };
  } catch (error) {
    if (request.draft && failedWith(error, "no-drafts")) {
      const note = "This repository has no drafts, so it was opened as ready for review.";
      return { ...(await create(project, { ...request, draft: false })), notes: [note] };
    }
    // With no clear answer it may exist all the same, so it is looked for and never sent twice.
    if (!failedWith(error, "already-exists", "forge-down", "unreachable")) throw error;
    const found = await project.client.findOpen(request.head);
    if (!found) throw error;
    return { request: found, created: !failedWith(error, "already-exists"), notes: [] };
  }
}

export function endedRefusal(link: PullRequest, state: RemotePullRequest["state"]): Refused {
  const { request, sign } = FORGE_WORDS[link.forge];
  const reopen = state === "closed" ? "Reopen it on the forge, or open" : "For newer work, open";
  return new Refused(
    "pull-request-ended",
    `The ${request} ${sign}${link.number} is ${state}: ${link.url}`,
    `${reopen} another with \`weft pr --another\`.`,
  );
}

/** The run's own, if it is still open. */
async function revisit(
  { repository, log }: RunHandle,
  link: PullRequest,
  options: PublishOptions,
  waiter: Waiter,
): Promise<Published | null> {
  const project = await openProject(link.host, link.repository, waiter);
  const existing = await linkedRequest(project.client, link);
  const run = send(log, { type: "observe-pull-request", ended: existing.state !== "open" });
  if (existing.state !== "open") {
    if (options.another) return null;
    throw endedRefusal(link, existing.state);
  }
  const hasText = options.title !== undefined || options.body !== undefined;
  const text = hasText && textOf(await describeRun(repository, run, project), options);
  const request = text ? await bringUpToDate(project, existing, text, options) : existing;
  return { request, created: false, notes: cutNotes(options) };
}

async function open(
  handle: RunHandle,
  options: PublishOptions,
  waiter: Waiter,
): Promise<Published> {
  const { repository, log } = handle;
  const run = log.read();
  refuseUnfinished(run);
  const project = await originProject(repository, waiter);
  const proposal = await propose({ repository, run, project }, options.base, waiter);
  const { head, base, commit } = proposal;
  if (proposal.needsPush) {
    waiter.progress(`Pushing ${head}`);
    await pushCommit(repository, project.remote, { commit, branch: head }, waiter);
  }

  const { kind: forge, host } = project.connection;
  waiter.progress(`Opening the ${FORGE_WORDS[forge].request}`);
  const text = textOf(await describeRun(repository, run, project), options);
  const existing = await project.client.findOpen(head);
  const published = existing
    ? { request: await bringUpToDate(project, existing, text, options), created: false, notes: [] }
    : await create(project, { ...text, head, base, draft: options.draft });
  const { number, url, base: actualBase } = published.request;
  const link = {
    forge,
    host,
    repository: project.repository.id,
    number,
    url,
    head,
    base: actualBase,
  };
  send(log, { type: "record-pull-request", link, commit: run.tip });
  return { ...published, notes: [...proposal.notes, ...published.notes, ...cutNotes(options)] };
}

/** Pushes the result and opens its pull request, or finds the one that is open. */
export function publish(
  handle: RunHandle,
  options: PublishOptions,
  waiter: Waiter,
): Promise<Published> {
  const lock = path.join(runFolder(handle.repository, handle.log.id), "pull-request.lock");
  return withLock(lock, async () => {
    const link = handle.log.read().pullRequest;
    const known = link && (await revisit(handle, link, options, waiter));
    return known ?? open(handle, options, waiter);
  });
}
