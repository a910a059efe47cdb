import type { RunEvent } from "@/lib/run/events";
import { limitOf } from "@/lib/run/fleet/fleet";
import { claimHolders, startBlocker } from "@/lib/run/graph/file-claims";
import {
  attemptOf,
  attemptsOf,
  chainLengthOf,
  dependenciesOf,
  destinationOf,
  hasDependenciesDone,
  holdOf,
  isHeldOutside,
  pendingMerge,
  roleOf,
  tipOf,
  workOf,
  workWhere,
} from "@/lib/run/queries";
import type { Run, Start, Work } from "@/lib/run/state";
import { type Agent, availableAgent } from "./agent-choice";

export function isOutOfAttempts(run: Run, work: Work): boolean {
  return (work.spent[roleOf(work)] ?? 0) >= run.settings.attempts;
}

export function isOverBudget({ settings, costUsd }: Run): boolean {
  return settings.budgetUsd !== null && (costUsd ?? 0) >= settings.budgetUsd;
}

/** Pending, with everything it builds on in place. */
export function isStartable(run: Run, work: Work): boolean {
  if (work.phase !== "pending" || isOutOfAttempts(run, work)) return false;
  if (!hasDependenciesDone(run, work)) return false;
  const destination = destinationOf(run, work);
  if (destination === null) return true;
  const parent = workOf(run, destination);
  return parent.saved !== null && (parent.phase === "ready" || isHeldOutside(run, parent));
}

/** Repairs first, then the longest chain, then plan order. */
export function startableWork(run: Run): Work[] {
  const isRepair = (work: Work): number => Number(work.attempts.length > 0 || work.kind !== "task");
  return workWhere(run, (work) => isStartable(run, work)).sort(
    (a, b) => isRepair(b) - isRepair(a) || chainLengthOf(run, b) - chainLengthOf(run, a),
  );
}

function startOf(run: Run, work: Work): Start {
  const tip = tipOf(run, destinationOf(run, work)) ?? run.tip;
  const { saved } = work;
  if (!saved) return { kind: "fresh", base: tip };
  // A try that ended before it had a worktree, as in setup, left `saved` as it was.
  const last = attemptsOf(run, work).findLast(({ edits }) => edits !== null);
  // A resolver that was cut short has already got the markers, and some of its work, in `saved`.
  const isMidResolve = last?.role === "resolver" && last.outcome?.kind !== "done";
  if (work.conflicts.length > 0 && !isMidResolve) return { kind: "merge", edits: saved, onto: tip };
  // Edits made before the graph gained a dependency must be moved onto it.
  const baseAt = run.landings.find(({ commit }) => commit === saved.base)?.at;
  const madeAt = saved.base === run.base ? 0 : (baseAt ?? last?.startedAt ?? 0);
  const dependencies = new Set(dependenciesOf(run, work).map(({ id }) => id));
  // A sibling lands in the parent, which is not among the run's landings.
  const mayLackSibling = work.outdated && work.task.parent !== undefined && saved.base !== tip;
  const isBehind =
    (mayLackSibling && dependencies.size > 0) ||
    run.landings.some(({ work, at }) => at > madeAt && dependencies.has(work));
  return isBehind ? { kind: "merge", edits: saved, onto: tip } : { kind: "continue", edits: saved };
}

export function attemptStarted(
  run: Run,
  work: Work,
  by: Agent & { holder: string | null },
  offset = 0,
): Extract<RunEvent, { type: "attempt-started" }> {
  return {
    type: "attempt-started",
    attempt: `a${run.attempts.size + offset + 1}`,
    work: work.id,
    role: roleOf(work),
    start: startOf(run, work),
    ...by,
  };
}

export function ownLiveAttempts(run: Run): number {
  return run.liveAttempts.filter((id) => attemptOf(run, id).holder === null).length;
}

/** After a resume, the gate has the first word. */
export function isRechecking(run: Run): boolean {
  return run.train.some(
    // A subtask cannot move while its parent is due for an agent.
    ({ work, into }) =>
      workOf(run, work).recheck && (into === null || workOf(run, into).phase === "ready"),
  );
}

export interface Starts {
  events: RunEvent[];
  /** When a provider that work waits for may be tried again. */
  wakeAt: number | null;
}

export function scheduleStarts(run: Run, now: number): Starts {
  const starts: Starts = { events: [], wakeAt: null };
  const free = limitOf(run, "concurrency") - ownLiveAttempts(run);
  if (free <= 0 || isRechecking(run) || run.foreign || holdOf(run, "login") || isOverBudget(run)) {
    return starts;
  }
  const isBehindTarget = pendingMerge(run) !== null;
  const holders = claimHolders(run).filter(({ phase }) => phase !== "pending");

  for (const work of startableWork(run)) {
    if (starts.events.length === free) break;
    if (work.control.starts === "manual" || (isBehindTarget && work.kind !== "merge")) continue;
    if (startBlocker(run, work, holders)) continue;
    const availability = availableAgent(run, work, now);
    if (availability.agent) {
      const by = { ...availability.agent, holder: null };
      starts.events.push(attemptStarted(run, work, by, starts.events.length));
      holders.push({ ...work, phase: "running" });
    } else {
      starts.wakeAt = Math.min(starts.wakeAt ?? Infinity, availability.pause.until);
      if (work.attempts.length > 0) holders.push(work);
    }
  }
  return starts;
}
