import type { z } from "zod";
import { holderOf } from "@/lib/batch/accept";
import type { BatchEffects, IssueTracker, StartedItem } from "@/lib/batch/carry-out";
import { isJoint, jointOf } from "@/lib/batch/joint";
import type { BaseCheck, Batch, Item, NewItem, Source } from "@/lib/batch/state";
import { wayOf } from "@/lib/batch/ways";
import type { Settings } from "@/lib/config/settings";
import { addsCommands } from "@/lib/run/commands";
import type { Sha } from "@/lib/run/state";
import { loadSettings } from "@/server/config/load";
import { ensureDriver } from "@/server/driver/background";
import type { BaseChecks } from "@/server/driver/start/base-checks";
import { newRunId } from "@/server/driver/start/create-run";
import { originProject } from "@/server/forge/origin";
import { pauseAfter } from "@/server/forge/transport";
import { followBranch } from "@/server/git/refs";
import { openRepository, type Repository } from "@/server/git/repository";
import { type Context, perform } from "@/server/operations/define";
import { visitAndRecord } from "@/server/operations/forge/look";
import { pullRequestCreate, pullRequestLook } from "@/server/operations/forge/pull-requests";
import { guardsFor } from "@/server/operations/guards";
import { resumeRun } from "@/server/operations/runs/resume-run";
import type { overridesSchema } from "@/server/operations/runs/run-input";
import { settingsForIssue, startFromText } from "@/server/operations/runs/start-from-text";
import { startRun } from "@/server/operations/runs/start-run";
import { stopRun } from "@/server/operations/runs/stop-run";
import { runsOfRequest } from "@/server/plan/history";
import { type BatchLog, batchLogs } from "@/server/store/batch-log";
import type { BatchHandle } from "@/server/store/open-batch";
import { isDriverAlive, openRun } from "@/server/store/open-run";
import { wayEffectsOf } from "./ways";

// What a batch does to runs and forges, each through the operation that a person would use.

export async function settingsFor(
  { repository, source }: { repository: string; source: Pick<Source, "kind"> },
  given: Partial<Settings>,
): Promise<Partial<Settings>> {
  return source.kind === "issue" ? settingsForIssue(repository, given) : given;
}

/** Names the batch, or else the run, that has this work already. */
export function whoHas(repository: Repository, item: NewItem): string | null {
  const batch = holderOf(
    item,
    batchLogs().map((log) => log.read()),
  );
  const { source } = item;
  if (batch || (source.kind !== "text" && source.kind !== "issue")) return batch?.id ?? null;
  const request =
    source.kind === "text"
      ? { text: source.text, issue: null }
      : { text: "", issue: source.number };
  const run = runsOfRequest(repository, request).find(({ state }) => state !== "dropped");
  return run ? `run ${run.id}` : null;
}

/** Starts that need the same check at the same time wait for one. */
function baseChecksOf(log: BatchLog): BaseChecks {
  const underWay = new Map<string, Promise<BaseCheck>>();
  return (key, check) => {
    const known = log.read().baseChecks[key];
    if (known) return Promise.resolve(known);
    const checking =
      underWay.get(key) ??
      check()
        .then((outcome) => {
          log.send({ type: "record-base-check", key, check: outcome });
          return outcome;
        })
        .finally(() => underWay.delete(key));
    underWay.set(key, checking);
    return checking;
  };
}

/** A batch from the browser reads the repository long after the person who approved it has gone. */
export function guardsOf(
  { authority }: Batch,
  root: string,
): Pick<Context, "consent" | "checkFile"> {
  const agreed = authority.commands;
  if (agreed === null) return {};
  const { consent, checkFile } = guardsFor(root);
  return { checkFile, consent: (commands) => addsCommands(agreed, commands) && consent(commands) };
}

function contextFor(batch: Batch, cwd: string, signal: AbortSignal): Context {
  const actor = { kind: batch.authority.by };
  return { cwd, actor, signal, progress: () => {}, ...guardsOf(batch, cwd) };
}

/** A joint run executes what was built for its features, so it is confined as the strictest of them. */
async function overridesFor(batch: Batch, item: StartedItem): Promise<Partial<Settings>> {
  const isOfIssue = ({ source, withdrawn }: Item): boolean =>
    source.kind === "issue" && withdrawn === null;
  const like = (isJoint(item) && batch.items.find(isOfIssue)) || item;
  const given = await settingsFor(like, batch.recipe.settings);
  const isOnlyGated =
    isJoint(item) && !(await loadSettings(item.repository, given)).settings.jointReview;
  return {
    ...given,
    ...(isOnlyGated && { review: false }),
    ...wayOf(batch).settingsOf(item),
    group: { name: batch.id, agents: batch.limits.concurrency },
  };
}

/** It is read at each try, so that a base that was red does not hold for a retry. */
async function baseOf({ isLate, repository, base, baseBranch }: Item): Promise<Sha> {
  if (!isLate || baseBranch === null) return base;
  return followBranch(await openRepository(repository), baseBranch, base);
}

async function start(handle: BatchHandle, item: StartedItem, context: Context): Promise<void> {
  const batch = handle.log.read();
  const { selection, spec, noPlan, queue } = batch.recipe;
  const shared = {
    id: item.run,
    base: await baseOf(item),
    baseBranch: item.baseBranch,
    into: wayOf(batch).targetOf(batch, item),
    queue,
    // They came in through the schema that they now go back to.
    settings: (await overridesFor(batch, item)) as z.input<typeof overridesSchema>,
  };
  const { source } = item;
  if (source.kind === "joint" || source.kind === "fixes" || batch.delivery.way === "project")
    return wayEffectsOf(batch).start(handle, item, shared, context);
  const asPart = { ...context, startsPart: jointOf(batch) !== null };
  if (source.kind === "plan") {
    const plan = { plan: source.path, spec: source.spec ?? spec, selection };
    await perform(startRun, { ...shared, ...plan }, asPart);
  } else {
    const request = source.kind === "text" ? { text: source.text } : { issue: source.number };
    await perform(startFromText, { ...shared, ...request, spec, noPlan, yes: true }, asPart);
  }
}

/** Returns once they have all stopped. */
export async function stopRuns(handle: BatchHandle): Promise<void> {
  const batch = handle.log.read();
  const { signal } = new AbortController();
  const moving = handle.runs().filter(([, run]) => isDriverAlive(run));
  await Promise.all(
    moving.map(([item, { log }]) =>
      perform(stopRun, { run: log.id }, contextFor(batch, item.repository, signal)),
    ),
  );
}

export function effectsFor(handle: BatchHandle, signal: AbortSignal): BatchEffects {
  const { log } = handle;
  const baseChecks = baseChecksOf(log);
  const contextOf = (repository: string): Context => ({
    ...contextFor(log.read(), repository, signal),
    baseChecks,
  });
  const trackers = new Map<string, IssueTracker>();
  return {
    read: () => log.read(),
    send: (intent) => log.send(intent),
    sights: () => handle.sights(),
    newRunId,
    start: (item) => start(handle, item, contextOf(item.repository)),
    wake: async ({ repository, run }) => ensureDriver(await openRun(repository, run)),
    async retry({ repository, run }) {
      await perform(resumeRun, { run }, contextOf(repository));
    },
    async stop({ repository, run }) {
      await perform(stopRun, { run }, contextOf(repository));
    },
    async publish({ repository, run }) {
      return (await perform(pullRequestCreate, { run }, contextOf(repository))).state;
    },
    deliver: ({ repository }, step) =>
      wayEffectsOf(log.read()).deliver(handle, step, contextOf(repository)),
    async lookAtPullRequest({ repository, run }, takesFeedback) {
      const context = contextOf(repository);
      if (takesFeedback) return (await perform(pullRequestLook, { run }, context)).state;
      return (await visitAndRecord(await openRun(repository, run), context)).request.state;
    },
    holderOf(item) {
      const repository = handle.repositories.get(item.repository);
      return repository ? whoHas(repository, item) : null;
    },
    async tracker(root) {
      // A token may have been renewed since the forge last refused it.
      if (log.read().outage) trackers.delete(root);
      const tracker =
        trackers.get(root) ??
        (await originProject(await openRepository(root), contextOf(root))).client;
      trackers.set(root, tracker);
      return tracker;
    },
    waitAfter: pauseAfter,
    isStopping: () => signal.aborted,
  };
}
