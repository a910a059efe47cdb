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
import { withSection } from "@/lib/forge/sections";
import { Refused } from "@/lib/refusal";
import { DRIVER } from "@/lib/run/actors";
import type { Inheritance, PullRequest, PullRequestLink } from "@/lib/run/delivery/types";
import { openFindings } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import type { Repository } from "@/server/git/repository";
import { knownSecrets } from "@/server/process/environment";
import { isAsStamped, stamped, unstamped } from "@/server/stamp";
import { runFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import type { RunHandle } from "@/server/store/open-run";
import { ask, send } from "@/server/store/send";
import { runLogs } from "@/server/store/store";
import { linkedRequest, type NewPullRequest } from "./client";
import { endedRequest } from "./ended-request";
import { isPersonal, linkedProject, originProject, type Project } from "./origin";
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
  /** False when the forge had it already. */
  created: boolean;
  notes: string[];
}

/** Someone has written the body on the forge, so it is not Weft's to change. */
export function isHandWritten({ body }: RemotePullRequest): boolean {
  return body !== "" && !isAsStamped(body);
}

/** What Weft would write: this run's description, beside those of others that added to it. */
export async function ownText(
  repository: Repository,
  run: Run,
  project: Project,
  existing: RemotePullRequest | null,
): Promise<PullRequestText> {
  const own = await describeRun(repository, run, project);
  if (!existing || !isAsStamped(existing.body)) return own;
  // A run that was killed as it opened the pull request has no record of that.
  const isFirst = run.pullRequest?.url === existing.url || existing.body.includes(run.id);
  const section = { run: run.id, text: own.body, isFirst };
  return { ...own, body: withSection(unstamped(existing.body), section) };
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
  repository: Repository,
  run: Run,
  project: Project,
  existing: RemotePullRequest,
  given: Partial<PullRequestText>,
): Promise<RemotePullRequest> {
  const text = textOf(await ownText(repository, run, project, existing), given);
  const mayReplace = given.body !== undefined || !isHandWritten(existing);
  const title = given.title === undefined ? existing.title : text.title;
  const body = mayReplace ? text.body : existing.body;
  if (title === existing.title && unstamped(body) === unstamped(existing.body)) return existing;
  return project.client.update(existing, { title, body });
}

/** Keeps the evidence in the body true to the run, unless someone has edited the body. */
export async function refreshBody(
  repository: Repository,
  run: Run,
  project: Project,
  existing: RemotePullRequest,
): Promise<RemotePullRequest> {
  if (!isAsStamped(existing.body)) return existing;
  return bringUpToDate(repository, run, project, existing, {});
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

export function endedRefusal(link: PullRequestLink, state: RemotePullRequest["state"]): Refused {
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
  const project = await linkedProject(link, waiter);
  const existing = await linkedRequest(project.client, link);
  const run = send(log, { type: "observe-pull-request", ended: existing.state !== "open" });
  if (existing.state !== "open") {
    if (options.another) return null;
    throw endedRefusal(link, existing.state);
  }
  const hasText = options.title !== undefined || options.body !== undefined;
  const request = hasText
    ? await bringUpToDate(repository, run, project, existing, options)
    : existing;
  return { request, created: false, notes: cutNotes(options) };
}

/** Goes on from where earlier runs left a pull request, and has them stop looking after it. */
function takeOver({ repository, log }: RunHandle, url: string): Inheritance {
  const inherits: Inheritance = { taken: [], rounds: 0 };
  for (const other of runLogs(repository)) {
    const earlier = other.read();
    if (other.id === log.id || earlier.pullRequest?.url !== url) continue;
    const { taken, items, rounds } = earlier.pullRequest;
    const unfixed = openFindings(earlier).flatMap(
      ({ id }) => items.find(({ finding }) => finding === id)?.keys ?? [],
    );
    const settled = taken.filter((key) => !unfixed.includes(key));
    inherits.taken = [...new Set([...inherits.taken, ...settled])];
    inherits.rounds = Math.max(inherits.rounds, rounds);
    send(other, { type: "pass-on-pull-request", to: log.id });
  }
  return inherits;
}

function linkTo(project: Project, { number, url, head, base }: RemotePullRequest): PullRequestLink {
  const { connection, source, remote } = project;
  const fork = {
    repository: source.repository.id,
    remote: source.remote.name,
    baseRemote: remote.name,
  };
  return {
    forge: connection.kind,
    host: connection.host,
    repository: project.repository.id,
    number,
    url,
    head,
    base,
    ...(fork.repository !== project.repository.id && { fork }),
  };
}

function recordEnded({ log }: RunHandle, project: Project, request: RemotePullRequest): Published {
  const link = linkTo(project, request);
  ask(log, DRIVER, [
    { type: "record-pull-request", link, commit: log.read().tip },
    { type: "observe-pull-request", ended: true },
  ]);
  const { message, hint } = endedRefusal(link, request.state).refusal;
  return { request, created: false, notes: [`${message} ${hint}`] };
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
  const ended =
    !options.another && (await endedRequest({ repository, run, project }, options.base));
  if (ended) return recordEnded(handle, project, ended);
  const proposal = await propose({ repository, run, project }, options.base, waiter);
  const { head, base, commit } = proposal;
  if (proposal.needsPush) {
    waiter.progress(`Pushing ${head}`);
    await pushCommit(repository, project.source.remote, { commit, branch: head }, waiter);
  }

  waiter.progress(`Opening the ${FORGE_WORDS[project.connection.kind].request}`);
  const existing = await project.client.findOpen(head);
  const published = existing
    ? {
        request: await bringUpToDate(repository, run, project, existing, options),
        created: false,
        notes: [],
      }
    : await create(project, {
        ...textOf(await ownText(repository, run, project, null), options),
        head,
        base,
        draft: options.draft,
        maintainersMayPush: isPersonal(project.source.repository, project.connection),
      });
  const link = linkTo(project, published.request);
  const inherits = existing ? takeOver(handle, link.url) : undefined;
  send(log, { type: "record-pull-request", link, commit: run.tip, inherits });
  return { ...published, notes: [...proposal.notes, ...published.notes, ...cutNotes(options)] };
}

/** Pushes the result and opens its pull request, or finds the one that it has. */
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
