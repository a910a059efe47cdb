import { z } from "zod";
import type { StartedItem } from "@/lib/batch/carry-out";
import { featuresOf, gapsOf, jointOf } from "@/lib/batch/joint";
import {
  type BuiltFeature,
  chainOf,
  type FeatureCommit,
  jointCases,
  jointSpec,
  remaindersOf,
} from "@/lib/batch/joint-inputs";
import { Refused, refusalOf } from "@/lib/refusal";
import type { Brought } from "@/lib/run/graph/brought";
import { isWhollyJoined } from "@/lib/run/joint/queries";
import type { JointFeature } from "@/lib/run/joint/types";
import type { Sha } from "@/lib/run/state";
import { firstLine } from "@/lib/words";
import { ensureDriver } from "@/server/driver/background";
import { routeOf } from "@/server/driver/start/route";
import { filesBetween } from "@/server/git/changes";
import { git } from "@/server/git/git";
import { messageOfCommit } from "@/server/git/messages";
import { branchRef, checkoutOf, followBranch, isAncestor, resolveCommit } from "@/server/git/refs";
import { openRepository, type Repository } from "@/server/git/repository";
import { type Context, parseInput } from "@/server/operations/define";
import { beginRun, startFields, startingSettings } from "@/server/operations/runs/begin-run";
import type { BatchHandle } from "@/server/store/open-batch";
import { isDriverAlive, type RunHandle } from "@/server/store/open-run";
import { removeRunBranch } from "@/server/upkeep/leftovers";

const startInput = z.strictObject(startFields);

/** What the batch gives every run that it starts. */
export type ItemStart = z.input<typeof startInput> & { into: string; base: Sha };

function runOfItem(handle: BatchHandle, number: number | undefined): RunHandle | undefined {
  return handle.runs().find(([item]) => item.number === number)?.[1];
}

function builtFeatures(handle: BatchHandle): BuiltFeature[] {
  const wanted = featuresOf(handle.log.read()).filter(({ withdrawn }) => withdrawn === null);
  return wanted.map(({ number, title }) => {
    const run = runOfItem(handle, number)?.log.read();
    if (run) return { number, title, run };
    const hint = `Go on without it, with \`weft resume ${handle.log.id} --leave-out ${number}\`.`;
    throw new Refused("unknown-run", `The run that built "${title}" was removed.`, hint);
  });
}

/** Oldest first. Git is asked and not the log, since a person may have added to the branch. */
async function commitsUpTo(
  repository: Repository,
  head: Sha,
  known: Sha[],
): Promise<FeatureCommit[]> {
  const range = [head, "--not", ...known, "--"];
  const order = ["--first-parent", "--reverse", "--parents"];
  const listing = await git(repository, ["rev-list", ...order, ...range]);
  const commits: FeatureCommit[] = [];
  for (const [commit, base] of listing.split("\n").map((line) => line.split(" "))) {
    if (!commit || !base) continue;
    const edits = { base, head: commit, files: await filesBetween(repository, base, commit) };
    commits.push({ edits, message: await messageOfCommit(repository, commit) });
  }
  return commits;
}

async function takeFeature(
  repository: Repository,
  built: BuiltFeature,
  base: Sha,
): Promise<{ feature: JointFeature; chain: Brought[] }> {
  const { number, title, run } = built;
  const head = (await resolveCommit(repository, branchRef(run.target))) ?? run.tip;
  const chain = chainOf(built, await commitsUpTo(repository, head, [run.base, base]));
  const tasks = chain.map(({ task }) => task.id);
  const issue = run.origin.request?.issue ?? null;
  const caveats = remaindersOf(run);
  return { feature: { number, title, run: run.id, issue, head, tasks, caveats }, chain };
}

/** Makes the run whose tasks are the features' commits, unless that exists. */
export async function startJoint(
  handle: BatchHandle,
  _item: StartedItem,
  start: ItemStart,
  context: Context,
): Promise<void> {
  // What the target gained while the features were built goes below them, and so needs no merge.
  const base = await followBranch(await openRepository(context.cwd), start.into, start.base);
  const given = parseInput(startInput, { ...start, base });
  const begun = await beginRun(given, context, async ({ repository, queue }) => {
    const built = builtFeatures(handle);
    const taken: Awaited<ReturnType<typeof takeFeature>>[] = [];
    for (const each of built) taken.push(await takeFeature(repository, each, base));
    const brought = taken.flatMap(({ chain }) => chain);
    const features = taken.map(({ feature }) => feature);
    const joint = { batch: handle.log.id, features, gaps: gapsOf(handle.log.read()) };
    const tasks = brought.map(({ task }) => task);
    return {
      how: "create",
      ...(await startingSettings(repository, given.settings, queue)),
      origin: { planPath: null, specPath: null, selection: {}, joint },
      route: await routeOf(repository, given),
      plan: { format: "weft", tasks, cases: jointCases(built), warnings: [] },
      spec: jointSpec(built),
      brought,
    };
  });
  await ensureDriver(begun);
}

/** Gives why they stay, if they do. Their commits can still be read afterwards. */
async function removeBranches(handle: RunHandle, { head }: JointFeature): Promise<string | null> {
  const { repository } = handle;
  const run = handle.log.read();
  const tip = await resolveCommit(repository, branchRef(run.target));
  const isAsJoined = (tip ?? head) === head && (await isAncestor(repository, run.tip, head));
  if (!isAsJoined || isDriverAlive(handle))
    return "it has changed since the features were joined, and the result lacks those changes";
  for (const branch of [run.target, run.branch]) {
    if (await checkoutOf(repository, branch)) return `${branch} is checked out`;
  }
  await removeRunBranch(repository, run);
  if (tip !== null) await git(repository, ["update-ref", "-d", branchRef(run.target), tip]);
  return null;
}

/** Removes the branches of the features that were delivered. One that stays holds nothing up. */
export async function tidy(handle: BatchHandle): Promise<void> {
  const joint = runOfItem(handle, jointOf(handle.log.read())?.number)?.log.read();
  if (!joint) return;
  for (const feature of joint.origin.joint?.features ?? []) {
    const own = runOfItem(handle, feature.number);
    if (!own) continue;
    const why = isWhollyJoined(joint, feature)
      ? await removeBranches(own, feature).catch((error: unknown) =>
          firstLine(refusalOf(error).message, 300),
        )
      : "some of its commits were skipped";
    if (why === null) continue;
    const text = `The branch ${own.log.read().target} of "${feature.title}" is kept: ${why}.`;
    handle.log.send({ type: "notice", text });
  }
}
