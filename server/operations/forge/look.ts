import type { RemotePullRequest } from "@/lib/forge/forge";
import { orThrow } from "@/lib/refusal";
import { DRIVER } from "@/lib/run/actors";
import { conflictKey, isNew, isTried, type News, noPullRequest } from "@/lib/run/delivery/feedback";
import { isUpToDate, roundsLeft } from "@/lib/run/delivery/pull-request";
import type { LeftItem, PullRequest } from "@/lib/run/delivery/types";
import { allNeeds } from "@/lib/run/needs";
import { standing } from "@/lib/run/standing";
import type { Finding, Run } from "@/lib/run/state";
import { ensureDriver } from "@/server/driver/background";
import { hasWorkToDo } from "@/server/driver/driver";
import { Notifier } from "@/server/driver/notifier";
import { linkedRequest } from "@/server/forge/client";
import {
  forFixer,
  type Gathered,
  gatherFeedback,
  type Trust,
  WRITERS_ONLY,
} from "@/server/forge/gather";
import { incomingCommits, type Visit } from "@/server/forge/incoming";
import { linkedProject } from "@/server/forge/origin";
import { endedRefusal, refreshBody } from "@/server/forge/publish";
import { ForgeError, failedWith, ifHidden, type Waiter } from "@/server/forge/transport";
import type { Context } from "@/server/operations/define";
import { isDriverAlive, observe, type RunHandle } from "@/server/store/open-run";
import { ask, type Sent, send } from "@/server/store/send";

/** What was sent to the agents. */
interface Taken {
  findings: Pick<Finding, "id" | "title" | "file" | "line">[];
  /** Commits that others pushed are being merged. */
  pulledCommits: boolean;
  /** The base is being merged, since the pull request conflicts with it. */
  mergesBase: boolean;
}

const NOTHING: Taken = { findings: [], pulledCommits: false, mergesBase: false };

export function linkOf(run: Run): PullRequest {
  return run.pullRequest ?? orThrow(noPullRequest(run));
}

export async function driveIfDue(handle: RunHandle): Promise<void> {
  if (hasWorkToDo({ ...handle.log.read(), stopRequested: false })) await ensureDriver(handle);
}

export async function visitOf({ repository, log }: RunHandle, waiter: Waiter): Promise<Visit> {
  const link = linkOf(log.read());
  const project = await linkedProject(link, waiter);
  const request = await linkedRequest(project.client, link);
  return { repository, run: log.read(), project, request, waiter };
}

/** The same, and the run learns whether its pull request has ended. */
export async function visitAndRecord(handle: RunHandle, waiter: Waiter): Promise<Visit> {
  const visit = await visitOf(handle, waiter);
  const ended = visit.request.state !== "open";
  return { ...visit, run: send(handle.log, { type: "observe-pull-request", ended }) };
}

/** Closes the findings of checks that now pass, here and in the pull request's body. */
async function confirmChecks({ log }: RunHandle, visit: Visit, passed: string[]): Promise<void> {
  const { project, request } = visit;
  const seen = ask(log, DRIVER, [{ type: "observe-checks", head: request.headCommit, passed }]);
  if (seen.events.length === 0) return;
  // Read again, since someone may have edited the body meanwhile.
  const current = await linkedRequest(project.client, linkOf(seen.run));
  await refreshBody(visit.repository, seen.run, project, current).catch(ifHidden(null));
}

function briefNews({ headCommit, conflicts }: RemotePullRequest, { feedback }: Gathered): News {
  return { head: headCommit, conflicts, feedback, incoming: null };
}

/** With the commits and logs that agents need, which cost more to get. */
async function wholeNews(visit: Visit, gathered: Gathered): Promise<News> {
  const incoming = await incomingCommits(visit);
  const feedback = await forFixer(visit, gathered);
  return { ...briefNews(visit.request, gathered), feedback, incoming };
}

function takenBy({ run, events }: Sent, { incoming }: News): Taken {
  const merges = events.some(({ type }) => type === "target-moved");
  const findings = events
    .flatMap((event) => (event.type === "changes-requested" ? event.findings : []))
    .flatMap((id) => run.findings.get(id) ?? [])
    .map(({ id, title, file, line }) => ({ id, title, file, line }));
  const mergesBase = merges && incoming?.isBase === true;
  return { findings, pulledCommits: merges && !mergesBase, mergesBase };
}

export interface Synced extends Taken, Pick<Gathered, "skipped" | "remaining" | "notes"> {
  run: string;
  url: string;
  /** The titles of checks that fail as they did before the fixer had them. */
  stillFailing: string[];
}

/** Takes all that is new, because a person asks. */
export async function syncFeedback(
  handle: RunHandle,
  { retry, ...trust }: Trust & { retry: boolean },
  context: Context,
): Promise<Synced> {
  const { log } = handle;
  const visit = await visitAndRecord(handle, context);
  const link = linkOf(visit.run);
  if (visit.request.state !== "open") throw endedRefusal(link, visit.request.state);
  try {
    context.progress("Reading comments and checks");
    const gathered = await gatherFeedback(visit, trust);
    await confirmChecks(handle, visit, gathered.passed);
    const news = await wholeNews(visit, gathered);
    const sent = ask(log, context.actor, [{ type: "take-feedback", ...news, retry }]);
    const { skipped, remaining, notes } = gathered;
    const tried = news.feedback.filter((each) => isTried(sent.run, each));
    const stillFailing = tried.map(({ title }) => title);
    const leftOut = { skipped, remaining, notes, stillFailing };
    return { run: log.id, url: link.url, ...takenBy(sent, news), ...leftOut };
  } finally {
    await driveIfDue(handle);
  }
}

async function tendFeedback(handle: RunHandle, visit: Visit): Promise<Taken> {
  const { run, request } = visit;
  const gathered = await gatherFeedback(visit, WRITERS_ONLY);
  await confirmChecks(handle, visit, gathered.passed);
  const conflict = request.conflicts ? [{ keys: [conflictKey(request.headCommit)] }] : [];
  const isDue =
    roundsLeft(run) > 0 && [...gathered.feedback, ...conflict].some((each) => isNew(run, each));
  const news = isDue ? await wholeNews(visit, gathered) : briefNews(request, gathered);
  const sent = ask(handle.log, DRIVER, [{ type: "tend-feedback", ...news }]);
  const isLeft = sent.events.some(({ type }) => type === "feedback-left");
  if (isLeft) await tellUser(handle);
  if (sent.events.length > 0) await driveIfDue(handle);
  return takenBy(sent, news);
}

/** It is the driver that runs the `notify` command, and a run at rest has none. */
export async function tellUser(handle: RunHandle): Promise<void> {
  if (!isDriverAlive(handle)) await new Notifier(handle).finish();
}

function lacksDriver(handle: RunHandle): boolean {
  const { run, observed } = observe(handle);
  return standing(run, observed).state === "interrupted" && !run.stopRequested && !run.driverFault;
}

/** Takes up what broke off. A driver that a person stopped, or that gave up, is not replaced. */
async function carryOn(handle: RunHandle): Promise<void> {
  // Asked first, because a delivery that is tried again lacks a driver too, though none has died.
  const hasDied = lacksDriver(handle);
  if (hasDied && send(handle.log, { type: "revive-driver" }).driverFault) await tellUser(handle);
  send(handle.log, { type: "retry-delivery" });
  if (lacksDriver(handle)) await ensureDriver(handle);
}

/** The refusal of each forge that has asked for a rest. One process may look after many runs. */
const limits = new Map<string, ForgeError>();

async function unlessLimited<Value>(host: string, asking: () => Promise<Value>): Promise<Value> {
  const limit = limits.get(host);
  if (limit && (limit.retryAt ?? 0) > Date.now()) throw limit;
  return asking().catch((error) => {
    if (error instanceof ForgeError && failedWith(error, "rate-limited")) limits.set(host, error);
    throw error;
  });
}

export interface Look extends Taken {
  run: string;
  url: string;
  state: RemotePullRequest["state"];
  roundsLeft: number;
  /** What Weft will not send to an agent by itself. */
  left: readonly LeftItem[];
  needsPerson: boolean;
}

/** Does what is due on a pull request, with nobody asking. Repeating it does nothing twice. */
export async function lookAfter(handle: RunHandle, waiter: Waiter): Promise<Look> {
  const { log } = handle;
  const { state, taken } = await unlessLimited(linkOf(log.read()).host, async () => {
    const visit = await visitAndRecord(handle, waiter);
    const { state } = visit.request;
    if (state !== "open" || linkOf(visit.run).successor) return { state, taken: NOTHING };
    await carryOn(handle);
    return { state, taken: isUpToDate(visit.run) ? await tendFeedback(handle, visit) : NOTHING };
  });
  const { run, observed } = observe(handle);
  const { url, left, ended } = linkOf(run);
  const needs = allNeeds(run, standing(run, observed), observed.now);
  const needsPerson = !ended && needs.some(({ until }) => until === null);
  return { run: run.id, url, state, ...taken, roundsLeft: roundsLeft(run), left, needsPerson };
}
