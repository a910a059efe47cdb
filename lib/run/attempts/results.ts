import { UNKNOWN_USAGE, type Usage } from "@/lib/agents/report";
import { type Refusal, refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit, stale } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { attemptOf, nameOf, workOf } from "@/lib/run/queries";
import type { Attempt, AttemptId, Placement, Run, Sha, Work } from "@/lib/run/state";
import { proposalEvents } from "@/lib/run/train/proposal";
import { firstLine } from "@/lib/words";
import { type Ending, faultInEdits, judgeEnding, type Snapshot } from "./ending";
import { headline } from "./failure";
import type { Reading } from "./result-block";
import { isReadOnly } from "./roles";
import { finalUsage, hasRisen } from "./usage";

/** What was found in a held worktree. It holds the work's saved edits up to `includes`. */
export interface Found {
  snapshot: Snapshot | null;
  includes: Sha | null;
}

/** How an attempt goes on and ends, whoever it is by. */
export type ResultIntent =
  | { type: "place-attempt"; attempt: AttemptId; placement: Placement }
  | { type: "open-session"; attempt: AttemptId; session: string }
  | { type: "report-usage"; attempt: AttemptId; usage: Usage }
  | { type: "finish-attempt"; attempt: AttemptId; ending: Ending; snapshot: Snapshot | null }
  | ({ type: "checkpoint"; attempt: AttemptId } & Found)
  /** Unlike an agent's result, one that would fail is refused, and its holder keeps the task. */
  | ({ type: "submit"; attempt: AttemptId; reading: Reading } & Found)
  /** Gives the task up, with its edits kept and no attempt spent. */
  | ({ type: "release"; attempt: AttemptId; why: string } & Found);

function ifLive(run: Run, attempt: AttemptId, event: RunEvent): Decision {
  return run.liveAttempts.includes(attempt) ? emit(event) : stale(`Attempt ${attempt}`);
}

export function staleClaim(attempt: string): Refusal {
  return {
    code: "stale",
    message: `Claim ${attempt} is no longer current, so this changes nothing.`,
    hint: "Stop working on it. The edits it had when it ended are kept.",
  };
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
  if (!work || run.attempts.get(attempt)?.by === "agent")
    return { ok: false, refusal: staleClaim(attempt) };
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
  return emit(
    { type: "work-checkpointed", work: work.id, edits: snapshot.edits },
    ...proposalEvents(run, attemptOf(run, attempt), { committed: snapshot.committed }),
  );
}

/** Read-only work keeps no edits, but its subtasks start from its base, which must move with it. */
function caughtUp(work: Work, { id, role, start, placement }: Attempt): RunEvent[] {
  if (work.current !== id || !isReadOnly(work, role) || start.kind !== "merge") return [];
  if (work.saved?.head !== start.edits.head) return [];
  // What its subtasks have landed in it comes along. A conflict in that is left for the train.
  const merged = placement?.conflicts.length === 0 ? placement.head : null;
  const { files } = start.edits;
  const head = files.length > 0 ? merged : start.onto;
  if (head === null) return [];
  return [{ type: "work-checkpointed", work: work.id, edits: { base: start.onto, head, files } }];
}

function finish(
  run: Run,
  id: AttemptId,
  ending: Ending,
  snapshot: Snapshot | null,
  now: number,
): Decision {
  const attempt = run.attempts.get(id);
  if (!attempt || attempt.outcome) return stale(`Attempt ${id}`);
  const work = workOf(run, attempt.work);
  const counts: Ending = work.current === id ? ending : { kind: "interrupted", why: "Cancelled." };
  const { outcome, events } = judgeEnding(run, attempt, { ending: counts, snapshot }, now);
  if (attempt.by !== "agent" && counts.kind === "reported" && outcome.kind === "failed") {
    const unchanged = "No file changed. If none needed to, say that it is unchanged.";
    const { failure } = outcome;
    return sentBack(
      work,
      failure.reason === "no-change" ? unchanged : firstLine(headline(failure), 2000),
    );
  }
  const reported = ending.kind === "agent" ? ending.report.usage : UNKNOWN_USAGE;
  const usage = finalUsage(attempt.usage, reported);
  const kept = attempt.rewords ? null : snapshot;
  const edits = kept?.edits ?? null;
  const remarks = (kept?.remarks ?? []).map(
    (remark): RunEvent => ({ type: "noticed", text: `${nameOf(work)}: ${remark}`, work: work.id }),
  );
  const ended: RunEvent = { type: "attempt-ended", attempt: id, outcome, edits, usage };
  return emit(...caughtUp(work, attempt), ended, ...events, ...remarks);
}

export const resultAcceptors: Acceptors<ResultIntent> = {
  "place-attempt": (run, { attempt, placement }) =>
    ifLive(run, attempt, { type: "attempt-placed", attempt, placement }),

  "open-session": (run, { attempt, session }) =>
    ifLive(run, attempt, { type: "session-opened", attempt, session }),

  "report-usage": (run, { attempt, usage }) =>
    hasRisen(run.attempts.get(attempt)?.usage ?? UNKNOWN_USAGE, usage)
      ? ifLive(run, attempt, { type: "usage-reported", attempt, usage })
      : emit(),

  "finish-attempt": (run, { attempt, ending, snapshot }, now) =>
    finish(run, attempt, ending, snapshot, now),

  checkpoint: (run, intent) =>
    ifUpToDate(run, intent, (work) => checkpoint(run, work, intent.attempt, intent.snapshot)),

  submit: (run, { reading, ...found }, now) =>
    run.work.get(run.attempts.get(found.attempt)?.work ?? "")?.current === found.attempt
      ? ifUpToDate(run, found, () =>
          finish(run, found.attempt, { kind: "reported", reading }, found.snapshot, now),
        )
      : { ok: false, refusal: staleClaim(found.attempt) },

  release: (run, { why, ...found }, now) =>
    run.attempts.get(found.attempt)?.outcome
      ? emit()
      : ifUpToDate(run, found, () =>
          finish(run, found.attempt, { kind: "interrupted", why }, found.snapshot, now),
        ),
};
