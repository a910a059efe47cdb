import { globsMayOverlap, isLockFile, matchesAny } from "@/lib/plan/claims";
import type { Task } from "@/lib/plan/plan";
import { askersOf, candidatesOf, openContestOf } from "@/lib/run/candidates/queries";
import {
  ancestorsOf,
  destinationOf,
  hasBegun,
  hasDependenciesDone,
  isSettled,
  joinedTo,
  subtasksOf,
  workOf,
  workUnderWay,
} from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";

function owned({ task }: { task: Task }): string[] {
  return task.readOnly ? [] : (task.files ?? []).filter((glob) => !isLockFile(glob));
}

function writable({ task }: { task: Task }): string[] {
  return task.readOnly ? [] : [...owned({ task }), ...(task.sharedFiles ?? [])];
}

function anyOverlap(left: string[], right: string[]): boolean {
  return left.some((one) => right.some((other) => globsMayOverlap(one, other)));
}

/** Whether one owns a file that the other may write. */
export function claimsClash(left: Task, right: Task): boolean {
  const [one, other] = [{ task: left }, { task: right }];
  return anyOverlap(owned(one), writable(other)) || anyOverlap(writable(one), owned(other));
}

export function touches(work: Work, paths: string[]): boolean {
  return work.saved?.files.some((file) => paths.includes(file)) ?? false;
}

/** A claim lasts from the first start until the task lands, fails, blocks or is cancelled. */
export function holdsClaim(work: Work): boolean {
  if (work.phase === "pending") return hasBegun(work) && work.control.starts === "auto";
  return work.phase === "running" || work.phase === "ready" || work.phase === "landing";
}

/** Which of `holders` has files that this work needs. */
export function rivalOf(run: Run, work: Work, holders: readonly Work[]): Work | null {
  if (writable(work).length === 0 || work.kind === "judge") return null;

  const isSubtask = work.task.parent !== undefined;
  const clashes = (other: Work): boolean => {
    // A parent that goes back to its agent would otherwise wait for subtasks that wait for it.
    if (other.phase !== "running" && destinationOf(run, other) === work.id) return false;
    // One that was joined to a later task stands still, and that task may be waiting for this work.
    const isEarly = ancestorsOf(run, other).some((above) => !hasDependenciesDone(run, above));
    if (other.phase !== "running" && isEarly) return false;
    // Subtasks borrow their parent's claim, so no parent that waits for subtasks holds one back.
    const isLent =
      other.phase !== "running" || ancestorsOf(run, work).some(({ id }) => id === other.id);
    const waitsForSubtasks = subtasksOf(run, other).some((subtask) => !isSettled(subtask));
    if (isSubtask && isLent && waitsForSubtasks) return false;
    return claimsClash(work.task, other.task);
  };
  return holders.find((other) => other.task.id !== work.task.id && clashes(other)) ?? null;
}

/** Which work must land before this one may board the train. */
export function landsAfter(run: Run, work: Work): Work | null {
  const files = (work.saved?.files ?? []).filter((file) => !isLockFile(file));
  const isUnclaimed = work.kind === "task" && writable(work).length === 0;
  const goesFirst = (other: Work): boolean => {
    if (other.id === work.id || other.phase === "landing") return false;
    if (destinationOf(run, other) !== destinationOf(run, work)) return false;
    if (other.phase === "running" && touches(work, other.conflicts)) return true;
    const globs = isUnclaimed ? owned(other) : [];
    return globs.length > 0 && files.some((file) => matchesAny(file, globs));
  };
  return claimHolders(run).find(goesFirst) ?? null;
}

/** It cannot land until something else is mended or lands again, so it keeps nobody waiting. */
function isStalled(run: Run, work: Work): boolean {
  if (work.phase === "failed" || work.phase === "blocked") return true;
  if (isSettled(work) || work.phase === "running") return false;
  if (askersOf(run, work).length > 0) return true;
  // Its fellows may be waiting for the very work that it would keep waiting.
  const fellows = work.candidate ? candidatesOf(run, openContestOf(workOf(run, work.task.id))) : [];
  if (work.phase === "ready" && fellows.some(({ phase }) => phase === "pending")) return true;
  if (hasBegun(work) && !hasDependenciesDone(run, work)) return true;
  return subtasksOf(run, work).some((subtask) => isStalled(run, subtask));
}

const knownHolders = new WeakMap<Run, Work[]>();

export function claimHolders(run: Run): readonly Work[] {
  const holders =
    knownHolders.get(run) ??
    workUnderWay(run).filter((work) => holdsClaim(work) && !isStalled(run, work));
  knownHolders.set(run, holders);
  return holders;
}

/** The changed files that the work had no claim to write. Work with no claims may write anywhere. */
export function outsideClaims(run: Run, work: Work, files: readonly string[]): string[] {
  const lenders = work.joined ? [] : ancestorsOf(run, work);
  const claimant = [work, ...lenders].find((each) => writable(each).length > 0);
  if (!claimant) return [];
  const globs = [claimant, ...joinedTo(run, claimant)].flatMap(writable);
  const allowed = new Set([
    ...work.attempts.flatMap((id) => run.attempts.get(id)?.placement?.conflicts ?? []),
    ...subtasksOf(run, work).flatMap((subtask) => subtask.saved?.files ?? []),
  ]);
  return files.filter(
    (file) => !allowed.has(file) && !isLockFile(file) && !matchesAny(file, globs),
  );
}
