import { scheduleStarts } from "./attempts/starts";
import { isOutOfAttempts } from "./blockers";
import { candidateGates, scheduleContests } from "./candidates/contest";
import { answersDue, isOpeningDue, isPushDue } from "./delivery/pull-request";
import { askAboutRedTarget, doubtUngatedTip, isApplyDue } from "./delivery/target";
import type { RunEvent } from "./events";
import { after } from "./fold";
import { attemptOf, currentRound, workOf, workUnderWay } from "./queries";
import { cancelStaleReviews, scheduleReview } from "./review/rounds";
import type { AttemptId, Run } from "./state";
import { boardFinished } from "./train/boarding";
import { dropStaleGates, gateForeignCommits, startGates } from "./train/gates";
import { planTrain, type TrainEffect } from "./train/plan";
import { askForMessages } from "./train/rewording";

/** A step in git that the driver takes, and then reports as an intent. */
export type Effect =
  | TrainEffect
  | { type: "apply" }
  | { type: "push" }
  | { type: "open-pull-request" }
  /** Replies to the threads on the pull request that were worked on. */
  | { type: "reply" }
  | { type: "check-target" }
  /** Reads what the round's commit does to the tests. */
  | { type: "survey" }
  /** Saves the edits of a held task that was cancelled, and ends its attempt. */
  | { type: "revoke"; attempt: AttemptId };

export interface Schedule {
  /** Decisions to record. Starting an attempt or a gate is recorded first, then performed. */
  events: RunEvent[];
  /** What to do once those are recorded. */
  effects: Effect[];
  /** When time alone will let something start. */
  wakeAt: number | null;
}

function failExhausted(run: Run): RunEvent[] {
  return workUnderWay(run)
    .filter((work) => work.phase === "pending" && isOutOfAttempts(run, work))
    .map(({ id }) => ({ type: "work-failed", work: id }));
}

/** A place may have come free without a word, as when its run was killed. */
const ASK_POOL_MS = 2000;

function liftExpiredHolds({ holds }: Run, now: number): RunEvent[] {
  return holds
    .filter(({ until }) => until !== undefined && until <= now)
    .map(({ kind }) => ({ type: "hold-lifted", kind }));
}

/** When time alone will let the run move. `starts` is when it will let an agent start. */
export function wakeAtOf(run: Run, starts: number | null, now: number): number | null {
  const mayPass = Object.values(run.ceilings).some((ceiling) => ceiling && !ceiling.batch);
  const pool = mayPass ? now + ASK_POOL_MS : [];
  const times = [starts ?? [], pool, ...run.holds.map(({ until }) => until ?? [])].flat();
  return times.length > 0 ? Math.min(...times) : null;
}

/** In order of precedence: each sees the run as those before it left it. */
const DECISIONS: ((run: Run, now: number) => RunEvent[])[] = [
  liftExpiredHolds,
  dropStaleGates,
  cancelStaleReviews,
  doubtUngatedTip,
  gateForeignCommits,
  boardFinished,
  (run) => planTrain(run).ejections,
  askAboutRedTarget,
  askForMessages,
  failExhausted,
  scheduleContests,
  (run) => startGates(run, [...planTrain(run).gates, ...candidateGates(run)]),
  scheduleReview,
];

export function effectsOf(run: Run): Effect[] {
  const revoked = run.liveAttempts
    .map((id) => attemptOf(run, id))
    .filter(({ id, by, work }) => by !== "agent" && workOf(run, work).current !== id);
  return [
    ...(run.targetUnchecked ? [{ type: "check-target" } as const] : []),
    ...(isApplyDue(run) ? [{ type: "apply" } as const] : []),
    ...(currentRound(run)?.awaitsSurvey ? [{ type: "survey" } as const] : []),
    ...planTrain(run).effects,
    ...(isOpeningDue(run) ? [{ type: "open-pull-request" } as const] : []),
    ...(isPushDue(run) ? [{ type: "push" } as const] : []),
    ...(answersDue(run).length > 0 ? [{ type: "reply" } as const] : []),
    ...revoked.map(({ id }): Effect => ({ type: "revoke", attempt: id })),
  ];
}

/** What to do next. Once its events are recorded, asking again gives no more of them. */
export function schedule(run: Run, now: number): Schedule {
  if (run.stopRequested || run.dropped) return { events: [], effects: [], wakeAt: null };
  const events: RunEvent[] = [];
  let next = run;
  const take = (decided: RunEvent[]): boolean => {
    events.push(...decided);
    next = after(next, decided, now);
    return decided.length > 0;
  };
  const decideOnce = (): boolean => DECISIONS.some((decide) => take(decide(next, now)));

  while (decideOnce());
  const starts = scheduleStarts(next, now);
  take(starts.events);
  return { events, effects: effectsOf(next), wakeAt: wakeAtOf(next, starts.wakeAt, now) };
}

/** The first, alone; but a build moves no ref, so one may go on beside a landing. */
export function nextEffects(effects: readonly Effect[]): Effect[] {
  const [first, second] = effects;
  return effects.slice(0, first?.type === "land" && second?.type === "build" ? 2 : 1);
}
