import { blockerOf, hasFreeAgent } from "@/lib/run/blockers";
import { contestOpening } from "@/lib/run/candidates/contest";
import type { RunEvent } from "@/lib/run/events";
import { after } from "@/lib/run/fold";
import { appliesEachLanding } from "@/lib/run/policy";
import {
  attemptsOf,
  chainLengthOf,
  dependenciesOf,
  destinationOf,
  hasBegun,
  hasDependenciesDone,
  tipOf,
  workOf,
  workWhere,
} from "@/lib/run/queries";
import type { Landing, Run, Sha, Start, Work } from "@/lib/run/state";
import { type Agent, availableAgent } from "./agent-choice";
import { roleOf } from "./roles";

/**
 * The pending work whose dependencies have landed: repairs, then the longest chain, then plan
 * order.
 */
export function inStartingOrder(run: Run): Work[] {
  const isRepair = (work: Work): number => Number(hasBegun(work) || work.kind !== "task");
  return workWhere(run, (work) => work.phase === "pending" && hasDependenciesDone(run, work)).sort(
    (a, b) => isRepair(b) - isRepair(a) || chainLengthOf(run, b) - chainLengthOf(run, a),
  );
}

/**
 * The landings that a commit on the branch may lack. A reset can take applied work off an open run's
 * branch, until the target is merged in again.
 */
function cutFromBelow(run: Run, commit: Sha): Landing[] {
  const { landings, base, work } = run;
  const cut: Landing[] = [];
  let wanted = commit;
  const height = landings.findIndex((each) => each.commit === commit);
  for (const landing of landings.slice(0, height + 1).reverse()) {
    if (landing.commit !== wanted) cut.push(landing);
    else if (work.get(landing.work)?.kind === "merge") return cut;
    else wanted = landing.parent;
  }
  if (wanted === base) return cut;
  // Below someone else's commit, nothing is known. Only an open run does not land again what it lacks.
  if (!appliesEachLanding(run)) return [];
  return height === -1 ? [...landings] : cut;
}

function startOf(run: Run, work: Work): Start {
  const tip = tipOf(run, destinationOf(run, work)) ?? run.tip;
  const { saved } = work;
  if (!saved) return { kind: "fresh", base: tip };
  if (work.rewording) return { kind: "continue", edits: saved };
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
  const isBelowTip = destinationOf(run, work) === null && saved.base !== tip;
  const isBehind =
    (mayLackSibling && dependencies.size > 0) ||
    (isBelowTip && cutFromBelow(run, saved.base).some(({ work }) => dependencies.has(work))) ||
    run.landings.some(({ work, at }) => at > madeAt && dependencies.has(work));
  return isBehind ? { kind: "merge", edits: saved, onto: tip } : { kind: "continue", edits: saved };
}

export function attemptStarted(
  run: Run,
  work: Work,
  by: Agent & { holder: string | null },
): Extract<RunEvent, { type: "attempt-started" }> {
  return {
    type: "attempt-started",
    attempt: `a${run.attempts.size + 1}`,
    work: work.id,
    role: roleOf(work),
    start: startOf(run, work),
    ...by,
  };
}

/**
 * Starts an agent on each piece of work that nothing blocks. `wakeAt` is when a provider's pause
 * ends.
 */
export function scheduleStarts(
  run: Run,
  now: number,
): { events: RunEvent[]; wakeAt: number | null } {
  const events: RunEvent[] = [];
  let wakeAt: number | null = null;
  let next = run;
  const queue = hasFreeAgent(run) ? inStartingOrder(run) : [];
  for (const [index, work] of queue.entries()) {
    const blocker = blockerOf(next, work, now);
    if (blocker?.on === "provider") wakeAt = Math.min(wakeAt ?? Infinity, blocker.pause.until);
    const agent = blocker ? null : availableAgent(next, work, now).agent;
    if (!agent) continue;
    const opening = contestOpening(next, work);
    if (opening) {
      events.push(opening);
      next = after(next, [opening], now);
      queue.splice(index + 1, 0, ...opening.candidates.map((id) => workOf(next, id)));
      continue;
    }
    const started = attemptStarted(next, work, { ...agent, holder: null });
    events.push(started);
    next = after(next, [started], now);
    if (!hasFreeAgent(next)) break;
  }
  return { events, wakeAt };
}
