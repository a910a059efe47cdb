import { chainLengths, waitsFor } from "@/lib/plan/graph";
import { RESERVED_ID_PREFIX, type Task, type TaskId } from "@/lib/plan/plan";
import type { Attempt, Finding, Hold, Landing, Round, Run, Sha, Work, WorkKind } from "./state";

export function workOf(run: Run, id: TaskId): Work {
  const work = run.work.get(id);
  if (!work) throw new Error(`Run ${run.id} has no work named "${id}".`);
  return work;
}

export function attemptOf(run: Run, id: string): Attempt {
  const attempt = run.attempts.get(id);
  if (!attempt) throw new Error(`Run ${run.id} has no attempt named "${id}".`);
  return attempt;
}

export function attemptsOf(run: Run, work: Work): Attempt[] {
  return work.attempts.map((id) => attemptOf(run, id));
}

export function workWhere(run: Run, matches: (work: Work) => boolean): Work[] {
  const found: Work[] = [];
  for (const work of run.work.values()) if (matches(work)) found.push(work);
  return found;
}

/** Someone has worked on it or on a candidate for it, here or before it was brought. */
export function hasBegun({ attempts, contests, brought }: Work): boolean {
  return attempts.length > 0 || contests !== undefined || brought !== undefined;
}

/** A candidate or a judge. People see it as a part of its task. */
export function isStandIn({ kind }: Work): boolean {
  return kind === "candidate" || kind === "judge";
}

/** The user's task that it is, or that it stands in for. */
export function userTaskOf(work: Work): Task | null {
  return work.kind === "task" || isStandIn(work) ? work.task : null;
}

function isUnderWay(work: Work): boolean {
  const isUntouched = work.kind === "task" && work.phase === "pending" && !hasBegun(work);
  return !isUntouched && !isSettled(work);
}

/** Unsettled work, less the tasks that wait for their first attempt: a few, in a graph of any size. */
export function workUnderWay(run: Run): readonly Work[] {
  return run.work.select(isUnderWay);
}

export function userTasks(run: Run): Work[] {
  return workWhere(run, (work) => work.kind === "task");
}

export interface TaskCounts {
  done: number;
  skipped: number;
  /** Skipped tasks count too, or a run that left most of its plan out would look complete. */
  total: number;
}

export function taskCounts(run: Run): TaskCounts {
  const tasks = userTasks(run);
  const count = (wanted: Work["phase"]): number =>
    tasks.filter(({ phase }) => phase === wanted).length;
  return { done: count("done"), skipped: count("cancelled"), total: tasks.length };
}

/** False once its result would not count, its brief has changed, or someone is taking over. */
export function isAttemptWanted(run: Run, attempt: Attempt): boolean {
  const { current, outdated, control } = workOf(run, attempt.work);
  if (attempt.by === "agent" && control.starts === "manual") return false;
  return current === attempt.id && !(outdated && attempt.role === "worker");
}

export function isSettled(work: Work): boolean {
  return work.phase === "done" || work.phase === "cancelled";
}

/** The merge of the target that has yet to land. */
export function pendingMerge(run: Run): Work | null {
  return workUnderWay(run).find(({ kind }) => kind === "merge") ?? null;
}

export function isStuck({ phase }: Work): boolean {
  return phase === "failed" || phase === "blocked";
}

/** Whether a person or a client works on it now. */
export function isHeldOutside(run: Run, work: Work): boolean {
  return work.current !== null && attemptOf(run, work.current).by !== "agent";
}

/** How a message names it. */
export function nameOf(work: Work): string {
  if (work.candidate) return `Task ${work.task.id}, candidate ${work.candidate.number}`;
  return userTaskOf(work) ? `Task ${work.task.id}` : work.task.title;
}

export function nextWorkId(run: Run, kind: WorkKind, offset = 0): TaskId {
  const { length } = workWhere(run, (work) => work.kind === kind);
  return `${RESERVED_ID_PREFIX}${kind}-${length + offset + 1}`;
}

/** Remembers something derived from the graph until the graph changes. */
export function perGraph<Value>(derive: (tasks: readonly Task[]) => Value): (run: Run) => Value {
  const known = new WeakMap<readonly Task[], Value>();
  return ({ tasks }) => {
    const value = known.get(tasks) ?? derive(tasks);
    known.set(tasks, value);
    return value;
  };
}

const dependencyTable = perGraph(waitsFor);
const chainTable = perGraph(chainLengths);

const subtaskTable = perGraph((tasks) => {
  const table = new Map<TaskId, TaskId[]>();
  for (const { id, parent } of tasks) {
    if (parent !== undefined) table.set(parent, [...(table.get(parent) ?? []), id]);
  }
  return table;
});

/** One waits for a subtask through its parent, unless it was added too late to land with that. */
function lateSubtasksNeededBy(run: Run, work: Work): TaskId[] {
  if (subtaskTable(run).size === 0) return [];
  return work.task.dependencies.filter((id) => {
    const needed = run.work.get(id);
    if (!needed || needed.task.parent === undefined || isSettled(needed)) return false;
    return destinationOf(run, needed) === null && !ancestorsOf(run, work).includes(needed);
  });
}

export function dependenciesOf(run: Run, work: Work): Work[] {
  const ids = [
    ...(dependencyTable(run).get(work.task.id) ?? []),
    ...lateSubtasksNeededBy(run, work),
  ];
  return [...new Set(ids)].map((id) => workOf(run, id));
}

/** How many tasks in a row wait on it, itself included. */
export function chainLengthOf(run: Run, work: Work): number {
  return chainTable(run).get(work.task.id) ?? 0;
}

export function hasDependenciesDone(run: Run, work: Work): boolean {
  const isDone = (id: TaskId): boolean => workOf(run, id).phase === "done";
  const known = dependencyTable(run).get(work.task.id) ?? [];
  return known.every(isDone) && lateSubtasksNeededBy(run, work).length === 0;
}

export function subtasksOf(run: Run, work: Work): Work[] {
  return (subtaskTable(run).get(work.id) ?? []).map((id) => workOf(run, id));
}

/** Its parent, its parent's parent, and so on, up to one that was finished before the run. */
export function ancestorsOf(run: Run, work: Work): Work[] {
  const ancestors: Work[] = [];
  for (let id = work.task.parent; id !== undefined; id = workOf(run, id).task.parent) {
    if (workOf(run, id).task.done) break;
    ancestors.push(workOf(run, id));
  }
  return ancestors;
}

/** The task it lands into: its nearest ancestor that has not landed. Null for the run's branch. */
export function destinationOf(run: Run, work: Work): TaskId | null {
  return ancestorsOf(run, work).find((ancestor) => ancestor.phase !== "done")?.id ?? null;
}

/** The newest commit of a destination; null for a parent that has no edits yet. */
export function tipOf(run: Run, destination: TaskId | null): Sha | null {
  return destination === null ? run.tip : (workOf(run, destination).saved?.head ?? null);
}

/**
 * Whether the work's edits and the run's branch are known to have parted at the edits' base: since
 * that commit, only landings have moved the branch.
 */
export function forksAtBase(run: Run, work: Work): boolean {
  if (work.kind === "merge" || destinationOf(run, work) !== null) return false;
  let commit = run.tip;
  for (let index = run.landings.length - 1; commit !== work.saved?.base; index -= 1) {
    const landing = run.landings[index];
    if (landing?.commit !== commit) return false;
    commit = landing.parent;
  }
  return true;
}

export function holdOf(run: Run, kind: Hold["kind"]): Hold | null {
  return run.holds.find((hold) => hold.kind === kind) ?? null;
}

/** The round that speaks for the branch as it is now. */
export function currentRound(run: Run): Round | null {
  const latest = run.rounds.at(-1);
  return latest && !latest.superseded && latest.covers === run.tip ? latest : null;
}

export function isSerious(finding: Finding): boolean {
  return finding.severity !== "minor";
}

/** It was worked on, and only the forge can say more. It stays open, and holds nothing up. */
export function isReferred({ state, remarks }: Finding): boolean {
  return state === "open" && remarks.at(-1)?.kind === "referred";
}

/** Open blockers and majors, whether or not they were sent to the fixer yet. */
export function openFindings(run: Run): Finding[] {
  return [...run.findings.values()].filter(
    (found) => found.state === "open" && isSerious(found) && !found.unjudged && !isReferred(found),
  );
}

export function nextFindingId(run: Run, offset = 0): string {
  return `f${run.findings.size + offset + 1}`;
}

/** A person wrote or reopened it, and has not requested changes since. */
export function isUnsent({ state, held, submitted, remarks, remarksSent }: Finding): boolean {
  const last = remarks.slice(remarksSent).at(-1)?.kind;
  return state === "open" && held && (!submitted || last === "reopened" || last === "reply");
}

export function isApplied(run: Run): boolean {
  return run.applied?.commit === run.tip && run.applied.mode !== "none";
}

/** The landings that the target has not been given. */
export function unappliedLandings({ landings, applied }: Run): readonly Landing[] {
  if (!applied || applied.mode === "none") return landings;
  const last = landings.findIndex(({ commit }) => commit === applied.commit);
  return last === -1 ? landings.filter(({ at }) => at > applied.at) : landings.slice(last + 1);
}

export function attemptRef(run: Pick<Run, "id">, attempt: string): string {
  return `refs/weft/${run.id}/${attempt}`;
}

export function lastAttemptOf(run: Run, work: Work): Attempt | null {
  return run.attempts.get(work.attempts.at(-1) ?? "") ?? null;
}

/** The tasks that were joined to it. */
export function joinedTo(run: Run, work: Work): Work[] {
  return subtasksOf(run, work)
    .filter(({ joined, phase }) => joined && phase !== "cancelled")
    .flatMap((other) => [other, ...joinedTo(run, other)]);
}

/** Whether the work's commit, if it has one, has yet to reach the target. */
export function awaitsApply(run: Run, work: Work): boolean {
  const host = hostOf(run, work);
  if (host) return !isSettled(host) || awaitsApply(run, host);
  const landing = work.commit && unappliedLandings(run).find((each) => each.work === work.id);
  const { applied } = run;
  return Boolean(landing && !(applied?.mode === "none" && applied.at >= landing.at));
}

export function ownLiveAttempts(run: Run): number {
  return run.liveAttempts.filter((id) => attemptOf(run, id).by === "agent").length;
}

/** Whether the gate failed on the result as it is now. */
export function isGateRed(run: Run): boolean {
  return currentRound(run)?.gateVerdict === "failed";
}

/** For a joined task that is done, the one in whose commit it lands. */
function hostOf(run: Run, work: Work): Work | undefined {
  return work.joined && work.phase === "done" ? run.work.get(work.task.parent ?? "") : undefined;
}

export function commitOf(run: Run, work: Work): Sha | null {
  const host = hostOf(run, work);
  return host && work.commit !== null ? commitOf(run, host) : (work.squashedInto ?? work.commit);
}

/** Something has landed that a person could try. */
export function hasResult({ tip, base }: Run): boolean {
  return tip !== base;
}
