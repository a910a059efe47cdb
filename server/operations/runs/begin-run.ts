import { z } from "zod";
import type { Settings } from "@/lib/config/settings";
import type { Plan } from "@/lib/plan/plan";
import type { Joining } from "@/lib/plan/same-tasks";
import { type Refusal, refuseFaults } from "@/lib/refusal";
import { commandsOf } from "@/lib/run/commands";
import type { RunStarted } from "@/lib/run/events";
import type { Brought } from "@/lib/run/graph/brought";
import type { Inputs, Origin } from "@/lib/run/state";
import { estimateLines, intendedFromText } from "@/lib/view/estimate";
import type { LoadedSettings } from "@/server/config/load";
import { createRun, newRunId, runBranch } from "@/server/driver/start/create-run";
import { headOf, providerFault, setupFaults, withProvider } from "@/server/driver/start/preflight";
import { type Route, routeFaults } from "@/server/driver/start/route";
import { surveyFolders } from "@/server/driver/start/survey";
import type { QueueLook } from "@/server/executors/executor";
import { checkQueue, isQueueTheDefault } from "@/server/executors/queue-choice";
import { openRepository, type Repository } from "@/server/git/repository";
import type { Context } from "@/server/operations/define";
import { estimatePlan } from "@/server/plan/estimate";
import { loadRunSettings, type ProjectPart } from "@/server/project/settings";
import { batchLogOf } from "@/server/store/batch-log";
import type { RunHandle } from "@/server/store/open-run";
import { announce, oneStartAtATime, startsUnderWay, untilStarted } from "@/server/store/starts";
import { findLog, runLogs } from "@/server/store/store";
import { pileRemark } from "@/server/upkeep/pile";
import { readRunInputs } from "./read-inputs";
import { type Resumption, reopen } from "./resume-run";
import { opensPullRequest, overridesSchema, pullRequestFault, usesQueue } from "./run-input";

/** What every start takes, whether it begins with a plan or with a text. */
export const startFields = {
  settings: overridesSchema.prefault({}),
  into: z.string().min(1).optional().describe("The target branch; by default the current one."),
  fromTarget: z
    .boolean()
    .optional()
    .describe("Start from the target, even if HEAD has commits that it lacks."),
  base: z.string().min(1).optional().describe("The commit to start from, in place of HEAD."),
  baseBranch: z
    .string()
    .min(1)
    .nullish()
    .describe("The branch that `base` is from, which a pull request then goes into."),
  pr: opensPullRequest,
  id: z
    .string()
    .regex(/^[a-z0-9][a-z0-9-]{0,63}$/, "must be up to 64 small letters, digits and hyphens")
    .optional()
    .describe("The new run's id. If a run has it already, that one is returned, and no other is."),
  queue: usesQueue,
};

type Given = z.output<z.ZodObject<typeof startFields>>;

export interface StartingSettings {
  loaded: LoadedSettings;
  settings: Settings;
}

/** All that a new run begins with. */
export interface NewRun extends StartingSettings {
  how: "create";
  origin: Pick<Origin, "planPath" | "specPath" | "selection" | "request" | "joint" | "project">;
  route: Route;
  plan: Plan;
  /** A planner writes the plan. Until then, the tasks of `plan` only stand for its own. */
  planner?: { unseen: boolean };
  /** The tasks of `plan`, if they come with their edits. */
  brought?: Brought[];
  /** A spec that is in no file. */
  spec?: Inputs["spec"];
}

/** A run that has the same work already, and what a resume of it is given. */
type OldRun = Joining & { resumption?: Partial<Resumption> };

/** Looks at the other runs, while no other start does. */
type Choose = (start: {
  repository: Repository;
  id: string;
  queue: QueueLook | null;
}) => Promise<NewRun | OldRun>;

export type Begun = RunHandle & { after?: number };

export async function startingSettings(
  repository: Repository,
  overrides: Partial<Settings>,
  queue: QueueLook | null,
  project?: ProjectPart,
): Promise<StartingSettings> {
  const loaded = await loadRunSettings(repository.cwd, overrides, project);
  const provider = loaded.settings.provider ?? queue?.provider ?? null;
  return { loaded, settings: await withProvider({ ...loaded.settings, provider }) };
}

async function faultsOf(
  repository: Repository,
  id: string,
  { settings, plan, planner, route }: NewRun,
  where: { onQueue: boolean },
): Promise<(Refusal | null)[]> {
  const plannersAgent = settings.roles.planner?.provider ?? settings.provider;
  return [
    ...(await setupFaults(repository, settings, plan.tasks, where)),
    planner ? await providerFault(repository, settings, plannersAgent, where) : null,
    ...(await routeFaults(repository, id, route, settings)),
  ];
}

/** Checks the set-up and the base, and records the run. */
/** Candidates multiply the cost, so that is said before the first agent starts. */
function candidateRemarks(
  repository: Repository,
  { settings, plan, planner }: NewRun,
  { overrides }: RunStarted["origin"],
): string[] {
  if (![settings, ...plan.tasks].some(({ candidates = 1 }) => candidates > 1)) {
    const unused = "The candidates' providers are not used, since each task is built only once.";
    return overrides.candidateProviders?.length ? [unused] : [];
  }
  const intended = planner ? intendedFromText(settings, true) : { tasks: plan.tasks, settings };
  const estimate = estimatePlan(repository, intended);
  return estimate.candidateCalls > 0 ? estimateLines(estimate) : [];
}

async function create(
  repository: Repository,
  { id, origin }: Pick<RunStarted, "id" | "origin">,
  chosen: NewRun,
  queue: QueueLook | null,
  context: Context,
): Promise<RunHandle> {
  const { loaded, settings, plan, planner, brought, route } = chosen;
  const read = await readRunInputs(repository.cwd, origin, plan.cases, context);
  const inputs = { ...read, spec: chosen.spec ?? read.spec };
  context.consent?.(commandsOf(settings, plan.tasks));
  refuseFaults([
    ...(await faultsOf(repository, id, chosen, { onQueue: queue !== null })),
    origin.opensPullRequest ? await pullRequestFault(repository, context) : null,
  ]);
  for (const note of [...plan.warnings, ...loaded.notes, ...route.notes, ...(queue?.remarks ?? [])])
    context.progress(note);
  for (const line of candidateRemarks(repository, chosen, origin)) context.progress(line);
  const pile = await pileRemark(repository);
  if (pile) context.progress(pile);

  const branch = runBranch(id);
  const facts = { id, origin, settings, inputs, branch, base: route.base };
  const started: RunStarted = {
    type: "run-started",
    kind: "sealed",
    ...facts,
    target: route.target ?? branch,
  };
  const fleet = queue && { elastic: !loaded.isLimited };
  const built = brought ? ({ type: "bring-edits", brought } as const) : plan.tasks;
  const first = planner ? ({ type: "request-plan", ...planner } as const) : built;
  return createRun(repository, started, first, context, fleet);
}

function runWithId(repository: Repository, run: string): OldRun | null {
  if (startsUnderWay(repository).some(({ id }) => id === run))
    return { how: "wait", run, message: `Run ${run} is already starting.` };
  const exists = runLogs(repository).some(({ id }) => id === run);
  return exists ? { how: "follow", run, message: `Run ${run} exists already.` } : null;
}

/** A new run, or the one that has this work already. `after` is its last event from before. */
export async function beginRun(given: Given, context: Context, choose: Choose): Promise<Begun> {
  const repository = await openRepository(context.cwd);
  const onQueue = given.queue ?? isQueueTheDefault();
  const queue = onQueue ? await checkQueue(repository, await headOf(repository)) : null;
  refuseFaults(surveyFolders(repository).faults ?? []);

  const next = await oneStartAtATime(repository, async () => {
    const id = given.id ?? newRunId();
    const chosen =
      (given.id && runWithId(repository, id)) || (await choose({ repository, id, queue }));
    if (chosen.how !== "create") return chosen;
    const { route, plan, planner } = chosen;
    const origin: Origin = {
      ...chosen.origin,
      checkout: repository.cwd,
      startBranch: route.startBranch,
      format: plan.format,
      overrides: given.settings,
      ...(given.pr && { opensPullRequest: true }),
      ...(context.startsPart && { isPart: true }),
    };
    const start = { id, origin, target: route.target, tasks: planner ? [] : plan.tasks };
    return { ...chosen, start, announced: announce(repository, start) };
  });
  if (next.how === "create") {
    return create(repository, next.start, next, queue, context).finally(next.announced.release);
  }

  context.progress(next.message);
  if (next.how === "wait") {
    await untilStarted(repository, next.run, context.signal);
    return beginRun(given, context, choose);
  }
  const handle = { repository, log: findLog(repository, next.run) };
  if (next.how === "follow") return handle;
  // A start means its own flags, as for a new run, but it waives no review that a person asked for,
  // and takes no item out of its batch's limits.
  const run = handle.log.read();
  const { origin, planning } = run;
  const review = origin.overrides.humanReview ? { humanReview: true } : {};
  const overrides = batchLogOf(run) ? origin.overrides : review;
  const { settings, into, pr } = given;
  const { approvePlan, ...resumption } = next.resumption ?? {};
  return reopen(
    handle,
    {
      ...resumption,
      settings,
      into,
      pr,
      queue: given.queue,
      approvePlan: approvePlan && planning?.stage === "proposed",
      origin: { ...resumption.origin, checkout: repository.cwd, overrides },
    },
    context,
  );
}
