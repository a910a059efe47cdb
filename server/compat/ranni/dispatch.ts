import { statSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { dispatchSteps, requestsSchema, taskFor } from "@/lib/compat/ranni/dispatch";
import {
  dispatchedBy,
  pendingResults,
  resultOf,
  type TaskResult,
} from "@/lib/compat/ranni/results";
import { AGENTS_FILE } from "@/lib/config/agents-file";
import { graphFaults } from "@/lib/plan/check";
import { leavesRepository, referenceSchema } from "@/lib/plan/task-schema";
import { ok, Refused } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { type Actor, USERS_AND_AGENTS } from "@/lib/run/actors";
import { asShown } from "@/lib/run/candidates/progress";
import { attemptsOf, awaitsApply, isSettled, userTasks, workOf } from "@/lib/run/queries";
import { standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { waitOf } from "@/lib/run/waits";
import { taskState } from "@/lib/view/status";
import { listed } from "@/lib/words";
import { loadAgentsFile } from "@/server/config/load";
import { openRepository } from "@/server/git/repository";
import { type Context, defineOperation } from "@/server/operations/define";
import {
  checkDependencies,
  existingOpenRun,
  openRunForWork,
  openRunIfAny,
  refresh,
} from "@/server/operations/runs/open-run";
import {
  clientName,
  requestId,
  waitSeconds,
  withinSeconds,
} from "@/server/operations/runs/run-input";
import { steer, until, wake } from "@/server/operations/runs/steer";
import { refuseMissingAgents } from "@/server/operations/tasks/edit-run";
import { skip } from "@/server/operations/tasks/life-cycle";
import { lastAction, transcriptFile } from "@/server/process/transcript";
import { logFolder } from "@/server/store/files";
import { findOpenRun, isDriverAlive, observe, type RunHandle } from "@/server/store/open-run";
import { ask } from "@/server/store/send";

function folderFor(root: string, dirs: Record<string, string>, name: string | undefined): string {
  if (name === undefined) return ".";
  const named = Object.entries(dirs).find(([key]) => key === name)?.[1];
  if (named !== undefined) return path.normalize(named).replace(/\/$/, "");
  const names = Object.keys(dirs);
  if (names.length > 0) {
    const message = `"${name}" is not a name under dirs in ${AGENTS_FILE}.`;
    throw new Refused("unknown-dir", message, `Use one of: ${listed(names, 30)}.`);
  }
  const found = statSync(path.join(root, name), { throwIfNoEntry: false });
  if (!leavesRepository(name) && found?.isDirectory()) return path.normalize(name);
  if (name === "root") return ".";
  const hint = `Leave dir out, give a folder of the repository, or name it in ${AGENTS_FILE}.`;
  throw new Refused("unknown-dir", `There is no folder "${name}" in the repository.`, hint);
}

export const dispatchTask = defineOperation({
  name: "dispatch-task",
  mcp: "dispatch_task",
  description:
    "Hands tasks to workers, all or none, and returns at once. Each is built in a worktree of its own, gated, and applied to the user's branch; the work goes on if you exit. The id of a task of yours that failed, asked for help or was cancelled tries it again with the new text.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ tasks: requestsSchema, requestId, client: clientName }),
  async handler({ tasks: requests, client, requestId }, context) {
    const here = await openRepository(context.cwd);
    const repository = findOpenRun(here)?.repository ?? here;
    const { dirs } = await loadAgentsFile(repository.cwd);
    const written = requests.map((each) =>
      taskFor(each, folderFor(repository.cwd, dirs, each.dir)),
    );
    const [twice] = graphFaults(written.map((task) => ({ ...task, dependencies: [] })));
    if (twice) throw new Refused("duplicate-task", twice.message, "Give each task its own id.");
    const tasks = checkDependencies(repository, written);
    const handle = await openRunForWork(context);
    await refuseMissingAgents(handle, tasks);
    const { run } = await steer(handle, context, [(now) => dispatchSteps(now, tasks, client)], {
      requestId,
    });
    return { dispatched: tasks.map(({ id }) => id), run: run.id, target: run.target };
  },
});

function whereItStands(handle: RunHandle): { state: string; message: string; next: string | null } {
  const { run, observed } = observe(handle);
  const { state, message, next } = standing(run, observed);
  return { state, message, next };
}

export const listActiveWorkers = defineOperation({
  name: "list-active-workers",
  mcp: "list_active_workers",
  description:
    "Lists the tasks that are not finished, whoever added them: those that a worker or the gate is on, those that are queued and what for, and those that need someone.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({}),
  async handler(_input, { cwd }) {
    const handle = await openRunIfAny(cwd);
    if (!handle) return { running: [], queued: [], stuck: [], run: null };
    const run = handle.log.read();
    const rows = userTasks(run)
      .filter((work) => !isSettled(work) || awaitsApply(run, work))
      .map((work) => ({
        id: work.id,
        status: work.phase === "done" ? "applying" : taskState(asShown(run, work)),
        title: work.task.title,
        dir: work.task.dir ?? ".",
        client: work.dispatch?.client ?? null,
        attempts: work.attempts.length,
        waits_for: waitOf(run, work, Date.now()) ?? resultOf(run, work)?.message ?? null,
        doing: work.current && lastAction(logFolder(handle.repository, run.id, work.current)),
      }));
    const those = (...statuses: string[]): typeof rows =>
      rows.filter(({ status }) => statuses.includes(status));
    return {
      running: those("running", "landing", "applying"),
      queued: those("pending"),
      stuck: those("blocked", "failed"),
      run: { id: run.id, target: run.target, ...whereItStands(handle) },
    };
  },
});

/** Whoever asks for results wants the run to move, unless the user has stopped it. */
async function keepMoving(handle: RunHandle, context: Context): Promise<void> {
  if (handle.log.read().stopRequested || isDriverAlive(handle)) return;
  // A config that is being edited must not keep results from their manager.
  await refresh(handle, context).catch(() => {});
  await wake(handle, context, { isOnlyLooking: true });
}

function collect(
  { log }: RunHandle,
  actor: Actor,
  client: string,
  only?: readonly string[],
): TaskResult[] {
  let taken: TaskResult[] = [];
  const collecting: Step = (run) => {
    const found = pendingResults(run, client).filter(
      ({ result }) => only?.includes(result.id) ?? true,
    );
    taken = found.map(({ result }) => result);
    return ok(
      found.map(({ result, key }) => ({ type: "collect-result", work: result.id, result: key })),
    );
  };
  ask(log, actor, [collecting]);
  return taken;
}

async function takeResults(
  handle: RunHandle,
  { actor }: Context,
  { client, drain }: { client: string; drain: boolean },
): Promise<(TaskResult & { logs?: string[] })[]> {
  const { repository, log } = handle;
  const persistRuns = await loadAgentsFile(repository.cwd).then(
    (file) => file.persistRuns,
    () => false,
  );
  const results = drain
    ? collect(handle, actor, client)
    : pendingResults(log.read(), client).map(({ result }) => result);
  const run = log.read();
  const logsOf = (id: string): string[] =>
    attemptsOf(run, workOf(run, id)).map((each) =>
      transcriptFile(logFolder(repository, run.id, each.id)),
    );
  return persistRuns ? results.map((each) => ({ ...each, logs: logsOf(each.id) })) : results;
}

const collecting = {
  drain: z.boolean().default(true).describe("false leaves the results to be read again."),
  client: clientName,
};

export const getPendingResults = defineOperation({
  name: "get-pending-results",
  mcp: "get_pending_results",
  description:
    "Gives the results of your tasks that you have not had yet, without waiting. `done` means gated and applied; `done_with_conflict`, the same after a resolver; `needs_help` and `error` have the question or the cause in `message`.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject(collecting),
  async handler(given, context) {
    const handle = await openRunIfAny(context.cwd);
    if (!handle) return { results: [] };
    await keepMoving(handle, context);
    return { results: await takeResults(handle, context, given) };
  },
});

export const waitForResults = defineOperation({
  name: "wait-for-results",
  mcp: "wait_for_results",
  description:
    "Waits for the next results of your tasks, and gives them as get_pending_results does. It returns with none when the time is up or nothing can move; `outstanding` lists your unfinished tasks, and `run` says why.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ ...collecting, timeout_seconds: waitSeconds }),
  async handler(given, context) {
    const handle = await openRunIfAny(context.cwd);
    if (!handle) return { results: [], outstanding: [], run: null };
    const outstanding = (run: Run): string[] =>
      dispatchedBy(run, given.client)
        .filter((work) => !isSettled(work) || awaitsApply(run, work))
        .map(({ id }) => id);
    await keepMoving(handle, context);
    await until(
      handle,
      (run) => pendingResults(run, given.client).length > 0 || outstanding(run).length === 0,
      withinSeconds(given.timeout_seconds, context.signal),
    );
    // A client that has given up would never see what is drained for it.
    context.signal.throwIfAborted();
    const results = await takeResults(handle, context, given);
    return { results, outstanding: outstanding(handle.log.read()), run: whereItStands(handle) };
  },
});

export const cancelTask = defineOperation({
  name: "cancel-task",
  cli: "task cancel",
  mcp: "cancel_task",
  callers: USERS_AND_AGENTS,
  description:
    "Cancels a task, queued or running, and the tasks that depend on it. Its worker is stopped, and its edits are kept on a ref.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ id: referenceSchema, client: clientName }),
  async handler({ id, client }, context) {
    const handle = await existingOpenRun(context.cwd);
    const cancelled = await skip(handle, context, id);
    collect(handle, context.actor, client, cancelled);
    return { cancelled };
  },
});

export const dispatchOperations = [
  dispatchTask,
  listActiveWorkers,
  getPendingResults,
  waitForResults,
  cancelTask,
] as const;
