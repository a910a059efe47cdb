import type { TaskId } from "@/lib/plan/plan";
import { newWork } from "@/lib/run/attempts/reducers";
import type { Draft, Reducers } from "@/lib/run/draft";
import { isSettled, workOf } from "@/lib/run/queries";
import { AUTOMATIC, type Run, type Work } from "@/lib/run/state";
import { openContestOf, standInsOf } from "./queries";
import type { CandidateEvent, Choice, Contest } from "./types";

function changeContest(draft: Draft, id: TaskId, change: Partial<Contest>): void {
  const { contests = [] } = workOf(draft.run, id);
  const latest = contests.at(-1);
  if (latest) draft.work(id, { contests: contests.with(-1, { ...latest, ...change }) });
}

function close(draft: Draft, task: Work, choice: Choice | null): void {
  const cancelReason = choice ? "Another was chosen." : "The task was tried again.";
  for (const { id } of standInsOf(draft.run, task).filter((each) => !isSettled(each))) {
    const end: Partial<Work> =
      id === choice?.winner ? { phase: "done" } : { phase: "cancelled", cancelReason };
    draft.work(id, { ...end, current: null });
  }
  changeContest(draft, task.id, { isOpen: false, choice });
}

/** What the user has answered holds for the task, whichever candidate asked. */
function answersOf(run: Run, task: Work): Work["answers"] {
  const all = [task, ...standInsOf(run, task)].flatMap(({ answers }) => answers);
  return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
}

/** The task becomes what the winner is, even in the middle of an attempt. */
function adopt(draft: Draft, task: Work, winner: Work): void {
  const { run } = draft;
  const { current, spent, saved, setback, conflicts, question, summary, proposal } = winner;
  draft.work(task.id, {
    ...{ current, spent, saved, setback, conflicts, question, summary, proposal },
    phase: winner.phase === "failed" ? "pending" : winner.phase,
    attempts: [...task.attempts, ...winner.attempts],
    answers: answersOf(run, task),
    outdated: winner.outdated,
    unchanged: winner.unchanged,
  });
  for (const id of winner.attempts) draft.attempt(id, { work: task.id });
  run.notices = run.notices.map((each) =>
    each.work === winner.id ? { ...each, work: task.id } : each,
  );
  const { decisions = [], followUps = [] } = winner.candidate?.notes ?? {};
  run.notes = {
    decisions: [...run.notes.decisions, ...decisions],
    followUps: [...run.notes.followUps, ...followUps],
  };
}

/** What its earlier attempts made stays on their refs, and is in no candidate. */
function startAfresh({ run }: Draft, task: Work): Partial<Work> {
  const decisions = run.notes.decisions.filter(({ attempt }) => !task.attempts.includes(attempt));
  run.notes = { ...run.notes, decisions };
  return { saved: null, conflicts: [], summary: null, proposal: null, rewording: null };
}

export const candidateReducers: Reducers<CandidateEvent> = {
  "candidates-requested"(draft, { work, wish }) {
    const task = workOf(draft.run, work);
    if (openContestOf(task)) close(draft, task, null);
    draft.work(work, { wish, ...(wish.providers && { agent: null }) });
  },
  "contest-opened"(draft, { work, candidates }) {
    const task = workOf(draft.run, work);
    const { agent, answers, setback, contests = [], wish } = task;
    for (const [index, id] of candidates.entries()) {
      const candidate = { number: index + 1, gate: null, notes: { decisions: [], followUps: [] } };
      const own = { id, candidate, agent, answers, setback };
      draft.put("work", id, { ...newWork("candidate", task.task, AUTOMATIC), ...own });
    }
    const providers = wish?.providers ?? null;
    draft.work(work, {
      ...startAfresh(draft, task),
      wish: undefined,
      contests: [...contests, { candidates, judges: [], providers, isOpen: true, choice: null }],
    });
  },
  "judge-assigned"(draft, { work, judge: id }) {
    const task = workOf(draft.run, work);
    const answers = answersOf(draft.run, task);
    draft.put("work", id, { ...newWork("judge", task.task, AUTOMATIC), id, answers });
    changeContest(draft, work, { judges: [...(openContestOf(task)?.judges ?? []), id] });
  },
  "candidate-chosen"(draft, { work, choice, rejection }) {
    const task = workOf(draft.run, work);
    const winner = workOf(draft.run, choice.winner);
    adopt(draft, task, winner);
    close(draft, task, choice);
    const author = winner.attempts.at(-1);
    if (!rejection || !author) return;
    draft.attempt(author, { rejection });
    draft.work(work, { phase: "pending", setback: rejection });
  },
};
