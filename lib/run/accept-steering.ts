import type { AgentChoice } from "@/lib/config/settings";
import { dependantsOf } from "@/lib/plan/graph";
import type { TaskId } from "@/lib/plan/plan";
import { refuse } from "@/lib/refusal";
import { shellWord } from "@/lib/words";
import { type Acceptors, type Decision, emit, withWork } from "./acceptors";
import type { RunEvent } from "./events";
import { type Reread, rereadEvents } from "./graph/reread";
import { fallingWith, needsOf, skippedBecause } from "./graph/stranded";
import { isSettled, nameOf, workOf } from "./queries";
import type { Control, Run, Work } from "./state";

/** What a person, or an agent that manages the run, asks for. */
export type SteeringIntent =
  | { type: "stop" }
  | { type: "resume"; reread: Reread | null }
  | { type: "skip"; work: TaskId }
  | { type: "retry"; work: TaskId; agent: AgentChoice | null }
  | { type: "answer"; work: TaskId; answer: string }
  /** Lets Weft start or land a task that waited for a person's word. */
  | { type: "release"; work: TaskId; control: Partial<Control>; skipGate: boolean };

const SEE_STATUS = "Run `weft status` to see where each task stands.";

export function wrongPhase(work: Work, wanted: string): Decision {
  return refuse("wrong-state", `${nameOf(work)} is ${work.phase}, not ${wanted}.`, SEE_STATUS);
}

function skip(run: Run, work: Work): Decision {
  if (work.kind !== "task") {
    const hint = "Run `weft resume` to try it again.";
    return refuse("not-a-task", `${nameOf(work)} is not a task, and cannot be skipped.`, hint);
  }
  if (work.phase === "cancelled") return emit();
  if (work.phase === "done" || run.announced?.work === work.id) {
    return refuse("wrong-state", `${nameOf(work)} has already landed.`, SEE_STATUS);
  }
  return emit(
    { type: "work-cancelled", work: work.id, reason: "Skipped." },
    ...fallingWith(run, work.id),
  );
}

function retry(run: Run, work: Work, agent: AgentChoice | null): Decision {
  const isSkippedTask = work.phase === "cancelled" && work.kind === "task";
  if (work.phase !== "failed" && work.phase !== "blocked" && !isSkippedTask) {
    return wrongPhase(work, "failed, blocked or skipped");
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
  );
}

export const steeringAcceptors: Acceptors<SteeringIntent> = {
  stop: (run) => (run.stopRequested ? emit() : emit({ type: "stop-requested" })),

  resume(run, { reread }) {
    const changes = reread ? rereadEvents(run, reread) : emit();
    return changes.ok ? emit(...changes.value, { type: "run-resumed" }) : changes;
  },

  skip: (run, { work }) => withWork(run, work, (found) => skip(run, found)),

  retry: (run, { work, agent }) => withWork(run, work, (found) => retry(run, found, agent)),

  answer: (run, { work, answer }) =>
    withWork(run, work, (found) =>
      found.phase === "blocked"
        ? emit({ type: "answered", work, answer })
        : wrongPhase(found, "waiting for an answer"),
    ),

  release: (run, { work, control, skipGate }) =>
    withWork(run, work, (found) =>
      isSettled(found)
        ? wrongPhase(found, "unfinished")
        : emit({
            type: "control-changed",
            work,
            control: { ...found.control, ...control },
            skipGate,
          }),
    ),
};
