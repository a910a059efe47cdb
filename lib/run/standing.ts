import { counted, dollars, firstLine, listed, shortSha } from "@/lib/words";
import { headline } from "./attempts/failure";
import { type Blocker, blockerOf, isInLineForGate } from "./blockers";
import { isPushDue } from "./delivery/pull-request";
import { isQueued, liveJobs, shortageOf } from "./fleet/fleet";
import { commandFor, isByHand, type Move, moveOf } from "./moves";
import { appliesEachLanding, isReviewWanted, spentUsd } from "./policy";
import {
  currentRound,
  isApplied,
  isGateRed,
  isUnsent,
  nameOf,
  openFindings,
  ownLiveAttempts,
  workOf,
  workUnderWay,
  workWhere,
} from "./queries";
import { blockedMustCases, reviewStage } from "./review/rounds";
import { type Schedule, schedule } from "./schedule";
import type { Hold, Round, Run, Work } from "./state";
import { gateState } from "./train/gates";

export type RunState = "running" | "waiting" | "interrupted" | "failed" | "done";

export type WaitingFor =
  | "review"
  | "answer"
  | "usage-limit"
  | "budget"
  | "login"
  | "apply"
  | "branch"
  | "claim"
  | "merge"
  | "worker"
  | "tasks";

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

const RESUME: Move = { to: "resume" };

function stands(run: Run, state: RunState, message: string, move: Move | null = null): Standing {
  const work = move && "task" in move ? move.task : null;
  return { state, waitingFor: null, message, move, next: commandFor(run, move), work, until: null };
}

function waiting(run: Run, waitingFor: WaitingFor, message: string, move: Move | null): Standing {
  return { ...stands(run, "waiting", message, move), waitingFor };
}

function onProvider(run: Run, blockers: Blocker[], until: number | null): Standing | null {
  const found = blockers.find((each) => each.on === "provider" && each.pause.until === until);
  if (found?.on !== "provider") return null;
  const cause = found.pause.reason === "overloaded" ? "is overloaded" : "is at its usage limit";
  const time = new Date(found.pause.until).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const message = `${found.provider} ${cause}. The run goes on by itself at ${time}.`;
  return { ...waiting(run, "usage-limit", message, { to: "resume", with: "provider" }), until };
}

export function waitingOnHold(run: Run, { kind, message, hint }: Hold): Standing {
  return waiting(run, kind === "signing" ? "login" : kind, `${message} ${hint}`, RESUME);
}

function onHold(run: Run): Standing | null {
  const [hold] = run.holds;
  if (hold) return waitingOnHold(run, hold);
  const gate = run.foreign && gateState(run, run.foreign.gate);
  if (gate?.kind !== "failed") return null;
  const message = `The newest commits on ${run.branch} fail the gate: \`${gate.command}\` ${gate.cause}. Fix or remove them.`;
  return waiting(run, "branch", message, RESUME);
}

function onBudget(run: Run, blockers: Blocker[]): Standing | null {
  if (!blockers.some(({ on }) => on === "budget")) return null;
  const message = `The run has spent ${dollars(spentUsd(run))} of its ${dollars(run.settings.budgetUsd)} budget. Raise it to go on.`;
  return waiting(run, "budget", message, { to: "resume", with: "budget" });
}

export function waitingForAnswer(run: Run, asker: Work): Standing {
  return waiting(run, "answer", `${nameOf(asker)} asks: ${asker.question}`, moveOf(run, asker));
}

function onAnswer(run: Run): Standing | null {
  const [asker] = workWhere(run, ({ phase }) => phase === "blocked");
  return asker ? waitingForAnswer(run, asker) : null;
}

function onHolder(run: Run): Standing | null {
  const held = run.attempts.get(run.liveAttempts[0] ?? "");
  if (!held) return null;
  const work = workOf(run, held.work);
  const wasTakenOver = held.by === "person" && !isByHand(run, work);
  const how = wasTakenOver
    ? "was taken over, and waits to be handed in"
    : `is claimed by ${held.holder}`;
  const move: Move = { to: held.by === "person" ? "submit" : "take", task: work.id };
  return waiting(run, "claim", `${nameOf(work)} ${how}.`, move);
}

function onWord(run: Run, now: number, word: "start" | "merge"): Standing | null {
  const [work] = workWhere(run, (each) => blockerOf(run, each, now)?.on === word);
  if (!work) return null;
  const move = moveOf(run, work);
  if (move?.to === "land") {
    return waiting(run, "merge", `${nameOf(work)} is finished and waits to be merged.`, move);
  }
  const how =
    move?.to === "take"
      ? "was stopped for someone to take it over"
      : "is ready for someone to start";
  return waiting(run, "claim", `${nameOf(work)} ${how}.`, move);
}

function onFailure(run: Run): Standing | null {
  const [first, ...others] = workWhere(run, ({ phase }) => phase === "failed");
  if (!first) return null;
  const cause = first.setback ? ` ${firstLine(headline(first.setback), 300)}` : "";
  const more = others.length > 0 ? ` Also failed: ${listed(others.map(({ id }) => id))}.` : "";
  return {
    ...stands(run, "failed", `${nameOf(first)} failed.${cause}${more}`, RESUME),
    work: first.id,
  };
}

function whyReview(run: Run, round: Round): string {
  const blocked = blockedMustCases(run, round);
  if (blocked.length > 0) {
    return `The tester could not run required cases (${listed(blocked)}), so the result waits for your review.`;
  }
  const last = run.humanReviews.at(-1);
  if (!last) return "The result waits for your review.";
  return last.verdict === "approved"
    ? `The result changed after you approved ${shortSha(last.commit)}, so it waits for your review again.`
    : "The fixer has answered your comments, and the result waits for your review.";
}

function onReview(run: Run): Standing | null {
  if (!isReviewWanted(run)) return null;
  const stage = reviewStage(run);
  const round = currentRound(run);
  if (!round || (stage.at !== "person" && stage.at !== "exhausted")) return null;
  const sendBack: Move = { to: "request-changes" };
  const unsent = openFindings(run).filter(isUnsent).length;
  if (unsent > 0) {
    const message = `The result waits for your review, with ${counted(unsent, "comment")} not sent yet.`;
    return waiting(run, "review", message, sendBack);
  }
  // A person may approve over a red gate, but is never led to.
  const decide: Move = isGateRed(run) ? sendBack : { to: "approve", commit: run.tip };
  if (stage.at === "person") return waiting(run, "review", whyReview(run, round), decide);
  const passes = counted(run.fixPassesSpent, "fix pass", "fix passes");
  const red = isGateRed(run) ? " The result fails the gate." : "";
  const message = `${counted(stage.findings.length, "finding")} still open after ${passes}.${red}`;
  if (run.settings.humanReview) return waiting(run, "review", message, decide);
  // With no fix passes to renew, a resume would change nothing.
  return stands(run, "failed", message, run.settings.fixPasses > 0 ? RESUME : sendBack);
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
  if (run.landings.length === 0) return stands(run, "done", "Finished with nothing to apply.");
  if (!isApplied(run))
    return stands(run, "done", `The result is on ${run.branch}.`, { to: "merge-branch" });
  return run.applied.mode === "commits"
    ? stands(run, "done", `Applied to ${run.target}.`)
    : stands(run, "done", `Applied to ${run.target} as uncommitted changes.`, { to: "commit" });
}

/** For the moment between two jobs, which is when someone who has just steered the run looks. */
function nextStep(run: Run, { events, effects }: Schedule): string {
  if (isPushDue(run)) return `Pushing to ${run.pullRequest?.url}.`;
  if (effects.some(({ type }) => type === "apply")) return `Applying the result to ${run.target}.`;
  const start = events.find((event) => event.type === "attempt-started");
  if (start) return `Starting the ${start.role}.`;
  return run.train.length > 0 ? "Landing finished work." : "Starting the next step.";
}

function activity(run: Run, next: Schedule): string {
  const jobs = liveJobs(run);
  const started = jobs.filter((job) => !isQueued(run, job));
  const agents = started.filter((job) => "role" in job).length;
  const inLine = workUnderWay(run).filter((work) => isInLineForGate(run, work)).length;
  const parts = [
    agents > 0 && `${counted(agents, "agent")} working`,
    started.length > agents && `${counted(started.length - agents, "gate")} running`,
    inLine > 0 && `${inLine} in line for the gate`,
    jobs.length > started.length && `${counted(jobs.length - started.length, "job")} in the queue`,
  ].filter(Boolean);
  return parts.length > 0 ? `${parts.join(", ")}.` : nextStep(run, next);
}

function atRest(run: Run, now: number, wakeAt: number | null): Standing {
  const blockers = [...run.work.values()].flatMap((work) => blockerOf(run, work, now) ?? []);
  return (
    onProvider(run, blockers, wakeAt) ??
    onHold(run) ??
    onBudget(run, blockers) ??
    onAnswer(run) ??
    onHolder(run) ??
    onWord(run, now, "start") ??
    onWord(run, now, "merge") ??
    onFailure(run) ??
    onReview(run) ??
    atEnd(run)
  );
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
  if (!isBusy) return atRest(run, now, wakeAt);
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
