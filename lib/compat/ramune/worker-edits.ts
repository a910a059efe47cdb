import type { Refusal } from "@/lib/refusal";
import { outsideClaims } from "@/lib/run/graph/file-claims";
import { lastAttemptOf, nameOf, userTasks } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { isHeldBySession } from "./graph";

export interface HeldWorktree {
  /** Changes when the session is resumed, so that a new worker can go on in it. */
  claim: string;
  work: Work;
  folder: string;
}

export function heldWorktrees(run: Run): HeldWorktree[] {
  return userTasks(run).flatMap((work) => {
    const attempt = isHeldBySession(run, work) ? lastAttemptOf(run, work) : null;
    const claim = `${run.roleSession?.epoch} ${attempt?.id}`;
    return attempt?.placement ? [{ claim, work, folder: attempt.placement.worktree }] : [];
  });
}

function denied(message: string, hint: string): Refusal {
  return { code: "not-your-file", message, hint };
}

/** Why a worker may not write `file`, an absolute path, when `own` is its worktree. */
export function editRefusal(run: Run, own: HeldWorktree | null, file: string): Refusal | null {
  if (!own) {
    const hint =
      "Use absolute paths inside the worktree of your assignment. If another worker had it before you, the orchestrator must call weft_resume, or abandon it and claim it again.";
    return denied(`A worker edits only its own worktree, and ${file} is not in it.`, hint);
  }
  const { work, folder } = own;
  if (!file.startsWith(`${folder}/`)) {
    const message = `A worker edits only its own worktree, and ${file} is not in it.`;
    return denied(message, `Yours is ${folder}.`);
  }
  if (work.task.readOnly) {
    return denied(`${nameOf(work)} is read-only.`, "Report with weft_record_result.");
  }
  const [outside] = outsideClaims(run, work, [file.slice(folder.length + 1)]);
  if (outside === undefined) return null;
  const hint = "If the task needs it, call weft_request_replan.";
  return denied(`${outside} is outside the files that ${nameOf(work)} claims.`, hint);
}
