import type { TaskId } from "@/lib/plan/plan";
import { type Refusal, refuse } from "@/lib/refusal";
import { firstLine } from "@/lib/words";
import { driverAcceptors } from "./accept-driver";
import { wrongPhase } from "./accept-steering";
import { type Acceptors, type Decision, emit, withWork } from "./acceptors";
import { headline } from "./attempts/failure";
import { type Ending, faultInEdits, type Snapshot } from "./attempts/judge";
import { attemptStarted } from "./attempts/starts";
import type { RunEvent } from "./events";
import { type Reread, rereadEvents } from "./graph/reread";
import { branchObstacle, startObstacle } from "./obstacles";
import { MANUAL } from "./outside";
import { isStuck, nameOf, pendingMerge } from "./queries";
import type { AttemptId, Run, Sha, Work } from "./state";

/** What was found in a claim's worktree. It holds the work's saved edits up to `includes`. */
export interface Found {
  snapshot: Snapshot | null;
  includes: Sha | null;
}

/** What is asked of an open run by those who work in it from outside. */
export type OutsideIntent =
  /** Starts an attempt that someone outside works on. No timer ever takes it from them. */
  | { type: "claim"; work: TaskId; holder: string }
  | ({ type: "checkpoint"; attempt: AttemptId } & Found)
  /** Unlike an agent's result, one that would fail is refused, and the claim goes on. */
  | ({ type: "hand-in"; attempt: AttemptId; ending: Ending } & Found)
  | { type: "refresh"; reread: Reread }
  /** Only the driver moves the run's branch, so it is asked to follow the target. */
  | { type: "check-target" }
  | { type: "conclude-target-check" }
  /** The target has moved on from a commit whose merge is stuck. */
  | { type: "drop-merge" };

export function staleClaim(attempt: string): Refusal {
  return {
    code: "stale",
    message: `Claim ${attempt} is no longer current, so this changes nothing.`,
    hint: "Stop working on it. The edits it had when it ended are kept.",
  };
}

function claim(run: Run, work: Work, holder: string): Decision {
  if (work.phase !== "pending") return wrongPhase(work, "pending");
  const refusal = branchObstacle(run) ?? startObstacle(run, work);
  if (refusal) return { ok: false, refusal };
  return emit(
    // What the holder hands in waits for a word, whatever was said of an earlier candidate.
    { type: "control-changed", work: work.id, control: MANUAL, skipGate: false },
    attemptStarted(run, work, { provider: null, model: null, holder }),
  );
}

function sentBack(work: Work, cause: string): Decision {
  const hint = "The claim and its worktree are as they were. Mend that, then hand it in again.";
  return refuse("sent-back", `${nameOf(work)} goes back. ${cause}`, hint);
}

/** Decides about the work of an attempt, unless a subtask has landed since its worktree was read. */
function ifUpToDate(
  run: Run,
  { attempt, includes }: { attempt: AttemptId } & Found,
  decide: (work: Work) => Decision,
): Decision {
  const work = run.work.get(run.attempts.get(attempt)?.work ?? "");
  if (!work?.attempts.includes(attempt)) return { ok: false, refusal: staleClaim(attempt) };
  const isReceiving = run.train.some(
    (car) => car.work === run.announced?.work && car.into === work.id,
  );
  if (!isReceiving && (work.saved?.head ?? null) === includes) return decide(work);
  return refuse("overtaken", `A subtask has just landed in ${nameOf(work)}.`, "Try again.");
}

function checkpoint(run: Run, work: Work, attempt: AttemptId, snapshot: Snapshot | null): Decision {
  const hasEnded = ["ready", "cancelled"].includes(work.phase) && work.attempts.at(-1) === attempt;
  if (work.current !== attempt && !hasEnded) return { ok: false, refusal: staleClaim(attempt) };
  if (!snapshot || (hasEnded && work.task.readOnly)) return emit();
  // What a cancelled task holds is judged when a retry hands it in.
  const fault = work.phase === "ready" && faultInEdits(run, work, snapshot);
  if (fault) return sentBack(work, headline(fault));
  return emit({ type: "work-checkpointed", work: work.id, edits: snapshot.edits });
}

function failureIn(events: readonly RunEvent[]): string | null {
  const [ended] = events;
  if (ended?.type !== "attempt-ended" || ended.outcome.kind !== "failed") return null;
  const { failure } = ended.outcome;
  return failure.reason === "no-change"
    ? "No file changed. If none needed to, say that it is unchanged."
    : firstLine(headline(failure), 2000);
}

export const outsideAcceptors: Acceptors<OutsideIntent> = {
  claim: (run, { work, holder }) => withWork(run, work, (found) => claim(run, found, holder)),

  checkpoint: (run, intent) =>
    ifUpToDate(run, intent, (work) => checkpoint(run, work, intent.attempt, intent.snapshot)),

  "hand-in": (run, intent, now) =>
    ifUpToDate(run, intent, (work) => {
      const isResult = intent.ending.kind === "reported";
      if (isResult && work.current !== intent.attempt) {
        return { ok: false, refusal: staleClaim(intent.attempt) };
      }
      const finish = { ...intent, type: "finish-attempt" } as const;
      const decision = driverAcceptors["finish-attempt"](run, finish, now);
      const failure = isResult && decision.ok && failureIn(decision.value);
      return failure ? sentBack(work, failure) : decision;
    }),

  refresh: (run, { reread }) => rereadEvents(run, reread),

  "check-target": (run) =>
    run.targetUnchecked ? emit() : emit({ type: "target-check-requested" }),

  "conclude-target-check": () => emit({ type: "target-checked" }),

  "drop-merge"(run) {
    const merge = pendingMerge(run);
    if (!merge || !isStuck(merge)) return emit();
    return emit({ type: "work-cancelled", work: merge.id, reason: `${run.target} is read again.` });
  },
};
