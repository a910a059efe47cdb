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
import { openContestOf } from "@/lib/run/candidates/queries";
import type { RunEvent } from "@/lib/run/events";
import { nameOf, workWhere } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";

/** What MCP clients keep on record beside the tasks: whose result is whose, and who has which role. */
export type ClientIntent =
  | { type: "note-dispatch"; tasks: TaskId[]; client: string }
  | { type: "collect-result"; work: TaskId; result: string }
  | { type: "start-session"; goal: string }
  | { type: "resume-session" }
  | { type: "end-session" }
  | { type: "close-revision" }
  | { type: "claim-integration"; work: TaskId; holder: string }
  | { type: "close-integration"; work: TaskId }
  /** Takes finished work back, to wait for an answer. */
  | { type: "hold-back"; work: TaskId; question: string };

function holdBack(run: Run, work: Work, question: string): Decision {
  if (work.phase === "done" || run.announced?.work === work.id) {
    const hint =
      "Record the outcome `success`. The planner can reopen it with what is still wanted.";
    return refuse("wrong-state", `${nameOf(work)} has already landed.`, hint);
  }
  const isUnfinished =
    work.phase === "running" || (work.phase === "pending" && openContestOf(work));
  if (isUnfinished) return wrongPhase(run, asShown(run, work), "finished");
  return work.phase === "cancelled"
    ? emit()
    : emit({ type: "work-blocked", work: work.id, question });
}

export const clientAcceptors: Acceptors<ClientIntent> = {
  "note-dispatch": (_run, { tasks, client }) => emit({ type: "tasks-dispatched", tasks, client }),

  "collect-result": (run, { work, result }) =>
    withWork(run, work, () => emit({ type: "result-collected", work, result })),

  "start-session"({ roleSession }, { goal }) {
    if (!roleSession?.active) return emit({ type: "role-session-started", goal });
    const message = `A session is active already: ${roleSession.goal}`;
    return refuse("session-active", message, "Take it over with weft_resume, or call weft_end.");
  },

  "resume-session": () => emit({ type: "role-session-resumed" }),

  "end-session": (run) =>
    emit(
      ...workWhere(run, ({ integration }) => integration !== null).map(
        ({ id }): RunEvent => ({ type: "integration-closed", work: id }),
      ),
      { type: "role-session-ended" },
    ),

  "close-revision": () => emit({ type: "graph-revised" }),

  "claim-integration": (run, { work, holder }) =>
    withWork(run, work, (found) =>
      found.phase === "ready"
        ? emit({ type: "integration-claimed", work, holder })
        : wrongPhase(run, found, "finished"),
    ),

  "close-integration": (run, { work }) =>
    withWork(run, work, () => emit({ type: "integration-closed", work })),

  "hold-back": (run, { work, question }) =>
    withTask(run, work, (found) => holdBack(run, found, question)),
};
