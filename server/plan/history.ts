import { dirname, relative } from "node:path";
import type { Task } from "@/lib/plan/plan";
import { hasSameTasks, type OtherRun, resumeFault } from "@/lib/plan/same-tasks";
import type { Refusal } from "@/lib/refusal";
import { owesPullRequest } from "@/lib/run/delivery/pull-request";
import type { Reread } from "@/lib/run/graph/reread";
import { isWhollyJoined } from "@/lib/run/joint/queries";
import { isPlanOpen } from "@/lib/run/planning/queries";
import { type EarlierRun, isSameRequest } from "@/lib/run/planning/same-request";
import type { Request } from "@/lib/run/planning/types";
import { isApplied, userTasks } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { tryGit } from "@/server/git/git";
import { branchRef, currentBranch } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { isDriverAlive } from "@/server/store/open-run";
import { type Start, startsUnderWay } from "@/server/store/starts";
import { runLogs } from "@/server/store/store";

/**
 * The runs of this plan or of the same tasks, newest first. Each says which
 * of `revisions`, and of its own target, hold its result.
 */
export async function otherRuns(
  repository: Repository,
  { planPath, tasks }: { planPath: string; tasks: readonly Task[] },
  revisions: string[],
): Promise<OtherRun[]> {
  const plan = relative(repository.cwd, planPath);
  // Starts are read first, since each is withdrawn only once its log exists.
  const starting = startsUnderWay(repository).map(({ origin, ...start }): OtherRun => {
    return {
      ...start,
      state: "starting",
      isSamePlan: isSamePlan(origin, plan),
      built: [],
      heldBy: [],
    };
  });
  const found = starting.filter((start) => hasSameTasks(start, tasks));
  for (const log of runLogs(repository)) {
    const [first] = log.eventsAfter(0, 1);
    if (first?.type !== "run-started") continue;
    // The plan of a request may have been saved as files since.
    if (first.origin.planPath === null && !first.origin.request) continue;
    const run = log.read();
    const planned = userTasks(run).filter(({ task }) => !task.done);
    const known = { isSamePlan: isSamePlan(run.origin, plan), tasks: versionsOf(planned) };
    if (!known.isSamePlan && !hasSameTasks(known, tasks)) continue;
    const heldBy: string[] = [];
    for (const revision of new Set([...revisions, branchRef(run.target)])) {
      if (await holdsResult(repository, run, revision)) heldBy.push(revision);
    }
    found.push({
      ...known,
      id: run.id,
      target: run.target === run.branch ? null : run.target,
      state: stateOf(run, isDriverAlive({ repository, log })),
      built: versionsOf(planned.filter(({ phase }) => phase === "done")),
      heldBy,
    });
  }
  return found;
}

/** The runs that began with this request, newest first. */
export function runsOfRequest(repository: Repository, request: Request): EarlierRun[] {
  const isSame = (origin: Start["origin"]): boolean =>
    origin.request !== undefined && isSameRequest(origin.request, request);
  const starting = startsUnderWay(repository)
    .filter(({ origin }) => isSame(origin))
    .map(({ id, target }): EarlierRun => ({ id, target, state: "starting", isPlanOpen: true }));
  const begun = runLogs(repository).flatMap((log): EarlierRun[] => {
    const [first] = log.eventsAfter(0, 1);
    if (first?.type !== "run-started" || !isSame(first.origin)) return [];
    const run = log.read();
    const target = run.target === run.branch ? null : run.target;
    const state = stateOf(run, isDriverAlive({ repository, log }));
    const isOver = state !== "applied" || !owesPullRequest(run);
    return [
      { id: run.id, target, state: isOver ? state : "unfinished", isPlanOpen: isPlanOpen(run) },
    ];
  });
  return [...starting, ...begun];
}

function stateOf(run: Run, isDriven: boolean): OtherRun["state"] {
  if (isApplied(run)) return "applied";
  if (run.dropped) return "dropped";
  // A run that no driver has had yet is about to get one.
  const isMoving = isDriven || run.driverPid === null;
  return isMoving && !run.stopRequested ? "running" : "unfinished";
}

/** A task that was edited in its run is still the task of the plan on disk. */
function versionsOf(work: Work[]): Task[] {
  return work.flatMap(({ task, planned }) => [task, planned ?? task]);
}

/** A plan may be named by its file or by a folder around it, and from any checkout. */
function isSamePlan({ planPath, checkout }: Start["origin"], path: string): boolean {
  if (planPath === null) return false;
  const earlier = relative(checkout, planPath);
  const isWithin = (inner: string, outer: string): boolean =>
    [inner, dirname(inner), dirname(dirname(inner))].includes(outer);
  return isWithin(earlier, path) || isWithin(path, earlier);
}

/** The run that has applied all of this one's commits, together with those of others. */
function jointRunWith(repository: Repository, { id }: Run): Run | null {
  for (const log of runLogs(repository)) {
    const [first] = log.eventsAfter(0, 1);
    if (first?.type !== "run-started") continue;
    const feature = first.origin.joint?.features.find(({ run }) => run === id);
    if (!feature) continue;
    const joint = log.read();
    return isWhollyJoined(joint, feature) && joint.applied?.mode !== "none" ? joint : null;
  }
  return null;
}

async function holdsResult(repository: Repository, run: Run, revision: string): Promise<boolean> {
  if (!run.applied) return false;
  const joint = run.origin.isPart && jointRunWith(repository, run);
  if (joint && (await holdsResult(repository, joint, revision))) return true;
  // Git has no record of a result that was left uncommitted.
  if (run.applied.mode === "uncommitted") return (await currentBranch(repository)) === run.target;
  const ancestry = await tryGit(repository, [
    "merge-base",
    "--is-ancestor",
    run.applied.commit,
    revision,
  ]);
  if (ancestry.code === 0) return true;

  // A rebase makes new commits, but they keep their trailers and the time they were authored.
  const [from, to] = [Math.floor(run.startedAt / 1000), Math.ceil(run.applied.at / 1000)];
  const format = "--format=%at %(trailers:key=Weft-Task,valueonly,separator=%x20)";
  const log = await tryGit(repository, ["log", `--since=@${from}`, format, revision, "--"]);
  const kept = log.stdout.split("\n").flatMap((line) => {
    const [, time, id] = /^(\d+) (.+)$/.exec(line) ?? [];
    return Number(time) >= from && Number(time) <= to ? (id?.split(" ") ?? []) : [];
  });
  const landed = userTasks(run).filter(({ commit, task }) => commit && task.parent === undefined);
  const ids = new Set(kept);
  return landed.length > 0 && landed.every(({ id }) => ids.has(id));
}

type Resumed = Pick<Reread, "origin" | "tasks" | "target">;

function unskippedTasks(run: Run, { tasks }: Resumed): Task[] {
  return (tasks ?? run.tasks).filter(({ id }) => run.work.get(id)?.phase !== "cancelled");
}

/** The other runs of its tasks, less those that it was asked with `--again` to repeat. */
export async function runsBeside(
  repository: Repository,
  run: Run,
  reread: Resumed,
): Promise<OtherRun[]> {
  const { planPath, selection, despite = [] } = reread.origin;
  if (planPath === null) return [];
  const tasks = unskippedTasks(run, reread);
  const all = await otherRuns(repository, { planPath, tasks }, [branchRef(reread.target)]);
  const own = all.findIndex(({ id }) => id === run.id);
  return all
    .filter((_, index) => (selection.again ? index < own : index !== own))
    .filter(({ id }) => !despite.includes(id));
}

export async function faultOfOthers(
  repository: Repository,
  run: Run,
  reread: Resumed,
): Promise<Refusal | null> {
  const wanted = { tasks: unskippedTasks(run, reread), target: reread.target };
  return resumeFault(wanted, await runsBeside(repository, run, reread));
}
