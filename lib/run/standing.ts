import { isTrial } from "@/lib/proof/types";
import { TRIAL_TITLES } from "@/lib/proof/wording";
import { counted, listed } from "@/lib/words";
import { isInLineForGate } from "./blockers";
import { answersDue, isOpeningDue, isPushDue } from "./delivery/pull-request";
import { isQueued, liveJobs, shortageOf } from "./fleet/fleet";
import { isJointRound, isWithheld } from "./lockstep/queries";
import { commandFor, type Move } from "./moves";
import { isWait, obstaclesOf, RESUME, type WaitingFor } from "./obstacles";
import { appliesEachLanding } from "./policy";
import { isApplied, nameOf, ownLiveAttempts, taskCounts, workUnderWay, workWhere } from "./queries";
import { type Schedule, schedule } from "./schedule";
import type { Run } from "./state";

export type { WaitingFor };

export type RunState = "running" | "waiting" | "interrupted" | "failed" | "done";

/** Where a run stands, in words, and what moves it. */
export interface Standing {
  state: RunState;
  waitingFor: WaitingFor | null;
  message: string;
  move: Move | null;
  /** The move as a command. */
  next: string | null;
  /** The work it is about. */
  work: string | null;
  /** When it goes on by itself. */
  until: number | null;
}

function stands(run: Run, state: RunState, message: string, move: Move | null = null): Standing {
  const work = move && "task" in move ? move.task : null;
  return { state, waitingFor: null, message, move, next: commandFor(run, move), work, until: null };
}

function waiting(run: Run, waitingFor: WaitingFor, message: string, move: Move | null): Standing {
  return { ...stands(run, "waiting", message, move), waitingFor };
}

function atEnd(run: Run): Standing {
  if (appliesEachLanding(run)) {
    const message = run.tasks.length === 0 ? "It has no tasks yet." : "Nothing is left to do.";
    return waiting(run, "tasks", message, { to: "add-task" });
  }
  const [stuck] = workWhere(run, ({ phase }) => phase === "pending" || phase === "ready");
  if (stuck || !run.applied) {
    const message = `${stuck ? nameOf(stuck) : "The run"} waits for work that will not land.`;
    return stands(run, "failed", message, stuck ? { to: "skip", task: stuck.id } : RESUME);
  }
  const { skipped, total } = taskCounts(run);
  const were = skipped === 1 ? "was" : "were";
  const gaps = skipped > 0 ? ` ${skipped} of ${counted(total, "task")} ${were} skipped.` : "";
  const done = (message: string, move?: Move): Standing =>
    stands(run, "done", message + gaps, move);
  if (isJointRound(run)) return done("The joint round is over, and each repository has its part.");
  if (run.landings.length === 0) return done("Finished with nothing to apply.");
  if (!isApplied(run)) return done(`The result is on ${run.branch}.`, { to: "merge-branch" });
  return run.applied.mode === "commits"
    ? done(`Applied to ${run.target}.`)
    : done(`Applied to ${run.target} as uncommitted changes.`, { to: "commit" });
}

/** For the moment between two jobs, which is when someone who has just steered the run looks. */
function nextStep(run: Run, { events, effects }: Schedule): string {
  if (isOpeningDue(run)) return "Opening the pull request.";
  if (isPushDue(run)) return `Pushing to ${run.pullRequest?.url}.`;
  if (answersDue(run).length > 0) return `Replying on ${run.pullRequest?.url}.`;
  if (effects.some(({ type }) => type === "apply")) {
    const isOwnToApply = !isWithheld(run) && !isJointRound(run);
    return isOwnToApply
      ? `Applying the result to ${run.target}.`
      : "It has passed, and the project goes on.";
  }
  const start = events.find((event) => event.type === "attempt-started");
  if (start) return `Starting the ${start.role}.`;
  return run.train.length > 0 ? "Landing finished work." : "Starting the next step.";
}

function activity(run: Run, next: Schedule): string {
  const jobs = liveJobs(run);
  const started = jobs.filter((job) => !isQueued(run, job));
  const agents = started.filter((job) => "role" in job).length;
  if (agents > 0 && run.planning?.stage === "writing") return "The planner is writing a plan.";
  const inLine = workUnderWay(run).filter((work) => isInLineForGate(run, work)).length;
  const parts = [
    agents > 0 && `${counted(agents, "agent")} working`,
    started.length > agents && `${counted(started.length - agents, "gate")} running`,
    inLine > 0 && `${inLine} in line for the gate`,
    jobs.length > started.length && `${counted(jobs.length - started.length, "job")} in the queue`,
  ].filter(Boolean);
  const ceiling = run.ceilings.agents ?? run.ceilings.gates;
  const more = ceiling ? ` More work waits for ${ceiling.why}.` : "";
  const [trial] = started.flatMap((job) =>
    "purpose" in job && isTrial(job.purpose) ? job.purpose : [],
  );
  const proving = trial ? ` Running the ${TRIAL_TITLES[trial].toLowerCase()}.` : "";
  return parts.length > 0 ? `${parts.join(", ")}.${proving}${more}` : nextStep(run, next);
}

function atRest(run: Run, now: number): Standing {
  const [first, ...others] = obstaclesOf(run, now);
  if (!first) return atEnd(run);
  const { kind, task, message, move, until } = first;
  if (isWait(kind)) return { ...waiting(run, kind, message, move), work: task, until };
  if (task === null) return stands(run, "failed", message, move);
  // One resume tries them all again.
  const also = others.flatMap((other) => (other.kind === kind && other.task) || []);
  const more = also.length > 0 ? ` Also failed: ${listed(also)}.` : "";
  return { ...stands(run, "failed", message + more, RESUME), work: task };
}

export function standing(run: Run, { now, driverAlive }: Observed): Standing {
  if (run.dropped) {
    const message = `Dropped, with nothing applied. Its commits are kept on ${run.branch}.`;
    return stands(run, "failed", message, RESUME);
  }
  const next = schedule({ ...run, stopRequested: false }, now);
  const { events, effects, wakeAt } = next;
  const isBusy =
    events.length + effects.length + ownLiveAttempts(run) + run.liveGates.length > 0 ||
    run.announced !== null;
  if (!driverAlive && (isBusy || wakeAt !== null)) {
    const message = run.stopRequested
      ? "Stopped. Every agent's edits are kept."
      : `The process that drove this run is gone. Resuming ${run.fleet ? "takes up what its workers have done meanwhile" : "carries on from the agents' edits"}.`;
    return stands(run, "interrupted", run.driverFault ?? message, RESUME);
  }
  if (!isBusy) return atRest(run, now);
  if (run.stopRequested) return stands(run, "running", "Stopping, and saving the agents' edits.");
  const shortage = shortageOf(run);
  if (shortage?.isTotal) return waiting(run, "worker", shortage.message, shortage.move);
  return stands(run, "running", [activity(run, next), shortage?.message ?? []].flat().join(" "));
}

/** What the log cannot tell. */
export interface Observed {
  now: number;
  driverAlive: boolean;
}
