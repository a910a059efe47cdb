import path from "node:path";
import { type BatchIntent, holderOf } from "@/lib/batch/accept";
import { jointItem, jointOf } from "@/lib/batch/joint";
import {
  BATCH_PREFIX,
  DEFAULT_POLL_SECONDS,
  type Home,
  type Limits,
  type NewItem,
} from "@/lib/batch/state";
import { projectTargetOf } from "@/lib/batch/ways";
import type { Settings } from "@/lib/config/settings";
import type { PlanSelection } from "@/lib/plan/plan";
import { Refused, refuseFaults } from "@/lib/refusal";
import type { Project } from "@/lib/run/lockstep/types";
import { slugOf } from "@/lib/view/feature-branch";
import { checkBaseAhead, newRunId } from "@/server/driver/start/create-run";
import { setupFaults } from "@/server/driver/start/preflight";
import { routeFaults } from "@/server/driver/start/route";
import { checkQueue, isQueueTheDefault } from "@/server/executors/queue-choice";
import { commitTree } from "@/server/git/merge";
import { setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import type { Context } from "@/server/operations/define";
import { pullRequestFault } from "@/server/operations/runs/run-input";
import { provideCopies } from "@/server/project/copies";
import { about, allOrFaults } from "@/server/project/read";
import { removeUnbegun } from "@/server/project/remove";
import { makeJointRepository, sideBySide } from "@/server/project/side-by-side";
import { batchesFolder, batchLockFile, batchLogs, beginBatch } from "@/server/store/batch-log";
import { tryLock, withLock } from "@/server/store/lock";
import { type BatchHandle, openBatch } from "@/server/store/open-batch";
import {
  authorityOf,
  type GivenTerms,
  refuseAgentsIn,
  type Terms,
  termFaults,
  termsOf,
  withBudgetOf,
} from "../batch-input";
import { digest } from "../gather-items";
import { AGAIN, goOnWith } from "../resume-batch";
import { type GivenProject, projectNamed } from "./project-input";
import { type Prospect, type Prospects, prospectsOf } from "./prospects";

interface Given extends GivenTerms {
  selection: PlanSelection;
  fromTarget?: boolean;
  queue?: boolean;
}

function homeOf({ repository, route }: Prospect): Home {
  return { repository: repository.cwd, base: route.base, baseBranch: route.startBranch };
}

function itemOf(part: Prospect): NewItem[] {
  if (!part.plan) return [];
  const { path: planPath, title, tasks } = part.plan;
  const key = `plan ${path.relative(part.repository.cwd, planPath)} ${digest(tasks)}`;
  return [
    {
      ...homeOf(part),
      key,
      title: `${part.name}: ${title}`,
      source: { kind: "plan", path: planPath },
    },
  ];
}

/** All that can be found without running anything. */
async function refuseUnfit(
  id: string,
  part: Prospect,
  { limits, delivery }: Terms,
  onQueue: boolean,
  context: Context,
): Promise<void> {
  const { repository, route, settings, plan } = part;
  if (!plan) return;
  if (onQueue) await checkQueue(repository, route.base);
  const target =
    route.target === null && !delivery.pullRequests
      ? null
      : projectTargetOf({ id, delivery }, homeOf(part));
  refuseFaults([
    ...(await setupFaults(repository, withBudgetOf(limits, settings), plan.tasks, { onQueue })),
    ...(await routeFaults(repository, id, { ...route, target }, settings)),
    delivery.pullRequests ? await pullRequestFault(repository, context) : null,
  ]);
}

/** A repository without tasks may be there only to be run, so its lack of a forge refuses nothing. */
async function warnOfNoForge(part: Prospect, context: Context): Promise<void> {
  const fault = part.plan ? null : await pullRequestFault(part.repository, context);
  if (!fault) return;
  context.progress(
    `${part.name}: It has no tasks. If a fix changes it, its pull request cannot be opened: ${fault.message} ${fault.hint}`,
  );
}

/** Makes the joint round's repository, with every repository as it is now. */
async function layOutBases(
  folder: string,
  project: Project,
  { parts }: Prospects,
): Promise<{ joint: Repository; home: Home }> {
  const joint = await makeJointRepository(folder, project.repositories);
  const pieces = project.repositories.flatMap((member, index) => {
    const commit = parts[index]?.route.base;
    return commit ? { member, commit } : [];
  });
  const base = await commitTree(
    joint,
    await sideBySide(joint, pieces, "HEAD"),
    [],
    "The repositories, as the project found them",
  );
  await setRef(joint, "refs/weft/base", base);
  return { joint, home: { repository: joint.cwd, base, baseBranch: null } };
}

/** Setup and the gate on each base, and then on all of them side by side. The runs take the outcomes over. */
async function checkBases(
  project: Project,
  bases: {
    name: string;
    repository: Repository;
    base: string;
    settings: Settings;
    own: string | null;
  }[],
  { id, context }: { id: string; context: Context },
): Promise<BatchIntent[]> {
  const checks: BatchIntent[] = [];
  const baseChecks: Context["baseChecks"] = async (key, run) => {
    const check = await run();
    checks.push({ type: "record-base-check", key, check });
    return check;
  };
  for (const { name, repository, own, ...run } of bases) {
    const progress = (text: string): void => context.progress(`${name}: ${text}`);
    const member = { ...run, project: { ...project, batch: id, own } };
    await about(name, checkBaseAhead(repository, member, { ...context, progress, baseChecks }));
  }
  return checks;
}

function defaultLimits({ concurrency }: Settings): Limits {
  return {
    concurrency,
    budgetUsd: null,
    maxOpen: null,
    watch: false,
    pollSeconds: DEFAULT_POLL_SECONDS,
  };
}

const JOINT = "The joint round";

async function create(project: Project, given: Given, context: Context): Promise<BatchHandle> {
  const { selection, into, fromTarget } = given;
  const request = digest(["project", project.folder]);
  const twin = selection.again
    ? undefined
    : batchLogs().find((log) => log.read().request === request);
  const earlier = twin && (await openBatch(twin.id));
  if (earlier && !jointOf(earlier.log.read())?.finished) return goOnWith(earlier, given, context);

  const { budgetUsd: _ofBatch, ...flags } = given.settings;
  const overrides = {
    ...flags,
    ...(given.itemBudgetUsd !== undefined && { budgetUsd: given.itemBudgetUsd }),
  };
  const prospects = await prospectsOf(project, {
    into,
    fromTarget,
    selection,
    settings: overrides,
  });
  const {
    parts,
    joint: { settings, notes },
    commands,
  } = prospects;
  const items = parts.flatMap(itemOf);
  const others = selection.again ? [] : batchLogs().map((log) => log.read());
  const held = items.flatMap((item) => holderOf(item, others) ?? []);
  const isAsBefore = (item: NewItem): boolean =>
    earlier !== undefined && holderOf(item, [earlier.log.read()]) !== undefined;
  if (earlier && items.every(isAsBefore)) return goOnWith(earlier, given, context);
  if (held[0])
    throw new Refused("already-built", `${held[0].id} has some of these tasks already.`, AGAIN);
  if (items.length === 0)
    throw new Refused("nothing-to-do", "Every task of the project is done.", AGAIN);

  const id = BATCH_PREFIX + newRunId();
  const homes = Object.fromEntries(parts.map((part) => [part.name, homeOf(part)]));
  const delivery = { way: "project", pullRequests: false, into: null, project, homes } as const;
  const terms = termsOf(given, { limits: defaultLimits(settings), delivery });
  const queue = given.queue ?? isQueueTheDefault();
  refuseFaults(termFaults(terms, null));
  await allOrFaults(
    parts.map((part) => about(part.name, refuseUnfit(id, part, terms, queue, context))),
  );
  context.consent?.(commands);
  if (terms.delivery.pullRequests) for (const part of parts) await warnOfNoForge(part, context);
  for (const { name, remarks } of [...parts, { name: JOINT, remarks: notes }])
    for (const text of remarks) context.progress(`${name}: ${text}`);

  const folder = path.join(batchesFolder(), id, slugOf(project.name) || "project");
  // It tells `weft clean` that the folder is in use, though no batch names it yet.
  const lock = tryLock(batchLockFile(path.dirname(folder)), 1000);
  try {
    const { joint, home } = await layOutBases(folder, project, prospects);
    await provideCopies(joint, project, overrides);
    await about(
      JOINT,
      setupFaults(joint, withBudgetOf(terms.limits, settings), []).then(refuseFaults),
    );
    // On a queue it is a worker that checks a repository's base, as its run starts.
    const changed = queue ? [] : parts.filter(({ plan }) => plan !== null);
    const bases = [
      ...changed.map(({ name, repository, route, settings }) => ({
        name,
        own: name,
        repository,
        base: route.base,
        settings,
      })),
      { name: JOINT, own: null, repository: joint, base: home.base, settings },
    ];
    const checks = await checkBases(project, bases, { id, context });
    const recipe = { settings: terms.settings, selection, noPlan: false, queue };
    const facts = {
      id,
      home,
      request,
      label: null,
      recipe,
      delivery: terms.delivery,
      limits: terms.limits,
    };
    const all = [...items, { ...jointItem(id, home), title: "Joint round" }];
    beginBatch({ ...facts, authority: authorityOf(context, commands) }, [
      ...checks,
      { type: "add-items", items: all, again: true },
    ]);
  } catch (error) {
    await removeUnbegun(path.dirname(folder));
    throw error;
  } finally {
    lock?.release();
  }
  return openBatch(id);
}

/** A new batch for the project, or the one that is building it already. */
export async function beginProject(
  named: GivenProject,
  given: Given,
  context: Context,
): Promise<BatchHandle> {
  const project = await projectNamed(named, context);
  await refuseAgentsIn(
    project.repositories.map((each) => each.path),
    "batch",
  );
  const lock = path.join(batchesFolder(), `start-${digest(project.folder)}.lock`);
  return withLock(lock, () => create(project, given, context));
}
