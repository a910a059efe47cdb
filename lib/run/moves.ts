import type { TaskId } from "@/lib/plan/plan";
import { shellWord, shortSha } from "@/lib/words";
import { isBrokenCommitCheck } from "./attempts/failure";
import { appliesEachLanding } from "./policy";
import { isHeldOutside, workOf } from "./queries";
import type { Run, Sha, Work } from "./state";

/** What someone can do to move a run. Each edge words it in its own terms. */
export type Move =
  | { to: "resume"; with?: "provider" | "budget" | "tokens" }
  | { to: "wait" | "request-changes" | "add-task" | "merge-branch" | "commit" }
  | { to: "approve-plan" | "raise-limit" }
  | { to: "raise-batch-budget" | "see-batch"; batch: string }
  | { to: "approve"; commit: Sha }
  | { to: "follow-up"; number: number }
  | { to: "sync"; with?: "retry" | "watch" }
  | { to: "start-worker"; provider: string | null }
  | { to: "answer" | "retry" | "skip" | "start" | "take" | "submit" | "land"; task: TaskId };

/**
 * It starts and lands at a word, as the tasks of `weft task` do, rather than being Weft's to see
 * through.
 */
export function isByHand(run: Run, work: Work): boolean {
  return appliesEachLanding(run) && work.kind === "task" && work.dispatch === null;
}

/** What this work needs from outside; null when it needs nothing. */
export function moveOf(run: Run, work: Work): Move | null {
  const { id: task, control } = work;
  switch (work.phase) {
    case "pending":
      if (control.starts === "auto") return null;
      return { to: appliesEachLanding(run) ? "start" : "take", task };
    case "running":
      return isHeldOutside(run, work) ? { to: "submit", task } : null;
    case "ready":
      if (control.lands === "auto") return null;
      return { to: appliesEachLanding(run) ? "land" : "take", task };
    case "blocked":
      return work.rewording && isBrokenCommitCheck(work.setback)
        ? { to: "resume" }
        : { to: "answer", task };
    case "failed":
      return { to: "retry", task };
    default:
      return null;
  }
}

function taskCommand(run: Run, { to, task }: Extract<Move, { task: TaskId }>): string {
  const work = workOf(run, task);
  const name = shellWord(task);
  const about = `${name} --run ${run.id}`;
  const byHand = isByHand(run, work);
  switch (to) {
    case "answer":
      return `weft answer ${name} "YOUR ANSWER" --run ${run.id}`;
    case "retry":
      return appliesEachLanding(run) ? `weft task retry ${name}` : `weft retry ${about}`;
    case "skip":
      return `weft skip ${about}`;
    case "start":
      return `weft task start ${name}`;
    case "take":
      return byHand ? `weft task takeover ${name} --no-exec` : `weft takeover ${about}`;
    case "submit":
      return byHand ? `weft task done ${name}` : `weft hand-in ${about}`;
    case "land":
      return `weft task merge ${name}`;
  }
}

const RESUME_FLAGS = {
  provider: " --provider NAME",
  budget: " --budget USD",
  tokens: " --budget-tokens N",
};

/** The move as a command for a terminal. */
export function commandFor(run: Run, move: Move | null): string | null {
  if (!move) return null;
  if ("task" in move) return taskCommand(run, move);
  switch (move.to) {
    case "resume":
      return `weft resume ${run.id}${move.with ? RESUME_FLAGS[move.with] : ""}`;
    case "approve-plan":
      return `weft resume ${run.id} --approve-plan`;
    case "raise-batch-budget":
      return `weft resume ${move.batch} --budget USD`;
    case "see-batch":
      return `weft wait ${move.batch}`;
    case "raise-limit":
      return "weft limits --daily-budget USD";
    case "wait":
      return `weft wait ${run.id}`;
    case "request-changes":
      return `weft review request-changes --run ${run.id}`;
    case "approve":
      return `weft review approve --run ${run.id} --commit ${shortSha(move.commit)}`;
    case "follow-up":
      return `weft follow-up ${move.number} --run ${run.id}`;
    case "add-task":
      return "weft task create NAME --prompt TEXT";
    case "merge-branch":
      return `git merge ${run.branch}`;
    case "commit":
      return "git status";
    case "sync":
      return `weft pr sync${move.with ? ` --${move.with}` : ""} --run ${run.id}`;
    case "start-worker":
      return `weft worker --queue URL${move.provider ? ` --provider ${shellWord(move.provider)}` : ""}`;
  }
}
