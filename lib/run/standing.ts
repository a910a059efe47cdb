import { counted, dollars, firstLine, listed, shellWord, shortSha } from "@/lib/words";
import { availableAgent } from "./attempts/agent-choice";
import { PERSON } from "./attempts/agent-session";
import { headline } from "./attempts/failure";
import { isOverBudget, ownLiveAttempts, startableWork } from "./attempts/starts";
import { isPushDue } from "./delivery/pull-request";
import { isQueued, liveJobs, shortageOf } from "./fleet/fleet";
import { claimableWork } from "./obstacles";
import {
  attemptOf,
  currentRound,
  isApplied,
  isSettled,
  isUnsent,
  nameOf,
  openFindings,
  subtasksOf,
  workOf,
  workUnderWay,
  workWhere,
} from "./queries";
import { blockedMustCases, reviewStage } from "./review/rounds";
import { schedule } from "./schedule";
import type { Hold, Round, Run, Work } from "./state";
import { isInLineForGate } from "./train/boarding";
import { gateState } from "./train/plan";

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

/** Where a run stands, in words, and the command that moves it. */
export interface Standing {
  state: RunState;
  waitingFor: WaitingFor | null;
  message: string;
  next: string | null;
  /** The work it is about. */
  work: string | null;
  /** When it goes on by itself. */
  until: number | null;
}

const BLANK = { waitingFor: null, next: null, work: null, until: null };

function waiting(waitingFor: WaitingFor, message: string, next: string, work?: string): Standing {
  return { ...BLANK, state: "waiting", waitingFor, message, next, work: work ?? null };
}

function resume(run: Run): string {
  return `weft resume ${run.id}`;
}

function onProvider(run: Run, now: number, until: number): Standing | null {
  for (const work of startableWork(run)) {
    const found = availableAgent(run, work, now);
    if (found.agent || found.pause.until !== until) continue;
    const cause = found.pause.reason === "overloaded" ? "is overloaded" : "is at its usage limit";
    const time = new Date(until).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const message = `${found.provider} ${cause}. The run goes on by itself at ${time}.`;
    return { ...waiting("usage-limit", message, `${resume(run)} --provider NAME`), until };
  }
  return null;
}

export function waitingOnHold(run: Run, { kind, message, hint }: Hold): Standing {
  return waiting(kind === "signing" ? "login" : kind, `${message} ${hint}`, resume(run));
}

function onHold(run: Run): Standing | null {
  const [hold] = run.holds;
  if (hold) return waitingOnHold(run, hold);
  const gate = run.foreign && gateState(run, run.foreign.gate);
  if (gate?.kind !== "failed") return null;
  const message = `Commits that someone added to ${run.branch} fail the gate: \`${gate.command}\` ${gate.cause}. Fix or remove them.`;
  return waiting("branch", message, resume(run));
}

function onBudget(run: Run): Standing | null {
  if (!isOverBudget(run) || startableWork(run).length === 0) return null;
  const message = `The run has spent ${dollars(run.costUsd)} of its ${dollars(run.settings.budgetUsd)} budget. Raise it to go on.`;
  return waiting("budget", message, `${resume(run)} --budget USD`);
}

export function waitingForAnswer(run: Run, asker: Work): Standing {
  const next = `weft answer ${shellWord(asker.id)} "YOUR ANSWER" --run ${run.id}`;
  return waiting("answer", `${nameOf(asker)} asks: ${asker.question}`, next, asker.id);
}

function onAnswer(run: Run): Standing | null {
  const [asker] = workWhere(run, ({ phase }) => phase === "blocked");
  return asker ? waitingForAnswer(run, asker) : null;
}

function onOutsider(run: Run): Standing | null {
  const [finished] = workWhere(
    run,
    (work) =>
      work.phase === "ready" &&
      work.control.lands === "manual" &&
      subtasksOf(run, work).every(isSettled),
  );
  const [claimed] = run.liveAttempts.map((id) => attemptOf(run, id));
  const [unclaimed] =
    run.kind === "open"
      ? claimableWork(run)
      : startableWork(run).filter(({ control }) => control.starts === "manual");
  const about = (id: string): string => `${shellWord(id)} --run ${run.id}`;
  if (claimed?.holder === PERSON && (run.kind === "sealed" || workOf(run, claimed.work).dispatch)) {
    const message = `${nameOf(workOf(run, claimed.work))} was taken over, and waits to be handed in.`;
    return waiting("claim", message, `weft hand-in ${about(claimed.work)}`, claimed.work);
  }
  const unfinished = run.kind === "sealed" && (unclaimed ?? finished);
  if (unfinished) {
    const message = `${nameOf(unfinished)} was stopped for someone to take it over.`;
    return waiting("claim", message, `weft takeover ${about(unfinished.id)}`, unfinished.id);
  }
  if (claimed) {
    const message = `${nameOf(workOf(run, claimed.work))} is claimed by ${claimed.holder}.`;
    const name = shellWord(claimed.work);
    const next =
      claimed.holder === PERSON ? `weft task done ${name}` : `weft task takeover ${name} --no-exec`;
    return waiting("claim", message, next, claimed.work);
  }
  if (unclaimed) {
    const message = `${nameOf(unclaimed)} is ready for someone to start.`;
    return waiting("claim", message, `weft task start ${shellWord(unclaimed.id)}`, unclaimed.id);
  }
  if (!finished) return null;
  const message = `${nameOf(finished)} is finished and waits to be merged.`;
  return waiting("merge", message, `weft task merge ${shellWord(finished.id)}`, finished.id);
}

function onFailure(run: Run): Standing | null {
  const [first, ...others] = workWhere(run, ({ phase }) => phase === "failed");
  if (!first) return null;
  const cause = first.setback ? ` ${firstLine(headline(first.setback), 300)}` : "";
  const more = others.length > 0 ? ` Also failed: ${listed(others.map(({ id }) => id))}.` : "";
  const message = `${nameOf(first)} failed.${cause}${more}`;
  return { ...BLANK, state: "failed", message, next: resume(run), work: first.id };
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
  if (run.kind === "open" && !run.reviewRequested) return null;
  const stage = reviewStage(run);
  const round = currentRound(run);
  if (!round || (stage.at !== "person" && stage.at !== "exhausted")) return null;
  const unsent = openFindings(run).filter(isUnsent).length;
  if (unsent > 0) {
    const message = `The result waits for your review, with ${counted(unsent, "comment")} not sent yet.`;
    return waiting("review", message, `weft review request-changes --run ${run.id}`);
  }
  const approve = `weft review approve --run ${run.id} --commit ${shortSha(run.tip)}`;
  if (stage.at === "person") return waiting("review", whyReview(run, round), approve);
  const passes = counted(run.fixPassesSpent, "fix pass", "fix passes");
  const message = `${counted(stage.findings.length, "finding")} still open after ${passes}.`;
  if (run.settings.humanReview) return waiting("review", message, approve);
  // With no fix passes to renew, a resume would change nothing.
  const next = run.settings.fixPasses > 0 ? resume(run) : approve;
  return { ...BLANK, state: "failed", message, next };
}

function atEnd(run: Run): Standing {
  if (run.kind === "open") {
    return waiting(
      "tasks",
      run.tasks.length === 0 ? "It has no tasks yet." : "Nothing is left to do.",
      "weft task create NAME --prompt TEXT",
    );
  }
  if (!run.applied) {
    const [stuck] = workWhere(run, ({ phase }) => phase === "pending" || phase === "ready");
    const message = `${stuck ? nameOf(stuck) : "The run"} waits for work that will not land.`;
    const next = stuck ? `weft skip ${shellWord(stuck.id)} --run ${run.id}` : resume(run);
    return { ...BLANK, state: "failed", message, next, work: stuck?.id ?? null };
  }
  const done = { ...BLANK, state: "done" } as const;
  if (run.landings.length === 0) return { ...done, message: "Finished with nothing to apply." };
  if (!isApplied(run)) {
    return { ...done, message: `The result is on ${run.branch}.`, next: `git merge ${run.branch}` };
  }
  return run.applied.mode === "commits"
    ? { ...done, message: `Applied to ${run.target}.` }
    : { ...done, message: `Applied to ${run.target} as uncommitted changes.`, next: "git status" };
}

function activity(run: Run): string {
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
  if (parts.length > 0) return `${parts.join(", ")}.`;
  return isPushDue(run) ? `Pushing to ${run.pullRequest?.url}.` : "Moving on.";
}

export function standing(run: Run, { now, driverAlive }: Observed): Standing {
  if (run.dropped) {
    const message = `Dropped, with nothing applied. Its commits are kept on ${run.branch}.`;
    return { ...BLANK, state: "failed", message, next: resume(run) };
  }
  const { events, effects, wakeAt } = schedule({ ...run, stopRequested: false }, now);
  const isBusy =
    events.length + effects.length + ownLiveAttempts(run) + run.liveGates.length > 0 ||
    run.announced !== null;
  if (!driverAlive && (isBusy || wakeAt !== null)) {
    const message = run.stopRequested
      ? "Stopped. Every agent's edits are kept."
      : `The process that drove this run is gone. Resuming ${run.fleet ? "takes up what its workers have done meanwhile" : "carries on from the agents' edits"}.`;
    return {
      ...BLANK,
      state: "interrupted",
      message: run.driverFault ?? message,
      next: resume(run),
    };
  }
  if (isBusy) {
    const running = { ...BLANK, state: "running" } as const;
    if (run.stopRequested)
      return { ...running, message: "Stopping, and saving the agents' edits." };
    const shortage = shortageOf(run);
    if (shortage?.isTotal) return waiting("worker", shortage.message, shortage.next);
    return { ...running, message: [activity(run), shortage?.message ?? []].flat().join(" ") };
  }
  return (
    (wakeAt === null ? null : onProvider(run, now, wakeAt)) ??
    onHold(run) ??
    onBudget(run) ??
    onAnswer(run) ??
    onOutsider(run) ??
    onFailure(run) ??
    onReview(run) ??
    atEnd(run)
  );
}

/** What the log cannot tell. */
export interface Observed {
  now: number;
  driverAlive: boolean;
}
