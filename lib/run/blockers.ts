import type { TaskId } from "@/lib/plan/plan";
import { availableAgent } from "./attempts/agent-choice";
import { roleOf } from "./attempts/roles";
import { openContestOf } from "./candidates/queries";
import { isQueued, limitOf } from "./fleet/fleet";
import { claimHolders, landsAfter, rivalOf, touches } from "./graph/file-claims";
import { featureOfTask } from "./joint/queries";
import { isPlanOpen } from "./planning/queries";
import { isOverBudget } from "./policy";
import type { Ceiling } from "./pool/types";
import {
  dependenciesOf,
  destinationOf,
  hasBegun,
  hasDependenciesDone,
  holdOf,
  isSettled,
  ownLiveAttempts,
  pendingMerge,
  subtasksOf,
  tipOf,
  workOf,
} from "./queries";
import type { Car, Hold, ProviderPause, Run, Work } from "./state";
import {
  freeGates,
  gateState,
  hasEditsToLand,
  isGated,
  isInDoubt,
  takesSubtasks,
} from "./train/gates";

/** Why a piece of work does not move. */
export type Blocker =
  /** The planner's plan has yet to be accepted. */
  | { on: "plan" }
  | { on: "dependencies"; ids: TaskId[] }
  /** Other work: its parent's edits, files that a rival holds, or a landing that goes first. */
  | { on: "parent" | "files" | "landing"; work: Work }
  | { on: "subtasks" | "attempts" }
  /** The choice among a task's candidates. */
  | { on: "choice" }
  /** A word from outside, to start it or to merge it. */
  | { on: "start" | "merge" }
  /** Commits on the target, or on the run's branch, that have yet to pass the gate. */
  | { on: "target" | "branch" }
  | { on: "hold"; hold: Hold }
  | { on: "provider"; provider: string; pause: ProviderPause }
  | { on: "budget" | "recheck" }
  /** A free place. */
  | { on: "agent" | "gate" | "worker" }
  /** A limit that the run shares with others. */
  | { on: "limit"; ceiling: Ceiling }
  /** The cars before it on the train. */
  | { on: "ahead" | "conflict-ahead" };

export function isOutOfAttempts(run: Run, work: Work): boolean {
  const role = roleOf(work);
  // A candidate is repaired only once it is chosen, as its task.
  const most = work.candidate ? 1 : (run.settings.roles[role]?.attempts ?? run.settings.attempts);
  return !work.rewording && (work.spent[role] ?? 0) >= most;
}

/** After a resume, the gate has the first word. */
function isRechecking(run: Run): boolean {
  return run.train.some(
    // A subtask cannot move while its parent is due for an agent.
    ({ work, into }) =>
      workOf(run, work).recheck && (into === null || workOf(run, into).phase === "ready"),
  );
}

export function hasFreeAgent(run: Run): boolean {
  return ownLiveAttempts(run) < limitOf(run, "concurrency");
}

function onLimit(ceiling: Ceiling | null, underWay: number): Blocker | null {
  return ceiling && underWay >= ceiling.most ? { on: "limit", ceiling } : null;
}

function onHold(run: Run, kind: Hold["kind"]): Blocker | null {
  const hold = holdOf(run, kind);
  return hold && { on: "hold", hold };
}

function onDependencies(run: Run, work: Work): Blocker | null {
  if (hasDependenciesDone(run, work)) return null;
  const unmet = dependenciesOf(run, work).filter(({ phase }) => phase !== "done");
  return { on: "dependencies", ids: unmet.map(({ id }) => id) };
}

function onNewCommits(run: Run, work: Work): Blocker | null {
  if (run.foreign) return { on: "branch" };
  return work.kind !== "merge" && pendingMerge(run) ? { on: "target" } : null;
}

/** Resolving while others land on the same paths would only earn another conflict. */
function contenderOf(run: Run, work: Work): Work | undefined {
  if (work.conflicts.length === 0) return undefined;
  const isOnItsWay = (other: Work): boolean => {
    // A subtask stands still until its parent takes it, and the parent may be waiting for this work.
    const parent = run.work.get(destinationOf(run, other) ?? "");
    if (parent && !takesSubtasks(run, parent)) return false;
    return (
      other.phase === "landing" ||
      (other.phase === "ready" && !blockerToFinish(run, other) && !onTurn(run, other))
    );
  };
  return claimHolders(run).find((other) =>
    other.phase === "running"
      ? other.conflicts.some((path) => work.conflicts.includes(path))
      : touches(other, work.conflicts) && isOnItsWay(other),
  );
}

/** The branch was reset to before something that the work needs, which the target's merge brings back. */
function isResetPastDependency(run: Run, work: Work): boolean {
  const kept = run.landings.findIndex(({ commit }) => commit === run.tip) + 1;
  const cutOff = kept > 0 || run.tip === run.base ? run.landings.slice(kept) : [];
  return dependenciesOf(run, work).some(({ id }) => cutOff.some((each) => each.work === id));
}

/** What keeps anyone from beginning on pending work, be it an agent, a person or a client. */
export function blockerToBegin(run: Run, work: Work): Blocker | null {
  if (work.kind === "task" && isPlanOpen(run)) return { on: "plan" };
  const early = onDependencies(run, work);
  if (early) return early;
  if (openContestOf(work)) return { on: "choice" };
  if (isOutOfAttempts(run, work)) return { on: "attempts" };
  const parent = run.work.get(destinationOf(run, work) ?? "");
  if (parent && !(parent.saved && takesSubtasks(run, parent)))
    return { on: "parent", work: parent };
  // Edits that exist have a base of their own, and someone may want to rescue them.
  const onBase = onNewCommits(run, work);
  if (onBase && (!work.saved || isResetPastDependency(run, work))) return onBase;
  const underWay = claimHolders(run).filter(({ phase }) => phase !== "pending");
  const rival = contenderOf(run, work) ?? rivalOf(run, work, underWay);
  return rival && { on: "files", work: rival };
}

function onAgent(run: Run, work: Work, now: number): Blocker | null {
  if (work.control.starts === "manual") return { on: "start" };
  const ofRun = onHold(run, "login") ?? onNewCommits(run, work);
  if (ofRun) return ofRun;
  if (isOverBudget(run)) return { on: "budget" };
  if (isRechecking(run)) return { on: "recheck" };
  const found = availableAgent(run, work, now);
  if (!found.agent) return { on: "provider", provider: found.provider, pause: found.pause };
  // A repair that waits for its provider keeps its files from work that has not begun.
  const isPaused = (other: Work): boolean =>
    other.phase === "pending" &&
    !availableAgent(run, other, now).agent &&
    !blockerToBegin(run, other);
  const rival = !hasBegun(work) && rivalOf(run, work, claimHolders(run).filter(isPaused));
  if (rival) return { on: "files", work: rival };
  return hasFreeAgent(run) ? onLimit(run.ceilings.agents, ownLiveAttempts(run)) : { on: "agent" };
}

/** One that was added below a subtask that had landed in it lands in it too. */
function hasOpenSubtasks(run: Run, work: Work): boolean {
  return subtasksOf(run, work).some(
    (each) => !isSettled(each) || (!each.task.done && hasOpenSubtasks(run, each)),
  );
}

/** For work whose agent is done. After a reset, saved work goes back on in dependency order. */
export function blockerToFinish(run: Run, work: Work): Blocker | null {
  if (work.candidate) return { on: "choice" };
  return onDependencies(run, work) ?? (hasOpenSubtasks(run, work) ? { on: "subtasks" } : null);
}

/**
 * The last commit of an earlier feature, until that is on the train. So each feature's commits stay
 * together, and only the later feature's are in conflict. One that cannot move keeps nobody waiting.
 */
function endOfEarlierFeature(run: Run, work: Work): Work | undefined {
  const own = featureOfTask(run, work.id);
  // An earlier feature may be waiting for the files that this work has been given.
  if (!own || work.task.files || work.task.sharedFiles) return undefined;
  const moving = claimHolders(run).filter((other) => !blockerToFinish(run, other));
  return run.origin.joint?.features
    .filter(
      ({ number, tasks }) => number < own.number && moving.some(({ id }) => tasks.includes(id)),
    )
    .flatMap(
      ({ tasks }) => tasks.map((id) => workOf(run, id)).findLast((each) => !isSettled(each)) ?? [],
    )
    .findLast(({ phase }) => phase !== "landing");
}

function onTurn(run: Run, work: Work): Blocker | null {
  if (work.control.lands === "manual") return { on: "merge" };
  // The target is taken in first, so that the history stays a straight line.
  const followsTarget =
    run.policy.followsTarget && work.kind !== "merge" && destinationOf(run, work) === null;
  if (followsTarget && pendingMerge(run)) return { on: "target" };
  const first = landsAfter(run, work) ?? endOfEarlierFeature(run, work);
  return first ? { on: "landing", work: first } : null;
}

function blockerToBoard(run: Run, work: Work): Blocker | null {
  const early = blockerToFinish(run, work);
  if (early || !hasEditsToLand(work)) return early;
  // Asked first, since hundreds may wait here, and each would be compared with all the others.
  return isInLineForGate(run, work) && freeGates(run) <= 0 ? { on: "gate" } : onTurn(run, work);
}

function blockerOnTrain(run: Run, car: Car): Blocker | null {
  if (run.foreign) return { on: "branch" };
  const parent = run.work.get(car.into ?? "");
  if (parent && !(parent.saved && takesSubtasks(run, parent)))
    return { on: "parent", work: parent };
  if (!car.build) return onHold(run, "signing");
  if (car.build.kind === "conflict") return { on: "conflict-ahead" };
  if (car.build.kind === "fault") return { on: "ahead" };
  const gate = run.gates.get(car.gate ?? "");
  if (gate && !gate.result) return isQueued(run, gate) ? { on: "worker" } : null;
  const state = gateState(run, car.gate);
  const isDue = isGated(run, workOf(run, car.work)) && state.kind === "due";
  const isOnTip = car.build.onto === tipOf(run, car.into);
  const inDoubt = run.train.find(
    (each) => each.build?.onto === tipOf(run, each.into) && isInDoubt(gateState(run, each.gate)),
  );
  const room = inDoubt ? 1 : limitOf(run, "gateConcurrency");
  if (isDue && run.liveGates.length >= room) return { on: "gate" };
  const shared = isDue && onLimit(run.ceilings.gates, run.liveGates.length);
  if (shared) return shared;
  if (inDoubt?.into === car.into && run.train.indexOf(inDoubt) < run.train.indexOf(car)) {
    return { on: "ahead" };
  }
  const held = parent ? null : onHold(run, "branch");
  return held ?? (isOnTip ? null : { on: "ahead" });
}

/** Null for work that moves, and for work that has ended or asks something. */
export function blockerOf(run: Run, work: Work, now: number): Blocker | null {
  if (work.phase === "pending") return blockerToBegin(run, work) ?? onAgent(run, work, now);
  if (work.phase === "ready") return blockerToBoard(run, work);
  const car = run.train.find((each) => each.work === work.id);
  if (car) return blockerOnTrain(run, car);
  const attempt = run.attempts.get(work.current ?? "");
  return attempt && isQueued(run, attempt) ? { on: "worker" } : null;
}

/** It is finished, and the gate is the next thing that it needs. */
export function isInLineForGate(run: Run, work: Work): boolean {
  const isOffered = work.phase === "ready" && work.control.lands === "auto";
  return isOffered && hasEditsToLand(work) && isGated(run, work) && !blockerToFinish(run, work);
}
