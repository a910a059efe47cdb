import { availableAgent } from "@/lib/run/attempts/agent-choice";
import { isOverBudget, isRechecking, isStartable } from "@/lib/run/attempts/starts";
import { isQueued, limitOf } from "@/lib/run/fleet/fleet";
import { claimHolders, landingBlocker, startBlocker } from "@/lib/run/graph/file-claims";
import {
  dependenciesOf,
  holdOf,
  isSettled,
  nameOf,
  pendingMerge,
  roleOf,
  subtasksOf,
} from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { freeGates, isInLineForGate } from "@/lib/run/train/boarding";
import { gateState } from "@/lib/run/train/plan";
import { listed } from "@/lib/words";

export const WAITS_FOR_GATE = "waits for a free gate";

function waitToStart(run: Run, work: Work, holders: () => Work[], now: number): string {
  if (!isStartable(run, work)) return `waits for its parent, task ${work.task.parent}`;
  if (work.control.starts === "manual") {
    const underWay = holders().filter(({ phase }) => phase !== "pending");
    const holder = startBlocker(run, work, underWay);
    return holder
      ? `waits for files that ${nameOf(holder)} holds`
      : "waits for someone to start it";
  }
  if (holdOf(run, "login")) return "waits for a login";
  if (isOverBudget(run)) return "waits for more budget";
  if (isRechecking(run)) return "waits until the saved candidates have been gated again";
  if (run.foreign) return `waits until the commits added to ${run.branch} pass the gate`;
  if (work.kind !== "merge" && pendingMerge(run)) return `waits until ${run.target} is merged in`;
  const found = availableAgent(run, work, now);
  if (!found.agent) {
    return `waits for ${found.provider} until ${new Date(found.pause.until).toLocaleTimeString()}`;
  }
  const blocker = startBlocker(run, work, holders());
  return blocker
    ? `waits for files that ${nameOf(blocker)} holds`
    : `waits for a free ${roleOf(work)}`;
}

function waitOnTrain(run: Run, work: Work): string {
  const car = run.train.find((each) => each.work === work.id);
  if (!car?.build) return holdOf(run, "signing") ? "waits for a signing key" : "merging";
  if (car.build.kind === "conflict") return "conflicts with a candidate ahead, and waits for it";
  if (car.build.kind === "fault") return "could not be merged, and waits for the candidates ahead";
  const { kind } = gateState(run, car.gate);
  const gate = run.gates.get(car.gate ?? "");
  if (gate && isQueued(run, gate)) return "waits for a worker to run its gate";
  if (kind === "running") return gate?.worker ? `at the gate on ${gate.worker}` : "at the gate";
  if (holdOf(run, "branch")) return `waits until ${run.branch} is not checked out`;
  if (kind === "due" && run.liveGates.length >= limitOf(run, "gateConcurrency")) {
    return WAITS_FOR_GATE;
  }
  return car.build.onto === run.tip ? "landing" : "waits for the candidates ahead";
}

/** With no driver, whatever could move waits for the same thing. */
export function waitForResume({ phase }: Work): string | null {
  return ["pending", "running", "ready", "landing"].includes(phase) ? "waits for a resume" : null;
}

/** Gives, for work that has no agent on it and is not finished, what it waits for. */
export function waitExplainer(run: Run, now: number): (work: Work) => string | null {
  let known: Work[] | null = null;
  const holders = (): Work[] => (known ??= claimHolders(run));
  return (work) => {
    if (work.phase === "landing") return waitOnTrain(run, work);
    const attempt = run.attempts.get(work.current ?? "");
    if (attempt && isQueued(run, attempt)) return "waits for a worker";
    if (work.phase !== "pending" && work.phase !== "ready") return null;
    const unmet = dependenciesOf(run, work).filter(({ phase }) => phase !== "done");
    if (unmet.length > 0)
      return `waits for ${listed(
        unmet.map(({ id }) => id),
        5,
      )}`;
    if (work.phase === "pending") return waitToStart(run, work, holders, now);
    if (!subtasksOf(run, work).every(isSettled)) return "waits for its subtasks";
    if (work.control.lands === "manual") return "waits to be merged";
    // Asked first, since hundreds may wait here, and each would be compared with all the others.
    if (isInLineForGate(run, work) && freeGates(run) <= 0) return WAITS_FOR_GATE;
    const blocker = landingBlocker(run, work, holders());
    return blocker ? `lands after ${nameOf(blocker)}` : "landing";
  };
}
