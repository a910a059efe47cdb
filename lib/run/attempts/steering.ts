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
import type { RunEvent } from "@/lib/run/events";
import { fallingWith, needsOf, skippedBecause } from "@/lib/run/graph/stranded";
import { nameOf, workOf } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { tidied } from "@/lib/run/train/message-text";
import { shellWord } from "@/lib/words";

/** What is said of a task that is stuck, or no longer wanted. */
export type SteeringIntent =
  | { type: "skip"; work: TaskId }
  | { type: "retry"; work: TaskId; agent: AgentChoice | null; note?: string }
  | { type: "answer"; work: TaskId; answer: string };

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

function retry(run: Run, work: Work, agent: AgentChoice | null, note?: string): Decision {
  const isSkippedTask = work.phase === "cancelled" && work.kind === "task";
  if (work.phase !== "failed" && work.phase !== "blocked" && !isSkippedTask) {
    return wrongPhase(run, work, "failed, blocked or skipped");
  }
  if (work.attempts.some((id) => run.liveAttempts.includes(id))) {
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
    const isStuck = needsOf(run, dependant).some(
      ({ id, phase }) => phase === "cancelled" && !reopened.has(id),
    );
    if (!isStuck) continue;
    for (const id of [dependant.id, ...dependantsOf(run.tasks, dependant.id)]) reopened.delete(id);
  }
  return emit(
    ...[...reopened].map(
      (id): RunEvent => ({ type: "work-reopened", work: id, agent: id === work.id ? agent : null }),
    ),
    ...(note ? [{ type: "answered", work: work.id, answer: note } as const] : []),
  );
}

/** Work whose commit message was rejected asks for nothing but a new one. */
function takeAnswer({ id: work, rewording }: Work, answer: string): Decision {
  if (!rewording) return emit({ type: "answered", work, answer });
  const text = tidied(answer);
  if (!text) return refuse("bad-input", "The answer holds no commit message.", "Write one.");
  return emit(
    { type: "message-proposed", work, text, attempt: null },
    { type: "work-readied", work },
  );
}

export const steeringAcceptors: Acceptors<SteeringIntent> = {
  skip: (run, { work }) => withTask(run, work, (found) => skip(run, found)),

  retry: (run, { work, agent, note }) =>
    withWork(run, work, (found) => retry(run, found, agent, note)),

  answer: (run, { work, answer }) =>
    withWork(run, work, (found) =>
      found.phase === "blocked"
        ? takeAnswer(found, answer)
        : wrongPhase(run, found, "waiting for an answer"),
    ),
};
