import { existsSync } from "node:fs";
import { z } from "zod";
import { markDone } from "@/lib/plan/applied";
import type { TaskId } from "@/lib/plan/plan";
import { Refused, refuseFaults } from "@/lib/refusal";
import type { Intent } from "@/lib/run/accept";
import { addsCommands, commandsOf } from "@/lib/run/commands";
import type { Reread } from "@/lib/run/graph/reread";
import { appliesEachLanding } from "@/lib/run/policy";
import { isSettled, userTasks } from "@/lib/run/queries";
import type { Origin, Run } from "@/lib/run/state";
import { joinExceptions } from "@/lib/sandbox/mode";
import { differences } from "@/lib/view/plan-difference";
import { ensureDriver, untilNotStopping } from "@/server/driver/background";
import { takeUpMovedTarget } from "@/server/driver/landing/target";
import { sandboxToGoOn } from "@/server/driver/start/choose-sandbox";
import { branchFault, setupFaults, withProvider } from "@/server/driver/start/preflight";
import { checkQueue, resumesOnQueue } from "@/server/executors/queue-choice";
import type { Repository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import { faultOfOthers, runsBeside } from "@/server/plan/history";
import { loadPlan } from "@/server/plan/load";
import { provideCopies } from "@/server/project/copies";
import { loadRunSettings } from "@/server/project/settings";
import { isDriverAlive, openRun, type RunHandle, statusOf } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { readRunInputs, specPathOf } from "./read-inputs";
import { opensPullRequest, overridesSchema, pullRequestFault, runId, usesQueue } from "./run-input";
import { withUsableExecutors } from "./run-plan";

const input = z.strictObject({
  run: runId,
  spec: z.string().min(1).nullish(),
  settings: overridesSchema.prefault({}),
  into: z.string().min(1).optional(),
  queue: usesQueue,
  again: z.boolean().optional().describe("Even if another run builds or has applied its tasks."),
  pr: opensPullRequest,
  approvePlan: z.boolean().optional().describe("Accept the planner's plan, and build it."),
  replan: z
    .string()
    .trim()
    .min(1)
    .max(100_000)
    .optional()
    .describe("Send the plan back to the planner, with what should change."),
});

export type Resumption = Omit<z.output<typeof input>, "run"> & {
  /** What a new start asks for, in place of what the run began with. */
  origin?: Partial<Pick<Origin, "checkout" | "planPath" | "selection" | "overrides">>;
  /** Its tasks that are finished, which may be by another run. */
  finished?: TaskId[];
};

function overridesFor(run: Run, given: Resumption["settings"]): Resumption["settings"] {
  const { model, ...earlier } = run.origin.overrides;
  // A model that was chosen for one provider means nothing to another.
  const keepsModel =
    model !== undefined && (given.provider ?? run.settings.provider) === run.settings.provider;
  const exceptions = (given.allowWrite ?? given.allowRead) && joinExceptions(earlier, given);
  // Whoever names another agent, as at a usage limit, means it for the candidates too.
  const isSpread = run.settings.candidateProviders.length > 0;
  const unspread = given.provider !== undefined && isSpread && { candidateProviders: [] };
  return { ...earlier, ...(keepsModel && { model }), ...unspread, ...given, ...exceptions };
}

/** Reads the run's files again. For one that is gone, the copy in the log stands. */
export async function rereadRun(
  repository: Repository,
  run: Run,
  given: Resumption,
  context: Context,
): Promise<Reread & { isLimited: boolean }> {
  const origin = { ...run.origin, ...given.origin };
  if (given.pr !== undefined) origin.opensPullRequest = given.pr;
  const { planPath, selection } = origin;
  const checkout = existsSync(origin.checkout) ? origin.checkout : repository.cwd;
  const isThere = (file: string | null): file is string => {
    if (file !== null && !existsSync(file))
      context.progress(`${file} is gone; the run's copy is used.`);
    return file !== null && existsSync(file);
  };
  const found = isThere(planPath) ? await loadPlan(planPath, selection) : null;
  const specPath = specPathOf(given.spec, origin.specPath, context);
  const readable = given.spec || isThere(specPath) ? specPath : null;
  const inputs = await readRunInputs(
    checkout,
    { ...origin, specPath: readable },
    found?.plan.cases ?? run.inputs.cases,
    context,
  );

  const overrides = overridesFor({ ...run, origin }, given.settings);
  // A reviewers file is often a temporary one, so it is read again only when it is named again.
  const followsVariable = appliesEachLanding(run) && !overrides.reviewersFile;
  const isNamedAnew = given.settings.reviewersFile || given.origin || followsVariable;
  const frozen = isNamedAnew ? {} : { fileReviewers: run.settings.fileReviewers };
  const loaded = await loadRunSettings(
    checkout,
    { ...found?.settings, ...overrides, ...frozen },
    origin.project,
  );
  const provider = loaded.settings.provider ?? run.settings.provider;
  const settings = await withProvider({
    ...loaded.settings,
    ...sandboxToGoOn(run, loaded.settings),
    provider,
  });
  const plan =
    found &&
    (await withUsableExecutors(repository, found.plan, settings, overrides, {
      onQueue: given.queue ?? run.fleet !== null,
    }));
  const doneBefore = new Set(run.tasks.flatMap(({ id, done }) => (done ? id : [])));
  for (const id of given.finished ?? []) if (!run.work.has(id)) doneBefore.add(id);
  const tasks = plan && markDone(plan.tasks, doneBefore);
  const commands = commandsOf(settings, tasks ?? run.tasks);
  // Those that the run has already were consented to when it got them.
  if (addsCommands(commandsOf(run.settings, run.tasks), commands)) context.consent?.(commands);
  return {
    origin: { ...origin, checkout, specPath, overrides },
    settings,
    inputs: { ...inputs, spec: given.spec === null ? null : (inputs.spec ?? run.inputs.spec) },
    target: given.into ?? run.target,
    tasks,
    isLimited: loaded.isLimited,
  };
}

function showPlanChanges(run: Run, reread: Reread, { progress }: Context): void {
  const changes = differences(run, reread).filter(({ task }) => task !== null);
  if (changes.length > 0) progress("The plan has changed on disk:");
  for (const { text, lines } of changes) progress([`  ${text}`, ...lines].join("\n    "));
}

function verdictOnPlan({ approvePlan, replan }: Resumption): Intent[] {
  if (approvePlan && replan !== undefined) {
    const message = "A plan cannot be both approved and sent back.";
    throw new Refused("bad-input", message, "Choose one of the two.");
  }
  if (replan !== undefined) return [{ type: "replan", objection: replan }];
  return approvePlan ? [{ type: "approve-plan" }] : [];
}

/** `after` is the last event from before the resume. */
export async function reopen(
  handle: RunHandle,
  given: Resumption,
  context: Context,
): Promise<RunHandle & { after: number }> {
  const { repository, log } = handle;
  await untilNotStopping(handle);
  const run = log.read();
  const { state, applied } = statusOf(handle);
  const verdict = verdictOnPlan(given);
  if (state === "done" && applied && !given.pr) {
    ask(log, context.actor, verdict);
    return { ...handle, after: run.seq };
  }

  const isDriven = isDriverAlive(handle);
  const onQueue = resumesOnQueue(run, given.queue, isDriven);
  if (onQueue && !isDriven) await checkQueue(repository, run.base);
  const { isLimited, ...reread } = await rereadRun(repository, run, given, context);
  const settled = new Set(userTasks(run).flatMap((work) => (isSettled(work) ? work.id : [])));
  const unfinished = (reread.tasks ?? run.tasks).filter(({ id }) => !settled.has(id));
  // An open run is reviewed only on request, and its tasks may all be for a person.
  const [settings, forAgents] =
    run.policy.reviews === "on-request"
      ? [
          { ...reread.settings, review: run.reviewRequested && reread.settings.review },
          unfinished.filter(({ id }) => run.work.get(id)?.control.starts === "auto"),
        ]
      : [reread.settings, unfinished];
  refuseFaults([
    ...(await setupFaults(repository, settings, forAgents, { onQueue })),
    await branchFault(repository, reread.target),
    given.pr ? await pullRequestFault(repository, context) : null,
    isDriven || given.again ? null : await faultOfOthers(repository, run, reread),
  ]);
  if (given.again) {
    const others = (await runsBeside(repository, run, reread)).map(({ id }) => id);
    reread.origin.despite = [...(run.origin.despite ?? []), ...others];
  }
  showPlanChanges(run, reread, context);
  const { project, overrides } = reread.origin;
  if (project?.own === null && !isDriven) await provideCopies(repository, project, overrides);
  const { run: resumed } = ask(log, context.actor, [
    { type: "resume", reread },
    ...verdict,
    { type: "choose-queue", queue: onQueue ? { elastic: !isLimited } : null },
  ]);
  // What was done elsewhere is on the target, and the tasks that depend on it need that code.
  if (resumed.tasks.some(({ id, done }) => done && !run.work.get(id)?.task.done)) {
    await takeUpMovedTarget(handle);
  }
  return { ...handle, after: run.seq };
}

async function resume(given: z.output<typeof input>, context: Context): ReturnType<typeof reopen> {
  return reopen(await openRun(context.cwd, given.run), given, context);
}

export const resumeRun = defineOperation({
  name: "resume-run",
  cli: "resume",
  mcp: "resume_run",
  paths: ["spec"],
  description:
    "Goes on with a run in the background, with fresh attempts and fix passes. Its plan, spec and config are read again. It also approves a planner's plan, or sends it back.",
  scope: "repository",
  readOnly: false,
  input,
  async handler(given, context) {
    const handle = await resume(given, context);
    await ensureDriver(handle);
    return statusOf(handle);
  },
});

/** The same without a driver, for a terminal that drives the run itself. */
export const resumeRunHere = { ...resumeRun, handler: resume };

export const resumeChanges = defineOperation({
  name: "resume-changes",
  description: "How the plan, spec and config on disk differ from what a run last read.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ run: runId }),
  async handler(given, context) {
    const { repository, log } = await openRun(context.cwd, given.run);
    // Looking runs nothing, so it needs no approval.
    const looking = { ...context, consent: undefined };
    const reread = await rereadRun(repository, log.read(), { settings: {} }, looking);
    return { changes: differences(log.read(), reread) };
  },
});
