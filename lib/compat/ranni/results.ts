import { explain } from "@/lib/run/attempts/failure";
import { blockerOf } from "@/lib/run/blockers";
import { landingObstacle } from "@/lib/run/delivery/target";
import { spentBudget } from "@/lib/run/policy";
import { attemptsOf, awaitsApply, commitOf, userTasks } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { dollars, listed } from "@/lib/words";

/** What a manager is told of a task. Scripts rely on it, so fields are only ever added. */
export interface TaskResult {
  id: string;
  status: "done" | "done_with_conflict" | "needs_help" | "error";
  summary: string;
  files_changed: string[];
  message: string;
  /** The commit it landed as. */
  commit: string | null;
}

type Verdict = Pick<TaskResult, "status" | "message">;

/** What a person must do about whatever blocks the work, if anything. */
function personNeeded(run: Run, work: Work): string | null {
  const blocker = blockerOf(run, work, run.updatedAt);
  if (blocker?.on === "budget" && spentBudget(run) === "budgetTokens") {
    return "The budget of tokens is spent. Raise budgetTokens in weft.json.";
  }
  if (blocker?.on === "budget") {
    return `The budget of ${dollars(run.settings.budgetUsd)} is spent. Raise budgetUsd in weft.json.`;
  }
  if (blocker?.on === "target" || blocker?.on === "branch") return landingObstacle(run);
  if (blocker?.on !== "hold") return null;
  return `${blocker.hold.message} ${blocker.hold.hint} Then run \`weft resume ${run.id}\`.`;
}

function needsHelp(message: string | null): Verdict | null {
  return message === null ? null : { status: "needs_help", message };
}

function ofDone(run: Run, work: Work): Verdict | null {
  if (awaitsApply(run, work)) {
    const obstacle = landingObstacle(run);
    return needsHelp(obstacle && `It passed the gate, but is not applied yet. ${obstacle}`);
  }
  const settled = attemptsOf(run, work).flatMap(({ placement }) => placement?.conflicts ?? []);
  const notes = [
    settled.length > 0 && `A resolver settled conflicts in ${listed([...new Set(settled)])}.`,
    work.commit && run.applied?.mode === "none" && `It is on ${run.branch}, as "apply" is "none".`,
  ];
  const status = settled.length > 0 ? "done_with_conflict" : "done";
  return { status, message: notes.filter(Boolean).join(" ") };
}

function verdictOn(run: Run, work: Work): Verdict | null {
  switch (work.phase) {
    case "running":
      return null;
    case "blocked":
      return needsHelp(work.question ?? "");
    case "failed":
      return { status: "error", message: work.setback ? explain(work.setback) : "It failed." };
    case "cancelled":
      return { status: "error", message: `It was cancelled. ${work.cancelReason}` };
    case "done":
      return ofDone(run, work);
    default:
      return needsHelp(personNeeded(run, work));
  }
}

/** Null while the task is on its way and needs nobody. */
export function resultOf(run: Run, work: Work): TaskResult | null {
  const verdict = verdictOn(run, work);
  if (!verdict) return null;
  return {
    id: work.id,
    status: verdict.status,
    summary: work.summary ?? "",
    files_changed: work.saved?.files ?? [],
    message: verdict.message,
    commit: commitOf(run, work),
  };
}

/** Differs whenever there is something new to tell, and not when the same obstacle is met again. */
export function resultKey(work: Work, { status, message }: TaskResult): string {
  const what = status === "needs_help" ? message.slice(0, 300) : (work.commit ?? "");
  return `${status} ${work.attempts.length} ${what}`;
}

export function dispatchedBy(run: Run, client: string): Work[] {
  return userTasks(run).filter(({ dispatch }) => dispatch?.client === client);
}

/** The results that a client has not collected, in the order of dispatch. */
export function pendingResults(run: Run, client: string): { result: TaskResult; key: string }[] {
  return dispatchedBy(run, client).flatMap((work) => {
    // Nothing follows these, and a long-lived run has many.
    if (work.phase === "done" && work.dispatch?.collected?.startsWith("done")) return [];
    const result = resultOf(run, work);
    const key = result && resultKey(work, result);
    return result && key && key !== work.dispatch?.collected ? [{ result, key }] : [];
  });
}
