import path from "node:path";
import { z } from "zod";
import type { Settings } from "@/lib/config/settings";
import type { Plan } from "@/lib/plan/plan";
import type { Refusal } from "@/lib/refusal";
import { refuseFaults } from "@/lib/refusal";
import { commandsOf } from "@/lib/run/commands";
import type { RunStarted } from "@/lib/run/events";
import type { Origin } from "@/lib/run/state";
import { type LoadedSettings, loadSettings } from "@/server/config/load";
import { ensureDriver } from "@/server/driver/background";
import { createRun, newRunId, runBranch } from "@/server/driver/start/create-run";
import { branchFault, headOf, setupFaults, withProvider } from "@/server/driver/start/preflight";
import { checkQueue, isQueueTheDefault, type QueueLook } from "@/server/executors/queue-choice";
import { currentBranch } from "@/server/git/refs";
import { openRepository, type Repository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import type { LoadedPlan } from "@/server/plan/load";
import { type RunHandle, statusOf } from "@/server/store/open-run";
import { pileRemark } from "@/server/upkeep/pile";
import { overridesSchema, readInputs, selectionSchema, usesQueue } from "./run-input";
import { planToRun, withUsableExecutors } from "./run-plan";

const input = z.strictObject({
  plan: z.string().min(1).describe("A task folder or a plan file."),
  spec: z.string().min(1).optional().describe("By default, the one found beside the plan."),
  selection: selectionSchema.default({}),
  settings: overridesSchema.prefault({}),
  into: z.string().min(1).optional().describe("The target branch; by default the current one."),
  queue: usesQueue,
});

export const DETACHED: Refusal = {
  code: "detached-head",
  message: "HEAD is detached, so there is no branch to apply the result to.",
  hint: "Switch to a branch, or pass --into BRANCH.",
};

/** The tasks and settings that a run would start with. Reading them runs nothing. */
export async function readForStart(
  repository: Repository,
  planPath: string,
  given: Pick<z.output<typeof input>, "selection" | "settings" | "into">,
  queue: QueueLook | null = null,
): Promise<{ found: LoadedPlan; loaded: LoadedSettings; settings: Settings; plan: Plan }> {
  const found = await planToRun(repository, planPath, given.selection, given.into);
  const loaded = await loadSettings(repository.cwd, { ...found.settings, ...given.settings });
  const provider = loaded.settings.provider ?? queue?.provider ?? null;
  const settings = await withProvider({ ...loaded.settings, provider });
  const plan = await withUsableExecutors(repository, found.plan, settings, given.settings, {
    onQueue: queue !== null,
  });
  return { found, loaded, settings, plan };
}

async function begin(given: z.output<typeof input>, context: Context): Promise<RunHandle> {
  const repository = await openRepository(context.cwd);
  const base = await headOf(repository);
  const planPath = path.resolve(context.cwd, given.plan);
  const onQueue = given.queue ?? isQueueTheDefault();
  const queue = onQueue ? await checkQueue(repository, base) : null;
  const { found, loaded, settings, plan } = await readForStart(repository, planPath, given, queue);
  const specPath = given.spec ? path.resolve(context.cwd, given.spec) : found.specPath;
  const inputs = await readInputs(repository.cwd, specPath, found.plan.cases, context);
  context.consent?.(commandsOf(settings, plan.tasks));

  const id = newRunId();
  const branch = runBranch(id);
  const startBranch = await currentBranch(repository);
  const target = given.into ?? startBranch ?? (settings.apply === "none" ? branch : null);
  refuseFaults([
    ...(await setupFaults(repository, settings, plan.tasks, { onQueue })),
    await branchFault(repository, branch),
    target === null ? DETACHED : await branchFault(repository, target),
  ]);
  for (const note of [...plan.warnings, ...loaded.notes, ...(queue?.remarks ?? [])])
    context.progress(note);
  const pile = await pileRemark(repository);
  if (pile) context.progress(pile);

  const origin: Origin = {
    checkout: repository.cwd,
    startBranch,
    planPath,
    specPath,
    format: plan.format,
    selection: given.selection,
    overrides: given.settings,
  };
  const started: RunStarted = {
    type: "run-started",
    kind: "sealed",
    id,
    origin,
    settings,
    inputs,
    branch,
    target: target ?? branch,
    base,
  };
  return createRun(
    repository,
    started,
    plan.tasks,
    context,
    onQueue ? { elastic: !loaded.isLimited } : null,
  );
}

export const startRun = defineOperation({
  name: "start-run",
  description: "Checks a plan and the set-up, then runs the plan in the background.",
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
