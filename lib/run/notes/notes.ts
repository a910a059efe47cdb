import type { TaskId } from "@/lib/plan/plan";
import type { ResultBlock } from "@/lib/run/attempts/result-block";
import type { Reducers } from "@/lib/run/draft";
import type { RunEvent } from "@/lib/run/events";
import { attemptOf, nameOf, workOf, workWhere } from "@/lib/run/queries";
import type { Attempt, Outcome, Run, Work } from "@/lib/run/state";
import { firstLine, shortened } from "@/lib/words";
import type { FollowUp, NoteEvent } from "./types";

/** Of each kind, from one result. */
const MOST_NOTES = 20;
const MOST_DECISION_CHARACTERS = 1000;
const MOST_FOLLOW_UP_CHARACTERS = 10_000;

export interface TaskDecision {
  task: TaskId;
  text: string;
}

export interface TaskFollowUp extends FollowUp {
  task: TaskId;
  /** The task that was made of it. */
  addedAs?: TaskId;
}

export const noteReducers: Reducers<NoteEvent> = {
  "notes-left"(draft, { attempt, decisions, followUps }) {
    const { run } = draft;
    const { id, candidate } = workOf(run, attemptOf(run, attempt).work);
    const earlier = (candidate ?? run).notes;
    const notes = {
      decisions: [...earlier.decisions, ...decisions.map((text) => ({ attempt, text }))],
      followUps: [...earlier.followUps, ...followUps.map((each) => ({ ...each, attempt }))],
    };
    if (candidate) draft.work(id, { candidate: { ...candidate, notes } });
    else run.notes = notes;
  },
  "summary-extended"(draft, { work, summary }) {
    draft.work(work, { summary });
  },
  "follow-up-taken"({ run }, { number, task }) {
    const followUps = run.notes.followUps.map((each, index) =>
      index === number - 1 ? { ...each, addedAs: task } : each,
    );
    run.notes = { ...run.notes, followUps };
  },
};

/** What skipped work decided is in nobody's code, so it is left out. */
export function decisionsOf(run: Run): TaskDecision[] {
  const brought = workWhere(run, (work) => work.brought !== undefined).flatMap(
    ({ id, brought }) => brought?.decisions.map((text) => ({ task: id, text })) ?? [],
  );
  const own = run.notes.decisions.map(({ attempt, text }) => ({
    task: attemptOf(run, attempt).work,
    text,
  }));
  return [...brought, ...own].filter(({ task }) => workOf(run, task).phase !== "cancelled");
}

export function followUpsOf(run: Run): TaskFollowUp[] {
  return run.notes.followUps.map(({ attempt, ...followUp }) => ({
    task: attemptOf(run, attempt).work,
    ...followUp,
  }));
}

/** A repair often repeats what the attempt before it said. */
function newNotes(run: Run, work: Work, block: ResultBlock): [string[], FollowUp[]] {
  const isOwn = ({ attempt }: { attempt: string }): boolean => work.attempts.includes(attempt);
  const { notes } = work.candidate ?? run;
  const decided = notes.decisions.filter(isOwn).map(({ text }) => text);
  const proposed = notes.followUps.filter(isOwn).map(({ title }) => title);
  const decisions = (block.decisions ?? []).map((text) =>
    shortened(text, MOST_DECISION_CHARACTERS),
  );
  const followUps = (block.followUps ?? []).map(({ title, content }): [string, FollowUp] => {
    const line = firstLine(title, 200);
    return [line, { title: line, content: shortened(content, MOST_FOLLOW_UP_CHARACTERS) }];
  });
  return [
    [...new Set(decisions)].filter((text) => !decided.includes(text)),
    [...new Map(followUps).values()].filter(({ title }) => !proposed.includes(title)),
  ];
}

function notesLeft(run: Run, attempt: Attempt, block: ResultBlock): RunEvent[] {
  const work = workOf(run, attempt.work);
  const [decisions, followUps] = newNotes(run, work, block);
  if (decisions.length + followUps.length === 0) return [];
  const left: RunEvent = {
    type: "notes-left",
    attempt: attempt.id,
    decisions: decisions.slice(0, MOST_NOTES),
    followUps: followUps.slice(0, MOST_NOTES),
  };
  if (Math.max(decisions.length, followUps.length) <= MOST_NOTES) return [left];
  const text = `${nameOf(work)} gave more than ${MOST_NOTES} decisions or follow-ups. The rest are only in its log.`;
  return [left, { type: "noticed", text, work: null }];
}

function extended(earlier: string, later: string): string {
  if (later.includes(earlier)) return later;
  if (earlier.includes(later)) return earlier;
  return `${earlier}${/[.!?…]$/.test(earlier) ? "" : "."} Then: ${later}`;
}

/** Edits that were sent back are gone on from, so what was said of them still holds. */
function summaryKept(work: Work, attempt: Attempt, said: string, outcome: Outcome): RunEvent[] {
  if (attempt.role === "resolver") return [];
  const earlier = attempt.start.kind === "fresh" ? "" : (work.summary ?? "");
  const summary = extended(earlier.trim(), said.trim());
  const isKnown = summary === (outcome.kind === "done" ? outcome.summary : (work.summary ?? ""));
  return isKnown ? [] : [{ type: "summary-extended", work: work.id, summary }];
}

/** What a worker, resolver or fixer said beside its edits. These follow the end of its attempt. */
export function toldEvents(
  run: Run,
  attempt: Attempt,
  block: ResultBlock,
  outcome: Outcome,
): RunEvent[] {
  const work = workOf(run, attempt.work);
  return [
    ...notesLeft(run, attempt, block),
    ...(block.status === "done" ? summaryKept(work, attempt, block.summary, outcome) : []),
  ];
}
