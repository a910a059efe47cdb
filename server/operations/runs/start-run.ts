import path from "node:path";
import { z } from "zod";
import type { Settings } from "@/lib/config/settings";
import type { Plan } from "@/lib/plan/plan";
import { otherRunText } from "@/lib/plan/report";
import { latestOf, runToJoin } from "@/lib/plan/same-tasks";
import { orThrow, refuseFaults } from "@/lib/refusal";
import { commandsOf } from "@/lib/run/commands";
import type { RunStarted } from "@/lib/run/events";
import type { Origin } from "@/lib/run/state";
import { type LoadedSettings, loadSettings } from "@/server/config/load";
import { ensureDriver } from "@/server/driver/background";
import { createRun, newRunId, runBranch } from "@/server/driver/start/create-run";
import { headOf, setupFaults, withProvider } from "@/server/driver/start/preflight";
import { routeFaults } from "@/server/driver/start/route";
import { surveyFolders } from "@/server/driver/start/survey";
import type { QueueLook } from "@/server/executors/executor";
import { checkQueue, isQueueTheDefault } from "@/server/executors/queue-choice";
import { openRepository, type Repository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import { type RunHandle, statusOf } from "@/server/store/open-run";
import { announce, oneStartAtATime, untilStarted } from "@/server/store/starts";
import { findLog } from "@/server/store/store";
import { pileRemark } from "@/server/upkeep/pile";
import { reopen } from "./resume-run";
import { overridesSchema, readInputs, selectionSchema, specPathOf, usesQueue } from "./run-input";
import { planToRun, withUsableExecutors } from "./run-plan";

const input = z.strictObject({
  plan: z.string().min(1).describe("A task folder or a plan file."),
  spec: z
    .string()
    .min(1)
    .nullish()
    .describe("By default, the one found beside the plan; null for none."),
  selection: selectionSchema.default({}),
  settings: overridesSchema.prefault({}),
  into: z.string().min(1).optional().describe("The target branch; by default the current one."),
  fromTarget: z
    .boolean()
    .optional()
    .describe("Start from the target, even if HEAD has commits that it lacks."),
  queue: usesQueue,
});

type Given = z.output<typeof input>;

interface Reading {
  found: Awaited<ReturnType<typeof planToRun>>;
  loaded: LoadedSettings;
  settings: Settings;
  plan: Plan;
}

/** The tasks and settings that a run would start with. Reading them runs nothing. */
export async function readForStart(
  repository: Repository,
  planPath: string,
  given: Pick<Given, "selection" | "settings" | "into" | "fromTarget">,
  queue: QueueLook | null = null,
): Promise<Reading> {
  const found = await planToRun(repository, planPath, given.selection, given);
  const loaded = await loadSettings(repository.cwd, { ...found.settings, ...given.settings });
  const provider = loaded.settings.provider ?? queue?.provider ?? null;
  const settings = await withProvider({ ...loaded.settings, provider });
  const plan = await withUsableExecutors(repository, found.plan, settings, given.settings, {
    onQueue: queue !== null,
  });
  return { found, loaded, settings, plan };
}

/** Checks the set-up and the base, and records the run. */
async function create(
  repository: Repository,
  { id, origin }: Pick<RunStarted, "id" | "origin">,
  { found, loaded, settings, plan }: Reading,
  queue: QueueLook | null,
  context: Context,
): Promise<RunHandle> {
  const inputs = await readInputs(repository.cwd, origin.specPath, plan.cases, context);
  context.consent?.(commandsOf(settings, plan.tasks));
  refuseFaults([
    ...(await setupFaults(repository, settings, plan.tasks, { onQueue: queue !== null })),
    ...(await routeFaults(repository, id, found.route, settings)),
  ]);
  const { base, target, notes } = found.route;
  const elsewhere = latestOf(plan.tasks, found.others);
  if (elsewhere && elsewhere.target !== target) context.progress(otherRunText(elsewhere));
  for (const note of [...plan.warnings, ...loaded.notes, ...notes, ...(queue?.remarks ?? [])])
    context.progress(note);
  const pile = await pileRemark(repository);
  if (pile) context.progress(pile);

  const branch = runBranch(id);
  const facts = { id, origin, settings, inputs, branch, target: target ?? branch, base };
  const started: RunStarted = { type: "run-started", kind: "sealed", ...facts };
  const fleet = queue && { elastic: !loaded.isLimited };
  return createRun(repository, started, plan.tasks, context, fleet);
}

/** A new run, or the one that has these tasks already. `after` is its last event from before. */
async function begin(given: Given, context: Context): Promise<RunHandle & { after?: number }> {
  const repository = await openRepository(context.cwd);
  const planPath = path.resolve(context.cwd, given.plan);
  const onQueue = given.queue ?? isQueueTheDefault();
  const queue = onQueue ? await checkQueue(repository, await headOf(repository)) : null;
  refuseFaults(surveyFolders(repository).faults ?? []);

  const next = await oneStartAtATime(repository, async () => {
    const reading = await readForStart(repository, planPath, given, queue);
    const { route, others, specPath } = reading.found;
    const wanted = { tasks: reading.plan.tasks, target: route.target };
    const joining = orThrow(runToJoin(wanted, others));
    if (joining) return { ...joining, ...wanted };
    const origin: Origin = {
      checkout: repository.cwd,
      startBranch: route.startBranch,
      planPath,
      specPath: specPathOf(given.spec, specPath, context),
      format: reading.plan.format,
      selection: given.selection,
      overrides: given.settings,
    };
    const start = { id: newRunId(), origin, ...wanted };
    return { how: "create", start, reading, announced: announce(repository, start) } as const;
  });
  if (next.how === "create") {
    const { start, reading, announced } = next;
    return create(repository, start, reading, queue, context).finally(announced.release);
  }

  context.progress(next.message);
  if (next.how === "wait") {
    await untilStarted(repository, next.run, context.signal);
    return begin(given, context);
  }
  const handle = { repository, log: findLog(repository, next.run) };
  if (next.how === "follow") return handle;
  // A start means its own flags, as for a new run, but it waives no review that a person asked for.
  const overrides = handle.log.read().origin.overrides.humanReview ? { humanReview: true } : {};
  const origin = { checkout: repository.cwd, planPath, selection: given.selection, overrides };
  const finished = next.tasks.flatMap(({ id, done }) => (done ? id : []));
  return reopen(handle, { ...given, origin, finished }, context);
}

export const startRun = defineOperation({
  name: "start-run",
  cli: "run",
  mcp: "start_run",
  paths: ["plan", "spec"],
  description:
    "Checks a plan and the set-up, then runs the plan in the background. If another run has the same tasks for the same target, it returns that run, resumed if it had stopped; `selection.again` starts a new one.",
  scope: "repository",
  readOnly: false,
  input,
  async handler(given, context) {
    const handle = await begin(given, context);
    await ensureDriver(handle);
    return statusOf(handle);
  },
});

/** The same without a driver, for a terminal that drives the run itself. */
export const startRunHere = { ...startRun, handler: begin };
