import { z } from "zod";
import {
  briefChanges,
  briefFields,
  hasPrompt,
  type TaskRow,
  taskNamed,
  taskRow,
} from "@/lib/open/by-hand";
import { landingObstacle } from "@/lib/open/results";
import { orThrow, Refused, refuseFaults } from "@/lib/refusal";
import { acceptAll, type Step } from "@/lib/run/accept";
import { wrongPhase } from "@/lib/run/accept-steering";
import { emit } from "@/lib/run/acceptors";
import { preferredAgent } from "@/lib/run/attempts/agent-choice";
import { PERSON } from "@/lib/run/attempts/agent-session";
import { fold, record } from "@/lib/run/fold";
import { branchObstacle, startObstacle } from "@/lib/run/obstacles";
import { lastAttemptOf, MANUAL } from "@/lib/run/outside";
import {
  dependenciesOf,
  destinationOf,
  isHeldOutside,
  isSettled,
  isStuck,
  nameOf,
  workOf,
} from "@/lib/run/queries";
import { standing } from "@/lib/run/standing";
import type { Run, Work } from "@/lib/run/state";
import { listed, shellWord } from "@/lib/words";
import { providerFault } from "@/server/driver/start/preflight";
import { type Context, defineOperation } from "@/server/operations/define";
import {
  act,
  catchUpWithTarget,
  existingOpenRun,
  nudge,
  refresh,
  until,
} from "@/server/operations/runs/open-run";
import { observe, type RunHandle } from "@/server/store/open-run";
import { sendAll } from "@/server/store/send";
import { Claim } from "@/server/workshop/claim";

export const taskName = z.string().min(1).describe("The task's id.");

const startFields = {
  name: taskName,
  exec: z.boolean().default(true).describe("false gives a worktree to work in, and runs no agent."),
  dryRun: z.boolean().default(false).describe("Only say what would be started."),
};

type Start = z.output<z.ZodObject<typeof startFields>>;

export interface Started {
  task: TaskRow;
  /** Where to work, when no agent was run. */
  worktree: string | null;
  /** The agent or the command that was, or would be, run. */
  runs: string | null;
  dryRun: boolean;
}

function whatRuns(run: Run, work: Work, exec: boolean): string | null {
  if (!exec || (!hasPrompt(work.task) && work.conflicts.length === 0)) return null;
  const isCommand = work.conflicts.length === 0 && work.task.command !== undefined;
  return isCommand
    ? (work.task.command ?? null)
    : (preferredAgent(run, work).provider ?? "an agent");
}

/** The claim whose worktree a subtask starts from and lands in, if its parent is held. */
export function parentClaim(handle: RunHandle, id: string): Claim | null {
  const run = handle.log.read();
  const parent = run.work.get(destinationOf(run, workOf(run, id)) ?? "");
  return parent?.current && isHeldOutside(run, parent) ? new Claim(handle, parent.current) : null;
}

/** The run as it would be after these steps. Nothing is recorded. */
function rehearse(run: Run, steps: readonly Step[]): Run {
  const now = Date.now();
  return fold(run, record(run, orThrow(acceptAll(run, steps, now)), now));
}

function refuseUnlessStartable(run: Run, work: Work): void {
  if (work.phase !== "pending") {
    const { state, next } = taskRow(run, work.id, Date.now());
    const steps = [next, !isSettled(work) && `weft task takeover ${shellWord(work.id)}`];
    const hint = steps.flatMap((step) => (step ? `\`${step}\`` : [])).join(", or ");
    const message = `${nameOf(work)} is ${state}, so it cannot be started.`;
    throw new Refused("wrong-state", message, `Run ${hint || "`weft task list` to see what can"}.`);
  }
  const parent = run.work.get(destinationOf(run, work) ?? "");
  // A parent at work has edits to give: once they are saved, or once its agent has finished.
  const refusal =
    parent?.phase === "running" && parent.saved === null ? null : startObstacle(run, work);
  if (refusal) orThrow({ ok: false, refusal });
}

export async function claimByHand(handle: RunHandle, id: string, context: Context): Promise<Claim> {
  await catchUpWithTarget(handle, context);
  await parentClaim(handle, id)?.checkpoint();
  const run = sendAll(handle.log, [{ type: "claim", work: id, holder: PERSON }]);
  return new Claim(handle, workOf(run, id).current ?? "");
}

async function runAgent(handle: RunHandle, id: string, context: Context): Promise<void> {
  await catchUpWithTarget(handle, context);
  await parentClaim(handle, id)?.checkpoint();
  const blocked = branchObstacle(handle.log.read());
  if (blocked) orThrow({ ok: false, refusal: blocked });
  const started = await act(handle, (run) => {
    const lands = workOf(run, id).dispatch ? "auto" : "manual";
    return [{ type: "release", work: id, control: { starts: "auto", lands }, skipGate: false }];
  });
  // The caller may be the parent's own agent, which this task waits for.
  const parent = started.work.get(destinationOf(started, workOf(started, id)) ?? "");
  if (parent?.phase === "running" && !isHeldOutside(started, parent)) return;

  context.progress(`${nameOf(workOf(started, id))} has started. It goes on if you stop waiting.`);
  const isAtWork = (run: Run): boolean => ["pending", "running"].includes(workOf(run, id).phase);
  const run = await until(handle, (current) => !isAtWork(current), context.signal);
  const { state, message, next } = taskRow(run, id, Date.now());
  if (state === "failed") {
    throw new Refused("task-failed", `Task ${id} failed. ${message}`, `Run \`${next}\`.`);
  }
  if (!isAtWork(run) || context.signal.aborted) return;
  const stands = standing(run, observe(handle).observed);
  const why = landingObstacle(run) ?? stands.message;
  throw new Refused(
    "not-finished",
    `Task ${id} has not finished. ${why}`,
    `Run \`${stands.next}\`.`,
  );
}

/** Takes the steps that make the task pending, then starts it. A refusal comes before any of them. */
async function begin(
  handle: RunHandle,
  { name, exec, dryRun }: Start,
  prepare: { steps: Step[]; beforehand?: { steps: Step[]; take(): Promise<void> } },
  context: Context,
): Promise<Started> {
  const before = handle.log.read();
  const foreseen = rehearse(before, [...(prepare.beforehand?.steps ?? []), ...prepare.steps]);
  const work = workOf(foreseen, name);
  refuseUnlessStartable(foreseen, work);
  const runs = whatRuns(foreseen, work, exec);
  if (runs !== null && runs !== work.task.command) {
    const { provider } = preferredAgent(foreseen, work);
    refuseFaults([await providerFault(handle.repository, foreseen.settings, provider)]);
  }
  if (dryRun) return { task: taskRow(before, name, Date.now()), worktree: null, runs, dryRun };

  await prepare.beforehand?.take();
  sendAll(handle.log, prepare.steps);
  let worktree: string | null = null;
  if (runs === null)
    ({ worktree } = await (await claimByHand(handle, name, context)).furnish(context.signal));
  else await runAgent(handle, name, context);
  return { task: taskRow(handle.log.read(), name, Date.now()), worktree, runs, dryRun };
}

async function openFor({ name, dryRun }: Start, context: Context): Promise<[RunHandle, Work]> {
  const handle = await existingOpenRun(context.cwd);
  if (!dryRun) await refresh(handle, context);
  return [handle, taskNamed(handle.log.read(), name)];
}

/** No agent starts on it by itself, or goes on with it. */
function holding({ id }: Work): Step {
  return { type: "release", work: id, control: MANUAL, skipGate: false };
}

function droppingDependencies(run: Run, work: Work): Step[] {
  const unmet = dependenciesOf(run, work)
    .filter(({ phase }) => phase !== "done")
    .map(({ id }) => id);
  if (unmet.length === 0) return [];
  const dependencies = work.task.dependencies.filter((id) => workOf(run, id).phase === "done");
  const text = `${nameOf(work)} was started by force, and no longer depends on ${listed(unmet)}.`;
  return [
    { type: "edit-task", work: work.id, changes: { dependencies } },
    { type: "notice", text, work: work.id },
  ];
}

export const startTask = defineOperation({
  name: "start-task",
  description:
    "Runs a task's agent or command and waits for it; or claims the task, and gives a worktree to work in.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    ...startFields,
    force: z.boolean().default(false).describe("Drop the dependencies that have not landed."),
  }),
  async handler(given, context): Promise<Started> {
    const [handle, work] = await openFor(given, context);
    const run = handle.log.read();
    const task = taskRow(run, work.id, Date.now());
    if (task.holder === PERSON && task.worktree && whatRuns(run, work, given.exec) === null) {
      return { task, worktree: task.worktree, runs: null, dryRun: given.dryRun };
    }
    return begin(
      handle,
      given,
      { steps: given.force ? droppingDependencies(run, work) : [] },
      context,
    );
  },
});

export const restartTask = defineOperation({
  name: "restart-task",
  description: "Starts a failed, blocked or cancelled task again, from its edits so far.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(startFields),
  async handler(given, context) {
    const [handle, work] = await openFor(given, context);
    const retry: Step[] =
      work.phase === "pending" ? [] : [{ type: "retry", work: work.id, agent: null }];
    return begin(handle, given, { steps: [...retry, holding(work)] }, context);
  },
});

/** Stops whoever works on it, and waits until their edits are saved. */
async function recall(handle: RunHandle, work: Work, context: Context): Promise<void> {
  const attempt = lastAttemptOf(handle.log.read(), work);
  sendAll(handle.log, [holding(work)]);
  if (attempt?.holder) return new Claim(handle, attempt.id).abandon("Taken over.");
  await nudge(handle);
  await until(handle, (run) => workOf(run, work.id).phase !== "running", context.signal);
}

export const takeOverTask = defineOperation({
  name: "take-over-task",
  description:
    "Stops whoever works on a task, and goes on from their edits: by hand, or with another executor or prompt.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...startFields, ...briefFields }),
  async handler(given, context) {
    const [handle, work] = await openFor(given, context);
    const { id, current } = work;
    const reopening: Step = (run) => {
      const now = workOf(run, id);
      if (isStuck(now) || now.phase === "cancelled") {
        return acceptAll(run, [{ type: "retry", work: id, agent: null }], Date.now());
      }
      const isOver = isSettled(now) || now.phase === "running" || run.announced?.work === id;
      return isOver
        ? wrongPhase(now, "at rest")
        : emit({ type: "work-reopened", work: id, agent: null });
    };
    const changes = briefChanges(work.task, given);
    const steps: Step[] = [reopening, holding(work), { type: "edit-task", work: id, changes }];
    const ending = { kind: "interrupted", why: "Taken over." } as const;
    const beforehand = current && {
      steps: [{ type: "finish-attempt", attempt: current, ending, snapshot: null } as const],
      take: () => recall(handle, work, context),
    };
    return begin(handle, given, { steps, beforehand: beforehand || undefined }, context);
  },
});

export const taskStartOperations = [startTask, restartTask, takeOverTask] as const;
