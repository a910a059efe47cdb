import type { AgentChoice } from "@/lib/config/settings";
import { dependantsOf } from "@/lib/plan/graph";
import type { TaskId } from "@/lib/plan/plan";
import { refuse } from "@/lib/refusal";
import {
  type Acceptors,
  type Decision,
  emit,
  withTask,
  withWork,
  wrongPhase,
} from "@/lib/run/acceptors";
import { asShown } from "@/lib/run/candidates/progress";
import {
  allAttemptsOf,
  askersOf,
  candidatesOf,
  openContestOf,
  whyOnlyOnce,
} from "@/lib/run/candidates/queries";
import type { CandidateWish } from "@/lib/run/candidates/types";
import type { RunEvent } from "@/lib/run/events";
import { fallingWith, needsOf, skippedBecause } from "@/lib/run/graph/stranded";
import { isStuck, lastAttemptOf, nameOf, workOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { tidied } from "@/lib/run/train/message-text";
import { shellWord } from "@/lib/words";

interface Retry {
  type: "retry";
  work: TaskId;
  agent: AgentChoice | null;
  note?: string;
  /** With more than one, the task is built afresh. */
  candidates?: CandidateWish;
}

/** What is said of a task that is stuck, or no longer wanted. */
export type SteeringIntent =
  { type: "skip"; work: TaskId } | Retry | { type: "answer"; work: TaskId; answer: string };

function skip(run: Run, work: Work): Decision {
  if (work.phase === "cancelled") return emit();
  if (work.phase === "done" || run.announced?.work === work.id) {
    const hint = "To take its code out, add a task that reverts it.";
    return refuse("wrong-state", `${nameOf(work)} has already landed.`, hint);
  }
  return emit(
    { type: "work-cancelled", work: work.id, reason: "Skipped." },
    ...fallingWith(run, work.id),
  );
}

function answered(work: TaskId, answer: string): RunEvent {
  return { type: "answered", work, answer };
}

/** It was skipped with its result handed in, and that is still what the task asks for. */
function hadFinished(run: Run, candidate: Work): boolean {
  const { phase, outdated, spent } = candidate;
  const isDone = lastAttemptOf(run, candidate)?.outcome?.kind === "done";
  // One that was sent back since then has been given its attempt anew.
  return phase === "cancelled" && isDone && !outdated && Boolean(spent.worker);
}

function retry(run: Run, work: Work, { agent, note, candidates: wish }: Retry): Decision {
  const isSkippedTask = work.phase === "cancelled" && work.kind === "task";
  const shown = asShown(run, work);
  if (!isStuck(shown) && !isSkippedTask) {
    return wrongPhase(run, shown, "failed, blocked or skipped");
  }
  const onlyOnce = wish && wish.count > 1 && whyOnlyOnce(run, work);
  if (onlyOnce) {
    const message = `${nameOf(work)} ${onlyOnce}, so it can be built only once.`;
    return refuse("wrong-state", message, "Retry it without candidates.");
  }
  if (allAttemptsOf(run, work).some(({ id }) => run.liveAttempts.includes(id))) {
    return refuse("wrong-state", `${nameOf(work)} is still stopping.`, "Try again in a moment.");
  }
  const [missing] = needsOf(run, work).filter(({ phase }) => phase === "cancelled");
  if (missing) {
    const hint = `Run \`weft retry ${shellWord(missing.id)}\` first.`;
    return refuse(
      "wrong-state",
      `${nameOf(work)} needs task ${missing.id}, which was skipped.`,
      hint,
    );
  }
  const reopened = new Set([work.id]);
  const fellWithIt = dependantsOf(run.tasks, work.id)
    .map((id) => workOf(run, id))
    .filter(({ cancelReason }) => cancelReason === skippedBecause(work.id));
  for (const { id } of fellWithIt) reopened.add(id);
  // One that also needs another skipped task stays skipped, and so do those that need it.
  for (const dependant of fellWithIt) {
    const isStranded = needsOf(run, dependant).some(
      ({ id, phase }) => phase === "cancelled" && !reopened.has(id),
    );
    if (!isStranded) continue;
    for (const id of [dependant.id, ...dependantsOf(run.tasks, dependant.id)]) reopened.delete(id);
  }
  const goingOn = wish ? [] : candidatesOf(run, openContestOf(work));
  const told = [work, ...goingOn.filter(({ phase }) => phase !== "ready")];
  const kept = note || agent ? [] : goingOn.filter((each) => hadFinished(run, each));
  return emit(
    ...kept.map(({ id }): RunEvent => ({ type: "work-readied", work: id })),
    ...(wish ? [{ type: "candidates-requested", work: work.id, wish } as const] : []),
    ...[...reopened].map(
      (id): RunEvent => ({ type: "work-reopened", work: id, agent: id === work.id ? agent : null }),
    ),
    ...(note ? told.map(({ id }) => answered(id, note)) : []),
  );
}

/** Work whose commit message was rejected asks for nothing but a new one. */
function takeAnswer({ id: work, rewording }: Work, answer: string): Decision {
  if (!rewording) return emit(answered(work, answer));
  const text = tidied(answer);
  if (!text) return refuse("bad-input", "The answer holds no commit message.", "Write one.");
  return emit(
    { type: "message-proposed", work, text, attempt: null },
    { type: "work-readied", work },
  );
}

export const steeringAcceptors: Acceptors<SteeringIntent> = {
  skip: (run, { work }) => withTask(run, work, (found) => skip(run, found)),

  retry: (run, intent) => withWork(run, intent.work, (found) => retry(run, found, intent)),

  answer: (run, { work, answer }) =>
    withWork(run, work, (found) => {
      const askers = askersOf(run, found);
      if (askers.length > 0) return emit(...askers.map(({ id }) => answered(id, answer)));
      return found.phase === "blocked"
        ? takeAnswer(found, answer)
        : wrongPhase(run, asShown(run, found), "waiting for an answer");
    }),
};
