import type { TaskId } from "@/lib/plan/plan";
import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit, withWork, wrongPhase } from "@/lib/run/acceptors";
import { blockerToBegin } from "@/lib/run/blockers";
import { narrowing } from "@/lib/run/candidates/choice";
import { asShown } from "@/lib/run/candidates/progress";
import type { RunEvent } from "@/lib/run/events";
import { after } from "@/lib/run/fold";
import { budgetRenewal } from "@/lib/run/policy";
import { isSettled, isStuck, nameOf, subtasksOf, workOf } from "@/lib/run/queries";
import { AUTOMATIC, type Control, MANUAL, type Run, type Work } from "@/lib/run/state";
import { refusalFor } from "@/lib/run/waits";
import { listed } from "@/lib/words";
import { onlyReports } from "./roles";
import { attemptStarted } from "./starts";

/** Who works on a task, and when it may land. */
export type ControlIntent =
  /** Has Weft's agent start on a task that waited for a word. */
  | { type: "start"; work: TaskId; lands: Control["lands"] }
  /** Keeps agents off it. One at work is stopped; sent again after that, it makes the task pending. */
  | { type: "recall"; work: TaskId }
  /** Starts the attempt of a person or a client. No timer ever takes it from them. */
  | { type: "take"; work: TaskId; holder: string }
  /** Leaves starting and landing it to Weft. */
  | { type: "entrust"; work: TaskId }
  /** Lets a finished task that waited for a word go to the gate. */
  | { type: "land"; work: TaskId }
  | { type: "waive-gate"; work: TaskId };

/** Any other word about the task ends a waiver of its gate. */
function controlled({ id }: Work, control: Control, skipGate = false): RunEvent {
  return { type: "control-changed", work: id, control, skipGate };
}

function notForPeople(work: Work): Decision {
  const hint =
    work.kind === "plan"
      ? "Write the tasks yourself, and start them with `weft run`."
      : "Review the result yourself with `weft review`.";
  return refuse("not-a-task", `${nameOf(work)} cannot be taken over.`, hint);
}

/** Why nobody can begin on it now. A parent at work will have edits to give once they are saved. */
export function refusalToBegin(run: Run, work: Work, waitsForParent: boolean): Decision | null {
  if (onlyReports(work)) return notForPeople(work);
  if (work.phase !== "pending") return wrongPhase(run, work, "pending");
  const blocker = blockerToBegin(run, work);
  if (!blocker) return null;
  if (waitsForParent && blocker.on === "parent" && blocker.work.phase === "running") return null;
  return { ok: false, refusal: refusalFor(run, work, blocker) };
}

/** A person takes over one worktree, and so one candidate. */
export function narrowingForPerson(run: Run, work: Work): RunEvent[] {
  return narrowing(run, work, "A person took the task over, and this one had come furthest.");
}

function recall(run: Run, work: Work): Decision {
  if (onlyReports(work)) return notForPeople(work);
  if (isSettled(work) || run.announced?.work === work.id)
    return wrongPhase(run, work, "unfinished");
  const narrowed = narrowingForPerson(run, work);
  const events = [...narrowed, controlled(work, MANUAL)];
  if (workOf(after(run, narrowed), work.id).current !== null) return emit(...events);
  return emit(...events, { type: "work-reopened", work: work.id, agent: null });
}

function land(run: Run, work: Work): Decision {
  if (work.phase === "done") return emit();
  if (work.phase !== "ready" && work.phase !== "landing")
    return wrongPhase(run, asShown(run, work), "finished");
  const needsWord = (each: Work): boolean =>
    each.control.lands === "manual" ||
    isStuck(each) ||
    (each.phase === "pending" && each.control.starts === "manual");
  const open = subtasksOf(run, work).filter((each) => !isSettled(each) && needsWord(each));
  if (open.length === 0) return emit(controlled(work, { ...work.control, lands: "auto" }));
  const message = `${nameOf(work)} has subtasks that are not merged: ${listed(open.map(({ id }) => id))}.`;
  return refuse("not-ready", message, "Merge or cancel them first.");
}

function waiveGate(work: Work): Decision {
  if (isSettled(work)) return emit();
  const waived = controlled(work, work.control, true);
  if (work.kind === "merge") return emit(waived);
  const text = `${nameOf(work)} was merged with --skip-gates, so no gate has checked it.`;
  return emit(waived, { type: "noticed", text, work: work.id });
}

export const controlAcceptors: Acceptors<ControlIntent> = {
  start: (run, { work: id, lands }) =>
    withWork(
      run,
      id,
      (work) =>
        refusalToBegin(run, work, true) ??
        emit(...budgetRenewal(run), controlled(work, { starts: "auto", lands })),
    ),

  recall: (run, { work }) => withWork(run, work, (found) => recall(run, found)),

  take: (run, { work: id, holder }) =>
    withWork(
      run,
      id,
      (work) =>
        refusalToBegin(run, work, false) ??
        emit(
          controlled(work, MANUAL),
          attemptStarted(run, work, { provider: null, model: null, holder }),
        ),
    ),

  entrust: (run, { work: id }) =>
    withWork(run, id, (work) => (isSettled(work) ? emit() : emit(controlled(work, AUTOMATIC)))),

  land: (run, { work }) => withWork(run, work, (found) => land(run, found)),

  "waive-gate": (run, { work }) => withWork(run, work, waiveGate),
};
