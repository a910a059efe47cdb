import type { TaskId } from "@/lib/plan/plan";
import { isOutOfAttempts, scheduleStarts } from "./attempts/starts";
import { isPushDue } from "./delivery/pull-request";
import type { RunEvent } from "./events";
import { fold, record } from "./fold";
import { holdOf, pendingMerge, workUnderWay } from "./queries";
import { cancelStaleReviews, reviewStage, scheduleReview } from "./review/rounds";
import { askAboutRedTarget, claimsToRevoke } from "./schedule-open";
import type { AttemptId, Run, Sha } from "./state";
import { boardCandidates } from "./train/boarding";
import { dropStaleGates, gateForeignCommits, planTrain, startGates } from "./train/plan";

/** A step in git that the driver takes, and then reports as an intent. */
export type Effect =
  | { type: "build"; work: TaskId; onto: Sha }
  | { type: "land"; work: TaskId }
  | { type: "apply" }
  | { type: "push" }
  | { type: "check-target" }
  /** Saves the edits of a claim whose task was cancelled, and ends it. */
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

export function isApplyDue(run: Run): boolean {
  const { applied, settings } = run;
  // A result that was left on its branch is applied when a resume asks for that after all.
  const isDone =
    applied?.commit === run.tip && (applied.mode !== "none" || settings.apply === "none");
  if (isDone || holdOf(run, "apply")) return false;
  if (run.kind === "sealed") return reviewStage(run).at === "passed";
  return run.landings.length > 0 && !run.foreign && !pendingMerge(run);
}

/** In order of precedence: each sees the run as those before it left it. */
const DECISIONS: ((run: Run) => RunEvent[])[] = [
  dropStaleGates,
  cancelStaleReviews,
  gateForeignCommits,
  boardCandidates,
  (run) => planTrain(run).ejections,
  askAboutRedTarget,
  failExhausted,
  (run) => startGates(run, planTrain(run).gates),
  scheduleReview,
];

/** What to do next. Once its events are recorded, asking again gives no more of them. */
export function schedule(run: Run, now: number): Schedule {
  if (run.stopRequested || run.dropped) return { events: [], effects: [], wakeAt: null };
  const events: RunEvent[] = [];
  let next = run;
  const take = (decided: RunEvent[]): boolean => {
    events.push(...decided);
    next = fold(next, record(next, decided, now));
    return decided.length > 0;
  };
  const decideOnce = (): boolean => DECISIONS.some((decide) => take(decide(next)));

  while (decideOnce());
  const starts = scheduleStarts(next, now);
  take(starts.events);

  const { effects } = planTrain(next);
  if (isApplyDue(next)) effects.unshift({ type: "apply" });
  if (isPushDue(next)) effects.push({ type: "push" });
  if (next.targetUnchecked) effects.unshift({ type: "check-target" });
  effects.push(...claimsToRevoke(next));
  return { events, effects, wakeAt: starts.wakeAt };
}

/** The first, alone; but a build moves no ref, so one may go on beside a landing. */
export function nextEffects(effects: readonly Effect[]): Effect[] {
  const [first, second] = effects;
  return effects.slice(0, first?.type === "land" && second?.type === "build" ? 2 : 1);
}
