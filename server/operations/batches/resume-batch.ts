import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { featuresOf, isJoint, leaveOutFault, whyLeftOut } from "@/lib/batch/joint";
import { membersOf, projectOf } from "@/lib/batch/project/members";
import { lateApplyFault } from "@/lib/batch/project/status";
import { itemsToResume } from "@/lib/batch/schedule";
import type { Batch, Item } from "@/lib/batch/state";
import { wayOf } from "@/lib/batch/ways";
import type { Settings } from "@/lib/config/settings";
import { type Refusal, Refused, refuseFaults } from "@/lib/refusal";
import { runNeeds } from "@/lib/run/needs";
import { isApplied } from "@/lib/run/queries";
import { standing } from "@/lib/run/standing";
import { ensureBatchDriver } from "@/server/driver/background";
import { branchFault, setupFaults } from "@/server/driver/start/preflight";
import { hasQueueUrl, noQueueNamed } from "@/server/executors/queue-choice";
import { openRepository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import { startingSettings } from "@/server/operations/runs/begin-run";
import { rereadRun } from "@/server/operations/runs/resume-run";
import { pullRequestFault } from "@/server/operations/runs/run-input";
import { type BatchHandle, openBatch } from "@/server/store/open-batch";
import { observe } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import {
  batchId,
  type GivenTerms,
  refuseAgents,
  termFaults,
  termFields,
  termsOf,
  withBudgetOf,
} from "./batch-input";

/** The runs that are not finished take up new settings, and get no fresh attempts by it. */
async function passOn(
  handle: BatchHandle,
  changes: { settings: Partial<Settings>; into?: string },
  context: Context,
): Promise<void> {
  const sights = handle.sights();
  for (const [item, { repository, log }] of handle.runs()) {
    const run = log.read();
    const settings = { ...changes.settings, ...wayOf(handle.log.read()).settingsOf(item) };
    const takesTarget = run.origin.project ? !isJoint(item) : isJoint(item);
    const into = (takesTarget && changes.into) || run.target;
    const has = ([name, value]: [string, unknown]): boolean =>
      JSON.stringify(run.origin.overrides[name as keyof Settings]) === JSON.stringify(value);
    const isUpToDate = into === run.target && Object.entries(settings).every(has);
    // A joint result that was left on its branch is applied when a resume asks for that after all.
    const isOver = sights.get(item.number)?.state === "done" && (!isJoint(item) || isApplied(run));
    if (isOver || isUpToDate) continue;
    const { isLimited: _, ...reread } = await rereadRun(
      repository,
      run,
      { settings, into },
      context,
    );
    ask(log, context.actor, [{ type: "refresh", reread }]);
  }
}

/** Looks at the repository of the batch, or at each of a project's that has a run. */
async function faultsToGoOn(
  batch: Batch,
  { into, pr }: GivenTerms,
  context: Context,
): Promise<(Refusal | null)[]> {
  const { limits, recipe } = batch;
  const project = projectOf(batch);
  const places = project
    ? membersOf(batch, new Map()).map(({ name, item }) => ({
        root: item.repository,
        part: { ...project, own: name },
      }))
    : [{ root: batch.home.repository, part: undefined }];
  const faults: (Refusal | null)[] = [];
  for (const { root, part } of places) {
    const repository = await openRepository(root);
    const { settings } = await startingSettings(repository, recipe.settings, null, part);
    faults.push(
      ...(await setupFaults(repository, withBudgetOf(limits, settings), [], {
        onQueue: recipe.queue,
      })),
      into === undefined ? null : await branchFault(repository, into),
      pr ? await pullRequestFault(repository, context) : null,
    );
  }
  return faults;
}

/** Whoever leaves a feature out has dealt with its failure or its question. */
function dismissNeedsOf(handle: BatchHandle, numbers: number[], { actor }: Context): void {
  for (const [, own] of handle.runs().filter(([{ number }]) => numbers.includes(number))) {
    const { run, observed } = observe(own);
    const keys = runNeeds(run, standing(run, observed), observed.now).map(({ key }) => key);
    if (keys.length > 0) ask(own.log, actor, [{ type: "dismiss-needs", keys }]);
  }
}

/** `isRetried` says which of the failed items are tried again. */
export async function reopenBatch(
  handle: BatchHandle,
  { leaveOut = [], ...given }: GivenTerms & { leaveOut?: number[] },
  context: Context,
  isRetried: (item: Item) => boolean,
): Promise<BatchHandle> {
  const { log } = handle;
  // A driver that is stopping serves no more requests.
  while (log.isDriven && log.read().stopRequested) await delay(50);
  const batch = log.read();
  const { limits, delivery, settings: changes } = termsOf(given, batch);
  const { model, ...earlier } = batch.recipe.settings;
  // A model that was chosen for one provider means nothing to another.
  const keepsModel =
    model !== undefined && (changes.provider ?? earlier.provider) === earlier.provider;
  const recipe = {
    ...batch.recipe,
    settings: { ...earlier, ...(keepsModel && { model }), ...changes },
  };
  if (recipe.queue && !log.isDriven && !hasQueueUrl()) throw noQueueNamed();
  refuseFaults([
    ...termFaults({ limits, delivery, settings: changes }, batch.label),
    leaveOutFault(batch, handle.sights(), leaveOut),
    lateApplyFault(batch, handle.sights(), changes.apply),
    ...(await faultsToGoOn({ ...batch, limits, recipe }, given, context)),
  ]);
  const group = { name: batch.id, agents: limits.concurrency };
  await passOn(handle, { settings: { ...changes, group }, into: given.into }, context);

  // A person at a terminal agrees to all that the repository asks. Anyone else changes nothing in that.
  const isAtTerminal = context.actor.kind === "person" && !context.consent;
  const by = context.actor.kind === "person" ? "person" : batch.authority.by;
  const authority = { by, commands: isAtTerminal ? null : batch.authority.commands };
  const sights = handle.sights();
  const leftOut = batch.items
    .filter(({ number }) => leaveOut.includes(number))
    .map((item) => ({ item: item.number, why: whyLeftOut(item, sights.get(item.number)) }));
  const isWanted = (item: Item): boolean => isRetried(item) && !leaveOut.includes(item.number);
  const items = { ...itemsToResume(batch, sights, isWanted), leaveOut: leftOut };
  const resumed = log.send({ type: "resume", limits, delivery, recipe, authority, ...items });
  // The features may have been joined while this was being checked.
  refuseFaults([leaveOutFault(resumed, sights, leaveOut)]);
  if (context.actor.kind === "person") dismissNeedsOf(handle, leaveOut, context);
  return handle;
}

export const AGAIN = "To build them once more, pass --again.";

/** For a start that names what a batch has already. */
export function goOnWith(
  handle: BatchHandle,
  given: GivenTerms,
  context: Context,
): Promise<BatchHandle> {
  context.progress(`${handle.log.id} has these items already, so it goes on. ${AGAIN}`);
  // Whatever repeats a command, such as cron, must not pay for a failed item each time.
  return reopenBatch(handle, given, context, () => false);
}

const input = z.strictObject({
  batch: batchId,
  items: z
    .array(z.int().positive())
    .optional()
    .describe("The numbers of the failed items to try again; by default all of them."),
  leaveOut: z
    .array(z.int().positive())
    .default([])
    .describe("The numbers of the items to go on without, of those that are delivered together."),
  ...termFields,
});

async function resume(
  { batch, items, ...given }: z.output<typeof input>,
  context: Context,
): Promise<BatchHandle> {
  const handle = await openBatch(batch);
  await refuseAgents(handle.log.read(), "resume");
  const all = handle.log.read().items;
  const { length } = featuresOf({ items: all });
  const unknown =
    items?.find((number) => number > all.length) ??
    given.leaveOut.find((number) => number > length);
  if (unknown !== undefined)
    throw new Refused(
      "bad-input",
      `${batch} has no item ${unknown}.`,
      `Give a number from 1 to ${length}.`,
    );
  return reopenBatch(handle, given, context, ({ number }) => items?.includes(number) ?? true);
}

export const resumeBatch = defineOperation({
  name: "resume-batch",
  cli: "resume",
  mcp: "resume_batch",
  description:
    "Goes on with a batch in the background, and tries its failed items again. Limits and settings that are given replace its own.",
  scope: "repository",
  readOnly: false,
  input,
  async handler(given, context) {
    const handle = await resume(given, context);
    await ensureBatchDriver(handle.log);
    return handle.status();
  },
});

/** The same without a driver, for a terminal that drives the batch itself. */
export const resumeBatchHere = { ...resumeBatch, handler: resume };
