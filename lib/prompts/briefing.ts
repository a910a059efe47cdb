import { decisionsOf } from "@/lib/run/notes/notes";
import { ancestorsOf, nameOf, workOf, workUnderWay } from "@/lib/run/queries";
import type { Attempt, Landing, Run, Work } from "@/lib/run/state";
import { messageOfWork } from "@/lib/run/train/commit-message";
import { written } from "@/lib/run/train/message-text";

// What an agent is told beside its own work.

const MOST_DECISION_CHARACTERS = 20_000;
const MOST_BESIDE = 30;

/** The latest decisions that fit in a prompt, and how many earlier ones do not. */
export function decisionsView(run: Run): { decisions: string[]; moreDecisions: number } {
  const all = decisionsOf(run).map(
    ({ task, text }) => `${nameOf(workOf(run, task))}: ${text.replace(/\s+/g, " ")}`,
  );
  let room = MOST_DECISION_CHARACTERS;
  const lastLeftOut = all.findLastIndex((line) => {
    room -= line.length;
    return room < 0;
  });
  return { decisions: all.slice(lastLeftOut + 1), moreDecisions: lastLeftOut + 1 };
}

/** The other tasks that have begun and have not landed, so that a worker cannot see their code. */
export function tasksBeside(run: Run, attempt: Attempt): Work[] {
  if (attempt.role !== "worker") return [];
  const work = workOf(run, attempt.work);
  const family = [workOf(run, work.task.id), ...ancestorsOf(run, work)];
  return workUnderWay(run)
    .filter((other) => other.kind === "task" && other.phase !== "failed")
    .filter((other) => !family.includes(other))
    .slice(0, MOST_BESIDE);
}

/** For a reviewer: the fix passes that have landed since it last finished a review. */
export function fixesToReview(run: Run, attempt: Attempt): Landing[] {
  if (attempt.role !== "reviewer") return [];
  const ofRounds = run.rounds.flatMap(({ checks }) => Object.entries(checks));
  const check = ofRounds.find(([, work]) => work === attempt.work)?.[0];
  const last = run.rounds.findLast(
    ({ checks }) => run.work.get(checks[check ?? ""] ?? "")?.phase === "done",
  );
  const seen = run.landings.findIndex(({ commit }) => commit === last?.covers);
  return run.landings.slice(seen + 1).filter(({ work }) => workOf(run, work).kind === "fix");
}

/** For an agent that is asked only for a new commit message: the last, and what the check printed. */
export function rejectedMessage(
  run: Run,
  attempt: Attempt,
): { message: string; output: string } | null {
  const work = workOf(run, attempt.work);
  if (!attempt.rewords || work.setback?.reason !== "message-rejected") return null;
  return { message: written(messageOfWork(run, work)), output: work.setback.tail };
}
