import path from "node:path";
import { withoutMetDependencies } from "@/lib/compat/ranni/dispatch";
import type { Settings } from "@/lib/config/settings";
import type { Task } from "@/lib/plan/plan";
import { Refused, refuseFaults } from "@/lib/refusal";
import { forbidden } from "@/lib/run/actors";
import { commandsOf } from "@/lib/run/commands";
import type { RunStarted } from "@/lib/run/events";
import {
  isSettled,
  isStuck,
  ownLiveAttempts,
  unappliedLandings,
  workWhere,
} from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { loadSettings } from "@/server/config/load";
import { createRun, newRunId, runBranch } from "@/server/driver/start/create-run";
import { branchFault, headOf, setupFaults, withProvider } from "@/server/driver/start/preflight";
import { DETACHED } from "@/server/driver/start/route";
import { branchRef, currentBranch, resolveCommit } from "@/server/git/refs";
import { openRepository, type Repository } from "@/server/git/repository";
import type { Context } from "@/server/operations/define";
import { recordsFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import { findOpenRun, type RunHandle } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { runLogs } from "@/server/store/store";
import { readInputs } from "./read-inputs";
import { rereadRun } from "./resume-run";

/** The open run around a folder, or null while nothing has asked for one. */
export async function openRunIfAny(cwd: string): Promise<RunHandle | null> {
  return findOpenRun(await openRepository(cwd));
}

export async function existingOpenRun(cwd: string): Promise<RunHandle> {
  const handle = await openRunIfAny(cwd);
  if (handle) return handle;
  const hint = "Add one with `weft task create NAME`, or dispatch one through MCP.";
  throw new Refused("no-run", "No task has been added here yet.", hint);
}

async function existingBranch(repository: Repository, branch: string): Promise<string> {
  const commit = await resolveCommit(repository, branchRef(branch));
  if (commit) return commit;
  const hint = "`git branch` lists those there are.";
  throw new Refused("bad-branch", `There is no branch named "${branch}".`, hint);
}

async function create(repository: Repository, context: Context, into?: string): Promise<RunHandle> {
  const base = await (into ? existingBranch(repository, into) : headOf(repository));
  const loaded = await loadSettings(repository.cwd, {});
  const settings: Settings = await withProvider(loaded.settings);
  context.consent?.(commandsOf(settings, []));
  const id = newRunId();
  const startBranch = await currentBranch(repository);
  const target = into ?? startBranch;
  refuseFaults([
    // Work by hand needs no agent, so one is looked for only when a task calls for it.
    ...(await setupFaults(repository, { ...settings, review: false }, [])),
    await branchFault(repository, runBranch(id)),
    target === null ? { ...DETACHED, hint: "Switch to a branch." } : null,
  ]);
  for (const note of loaded.notes) context.progress(note);
  const started: RunStarted = {
    type: "run-started",
    kind: "open",
    id,
    origin: {
      checkout: repository.cwd,
      startBranch,
      planPath: null,
      specPath: null,
      format: "weft",
      selection: {},
      overrides: {},
    },
    settings,
    inputs: await readInputs(repository.cwd, null, [], context),
    branch: runBranch(id),
    target: target ?? runBranch(id),
    base,
  };
  return createRun(repository, started, [], context);
}

/** Nothing is on its way to the target, so the run can take another. */
function isBetweenJobs(run: Run): boolean {
  const isLeftOver = run.landings.length > 0 && run.applied?.mode !== "commits";
  const underWay = workWhere(run, (work) => !isSettled(work) && !isStuck(work));
  return underWay.length + unappliedLandings(run).length === 0 && !isLeftOver;
}

/**
 * The branch that the caller is on. In one of the run's worktrees, that is only how they work
 * there.
 */
async function callersBranch(handle: RunHandle, { cwd }: Context): Promise<string | null> {
  const here = await openRepository(cwd);
  const attempts = [...handle.log.read().attempts.values()];
  const isOwn = attempts.some(({ placement }) => placement?.worktree === here.cwd);
  return currentBranch(isOwn ? handle.repository : here);
}

/** New work goes to its author's branch, unless earlier work is under way. */
async function targetFor(handle: RunHandle, context: Context, into?: string): Promise<string> {
  const run = handle.log.read();
  if (into) await existingBranch(handle.repository, into);
  const own = into ?? (await callersBranch(handle, context)) ?? run.target;
  // Clients in several worktrees build on each other's tasks, so they share the first checkout's
  // branch.
  const shared = context.actor.kind === "client" ? await currentBranch(handle.repository) : own;
  const wanted = shared === null || shared === run.branch ? run.target : shared;
  const target = isBetweenJobs(run) ? wanted : run.target;
  if (target === own || own === run.branch) return target;
  const why =
    target === wanted
      ? `${handle.repository.cwd} is on ${target}`
      : `Work for ${target} is under way`;
  const message = `${why}, so new tasks go there too, not to ${own}.`;
  if (into) throw new Refused("other-target", message, "Merge or cancel those tasks first.");
  context.progress(message);
  return target;
}

/** Reads the config again, unless agents or gates are at work by the old one. */
export async function refresh(handle: RunHandle, context: Context, into?: string): Promise<void> {
  const run = handle.log.read();
  const isBusy = ownLiveAttempts(run) + run.liveGates.length > 0;
  if (context.actor.kind === "agent" || (isBusy && (into ?? run.target) === run.target)) return;
  const reread = await rereadRun(handle.repository, run, { settings: {}, into }, context);
  ask(handle.log, context.actor, [{ type: "refresh", reread }]);
}

/** The repository's one open run, up to date for new work. It is made if there is none. */
export async function openRunForWork(context: Context, into?: string): Promise<RunHandle> {
  const repository = await openRepository(context.cwd);
  return withLock(path.join(recordsFolder(repository), "open-run.lock"), async () => {
    const handle = findOpenRun(repository);
    if (!handle && context.actor.kind === "agent")
      refuseFaults([forbidden(context.actor, "start a run")]);
    if (!handle) return create(repository, context, into);
    await refresh(handle, context, await targetFor(handle, context, into));
    return handle;
  });
}

/** Checked before the open run is made, so that a refusal costs no gate and leaves nothing. */
export function checkDependencies(repository: Repository, tasks: Task[]): Task[] {
  const open = findOpenRun(repository)?.log.read() ?? null;
  return withoutMetDependencies(tasks, open, () => runLogs(repository).map((log) => log.read()));
}
