import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Settings } from "@/lib/config/settings";
import { withoutMetDependencies } from "@/lib/open/dispatch";
import type { Task } from "@/lib/plan/plan";
import { orThrow, Refused, refuseFaults } from "@/lib/refusal";
import { acceptAll, type Step } from "@/lib/run/accept";
import { ownLiveAttempts } from "@/lib/run/attempts/starts";
import { commandsOf } from "@/lib/run/commands";
import type { RunStarted } from "@/lib/run/events";
import { isSettled, isStuck, pendingMerge, unappliedLandings, workWhere } from "@/lib/run/queries";
import { standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { loadSettings } from "@/server/config/load";
import { ensureDriver } from "@/server/driver/background";
import { isTargetNew } from "@/server/driver/landing/follow-target";
import { createRun, newRunId, runBranch } from "@/server/driver/start/create-run";
import { branchFault, headOf, setupFaults, withProvider } from "@/server/driver/start/preflight";
import { DETACHED } from "@/server/driver/start/route";
import { branchRef, currentBranch, resolveCommit } from "@/server/git/refs";
import { openRepository, type Repository } from "@/server/git/repository";
import type { Context } from "@/server/operations/define";
import { recordsFolder } from "@/server/store/files";
import { withLock } from "@/server/store/lock";
import { findOpenRun, observe, type RunHandle } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { runLogs } from "@/server/store/store";
import { rereadRun } from "./resume-run";
import { readInputs } from "./run-input";

const POLL_MS = 100;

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

/** New work goes to the branch that is checked out by now, unless earlier work is under way. */
async function targetFor(handle: RunHandle, context: Context, into?: string): Promise<string> {
  const run = handle.log.read();
  if (into) await existingBranch(handle.repository, into);
  const wanted = into ?? (await currentBranch(handle.repository)) ?? run.target;
  if (wanted === run.target || wanted === run.branch) return run.target;
  if (isBetweenJobs(run)) return wanted;
  const message = `Work for ${run.target} is under way, so new tasks go there too, not to ${wanted}.`;
  if (into) throw new Refused("other-target", message, "Merge or cancel those tasks first.");
  context.progress(message);
  return run.target;
}

/** Reads the config again, unless agents or gates are at work by the old one. */
export async function refresh(handle: RunHandle, context: Context, into?: string): Promise<void> {
  const run = handle.log.read();
  const isBusy = ownLiveAttempts(run) + run.liveGates.length > 0;
  if (isBusy && (into ?? run.target) === run.target) return;
  const reread = await rereadRun(handle.repository, run, { settings: {}, into }, context);
  send(handle.log, { type: "refresh", reread });
}

/** The repository's one open run, up to date for new work. It is made if there is none. */
export async function openRunForWork(context: Context, into?: string): Promise<RunHandle> {
  const repository = await openRepository(context.cwd);
  return withLock(path.join(recordsFolder(repository), "open-run.lock"), async () => {
    const handle = findOpenRun(repository);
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

/** Starts a driver if the run can move, or if what held it may be gone. */
export async function nudge(handle: RunHandle, { afterLogin = false } = {}): Promise<void> {
  const merge = pendingMerge(handle.log.read());
  if (merge && isStuck(merge) && (await isTargetNew(handle))) {
    send(handle.log, { type: "check-target" });
  }
  const { run, observed } = observe(handle);
  const { state } = standing(run, observed);
  const isHeld = run.holds.some(({ kind }) => kind !== "login" || afterLogin);
  if (state === "running" || state === "interrupted" || isHeld) await ensureDriver(handle);
}

/** Records all of the steps or none, and sees that the run moves. */
export async function act(
  handle: RunHandle,
  stepsFor: (run: Run) => readonly Step[],
  requestId?: string,
): Promise<Run> {
  const decided = handle.log.append((run, now) => acceptAll(run, stepsFor(run), now), requestId);
  const run = orThrow(decided);
  // Trying an agent is not free, so a login is taken for done only when someone asks for more.
  await nudge(handle, { afterLogin: true });
  return run;
}

/** Waits until `isOver`, or until no driver is left to change anything. */
export async function until(
  handle: RunHandle,
  isOver: (run: Run) => boolean,
  signal: AbortSignal,
): Promise<Run> {
  let wasResting = false;
  while (true) {
    const { run, observed } = observe(handle);
    if (isOver(run) || signal.aborted || (wasResting && !observed.driverAlive)) return run;
    // A driver that finds more to do as it leaves lets go of its lock for a moment.
    wasResting = !observed.driverAlive;
    await delay(POLL_MS);
  }
}

/** Brings in what the user has committed, so that a claim starts from it. */
export async function catchUpWithTarget(handle: RunHandle, context: Context): Promise<void> {
  if (await isTargetNew(handle)) send(handle.log, { type: "check-target" });
  const isOver = (run: Run): boolean => {
    const merge = pendingMerge(run);
    return !run.targetUnchecked && (merge === null || isStuck(merge));
  };
  if (isOver(handle.log.read())) return;
  context.progress(`Taking in the new commits of ${handle.log.read().target}.`);
  await ensureDriver(handle);
  await until(handle, isOver, context.signal);
}
