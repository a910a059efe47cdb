import { globsMayOverlap, isLockFile, matchesAny } from "@/lib/plan/claims";
import type { Task } from "@/lib/plan/plan";
import {
  ancestorsOf,
  destinationOf,
  hasDependenciesDone,
  isSettled,
  pendingMerge,
  subtasksOf,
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

function touches(work: Work, paths: string[]): boolean {
  return work.saved?.files.some((file) => paths.includes(file)) ?? false;
}

/** A claim lasts from the first start until the task lands, fails, blocks or is cancelled. */
export function holdsClaim(work: Work): boolean {
  if (work.phase === "pending") return work.attempts.length > 0 && work.control.starts === "auto";
  return work.phase === "running" || work.phase === "ready" || work.phase === "landing";
}

/** Its agent and its subtasks are done. After a reset, saved work goes back on in dependency order. */
export function isFinished(run: Run, work: Work): boolean {
  if (work.phase !== "ready") return false;
  return subtasksOf(run, work).every(isSettled) && hasDependenciesDone(run, work);
}

/** Whether a finished candidate lacks nothing to board the train but, at most, a free gate. */
export function mayBoard(run: Run, work: Work, holders: readonly Work[]): boolean {
  if (work.control.lands === "manual") return false;
  // An open run takes in its target first, so that its history stays a straight line.
  const isBehindTarget = run.kind === "open" && pendingMerge(run) !== null;
  if (isBehindTarget && work.kind !== "merge" && destinationOf(run, work) === null) return false;
  return landingBlocker(run, work, holders) === null;
}

function isOnItsWay(run: Run, work: Work): boolean {
  if (work.phase === "landing") return true;
  return isFinished(run, work) && mayBoard(run, work, claimHolders(run));
}

/** Which of `holders` keeps this work from starting. */
export function startBlocker(run: Run, work: Work, holders: readonly Work[]): Work | null {
  // Resolving while others land on the same paths would only earn another conflict.
  const contender = holders.find(
    (other) =>
      work.conflicts.length > 0 &&
      other.id !== work.id &&
      ((touches(other, work.conflicts) && isOnItsWay(run, other)) ||
        (other.phase === "running" && other.conflicts.some((p) => work.conflicts.includes(p)))),
  );
  if (contender) return contender;
  if (writable(work).length === 0) return null;

  const isSubtask = work.task.parent !== undefined;
  const clashes = (other: Work): boolean => {
    // A parent that goes back to its agent would otherwise wait for subtasks that wait for it.
    if (other.phase !== "running" && destinationOf(run, other) === work.id) return false;
    // Subtasks borrow their parent's claim, so no parent that waits for subtasks holds one back.
    const isLent =
      other.phase !== "running" || ancestorsOf(run, work).some(({ id }) => id === other.id);
    const waitsForSubtasks = subtasksOf(run, other).some((subtask) => !isSettled(subtask));
    if (isSubtask && isLent && waitsForSubtasks) return false;
    return claimsClash(work.task, other.task);
  };
  return holders.find((other) => other.id !== work.id && clashes(other)) ?? null;
}

/** Which of `holders` must land before this candidate may board the train. */
export function landingBlocker(run: Run, work: Work, holders: readonly Work[]): Work | null {
  const files = (work.saved?.files ?? []).filter((file) => !isLockFile(file));
  const isUnclaimed = work.kind === "task" && writable(work).length === 0;
  const goesFirst = (other: Work): boolean => {
    if (other.id === work.id || other.phase === "landing") return false;
    if (destinationOf(run, other) !== destinationOf(run, work)) return false;
    if (other.phase === "running" && touches(work, other.conflicts)) return true;
    const globs = isUnclaimed ? owned(other) : [];
    return globs.length > 0 && files.some((file) => matchesAny(file, globs));
  };
  return holders.find(goesFirst) ?? null;
}

/** It cannot land until something else is mended or lands again, so it keeps nobody waiting. */
function isStalled(run: Run, work: Work): boolean {
  if (work.phase === "failed" || work.phase === "blocked") return true;
  if (isSettled(work) || work.phase === "running") return false;
  const hasStarted = work.attempts.length > 0;
  if (hasStarted && !hasDependenciesDone(run, work)) return true;
  return subtasksOf(run, work).some((subtask) => isStalled(run, subtask));
}

export function claimHolders(run: Run): Work[] {
  return workUnderWay(run).filter((work) => holdsClaim(work) && !isStalled(run, work));
}

/** The changed files that the work had no claim to write. Work with no claims may write anywhere. */
export function outsideClaims(run: Run, work: Work, files: readonly string[]): string[] {
  const claimant = [work, ...ancestorsOf(run, work)].find((each) => writable(each).length > 0);
  if (!claimant) return [];
  const globs = writable(claimant);
  const allowed = new Set([
    ...work.attempts.flatMap((id) => run.attempts.get(id)?.placement?.conflicts ?? []),
    ...subtasksOf(run, work).flatMap((subtask) => subtask.saved?.files ?? []),
  ]);
  return files.filter(
    (file) => !allowed.has(file) && !isLockFile(file) && !matchesAny(file, globs),
  );
}
