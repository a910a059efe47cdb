import type { Letter } from "@/lib/agents/letters";
import type { Role } from "@/lib/config/settings";
import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit, stale, withWork } from "@/lib/run/acceptors";
import { judgeOf, openContestOf } from "@/lib/run/candidates/queries";
import type { Reducers } from "@/lib/run/draft";
import type { MessageEvent, RunEvent } from "@/lib/run/events";
import { isPlanOpen } from "@/lib/run/planning/queries";
import { appliesEachLanding } from "@/lib/run/policy";
import {
  attemptOf,
  isApplied,
  isHeldOutside,
  isSettled,
  joinedTo,
  nameOf,
  workOf,
  workWhere,
} from "@/lib/run/queries";
import type { Addressee, Attempt, AttemptId, Message, Run, Work } from "@/lib/run/state";
import { shellWord } from "@/lib/words";
import { onlyReports, ROLE_TRAITS } from "./roles";

/** A word to an agent, which leaves its task's text as it is. */
export type MessageIntent =
  | { type: "tell"; to: Addressee; text: string }
  | { type: "hand-over-messages"; attempt: AttemptId }
  | { type: "deliver-message"; message: string; attempt: AttemptId };

export function isAddressed(run: Run, to: Addressee, work: Work, role: Role): boolean {
  if ("role" in to) return to.role === role;
  if (work.candidate) return work.task.id === to.work;
  return [work, ...joinedTo(run, work)].some(({ id }) => id === to.work);
}

/** A task's `command` is no agent, and one that only rewords a commit could act on nothing. */
function listens({ provider, rewords }: Attempt): boolean {
  return provider !== null && !rewords;
}

/** Those that are meant for this attempt's agent. */
export function messagesTo(run: Run, attempt: Attempt): Message[] {
  if (!listens(attempt)) return [];
  const work = workOf(run, attempt.work);
  return run.messages.filter(({ to }) => isAddressed(run, to, work, attempt.role));
}

/** What the agents that built the result were told. Whoever assesses it must know that. */
export function messagesToBuilders(run: Run, attempt: Attempt): Message[] {
  if (attempt.role === "judge") {
    const task = workOf(run, workOf(run, attempt.work).task.id);
    return run.messages.filter(({ to }) => isAddressed(run, to, task, "worker"));
  }
  if (ROLE_TRAITS[attempt.role].sees !== "whole") return [];
  return run.messages.filter(({ to }) => {
    if ("role" in to) return to.role !== attempt.role && ROLE_TRAITS[to.role].gives === "edits";
    const work = workOf(run, to.work);
    return work.id !== attempt.work && work.phase !== "cancelled" && !onlyReports(work);
  });
}

export function lettersFor(run: Run, attempt: Attempt): Letter[] {
  const earlier = (ids: readonly AttemptId[]): Attempt[] =>
    ids
      .map((each) => attemptOf(run, each))
      .filter((each) => each.work === attempt.work && each.id !== attempt.id);
  return messagesTo(run, attempt).map(({ id, text, handedTo, deliveredTo }) => {
    const holders = earlier(deliveredTo);
    const hasArrived = holders.length > 0;
    const isRepeat = hasArrived || earlier(handedTo).some(isInDoubt);
    const sessions = holders.flatMap(({ session }) => session ?? []);
    return { id, text, hasArrived, isRepeat, sessions };
  });
}

export function messagesToHandOver(run: Run, attempt: Attempt): Message[] {
  return messagesTo(run, attempt).filter(({ handedTo }) => !handedTo.includes(attempt.id));
}

/** It was handed a message, and neither it nor its session is known to have got that. */
export function hasUnconfirmedMessage(run: Run, { id, session }: Attempt): boolean {
  const confirms = (other: AttemptId): boolean =>
    other === id || (session !== null && attemptOf(run, other).session === session);
  return run.messages.some(
    ({ handedTo, deliveredTo }) => handedTo.includes(id) && !deliveredTo.some(confirms),
  );
}

function isInDoubt({ outcome }: Attempt): boolean {
  return outcome?.kind === "interrupted" && outcome.isInDoubt === true;
}

/** In a session that may or may not hold a message, that would be either lost or said twice. */
export function sessionToGoOnIn(attempt: Attempt): string | null {
  return isInDoubt(attempt) ? null : attempt.session;
}

/** A message was sent while it worked, and has not reached it. */
export function hasUnheardMessage(run: Run, { id }: Attempt): boolean {
  return run.messages.some(
    ({ sentDuring, deliveredTo }) => sentDuring.includes(id) && !deliveredTo.includes(id),
  );
}

/** Whether an agent has had it whose work counts, or still may. */
export function hasArrived(run: Run, { deliveredTo }: Message): boolean {
  return deliveredTo.some((id) => {
    const work = workOf(run, attemptOf(run, id).work);
    return !work.candidate || work.phase !== "cancelled";
  });
}

export function addresseeName(run: Run, to: Addressee): string {
  if ("role" in to) return `the ${to.role}`;
  const work = workOf(run, to.work);
  return work.kind === "task" ? `task ${work.id}` : `the ${nameOf(work).toLowerCase()}`;
}

function refusalForWork(work: Work): Decision | null {
  const task = shellWord(work.id);
  if (work.task.command !== undefined) {
    const message = `${nameOf(work)} runs a command, so it has no agent to tell.`;
    return refuse("wrong-state", message, "Change its command in the plan, then resume.");
  }
  if (!isSettled(work)) return null;
  const state = work.phase === "done" ? "is done" : "was skipped";
  const hints = {
    done: `Run \`weft reopen ${task} TEXT\` to have it changed.`,
    other: `Run \`weft retry ${task}\` first.`,
  };
  return refuse(
    "wrong-state",
    `${nameOf(work)} ${state}, so no agent would get the message.`,
    work.kind === "task"
      ? hints[work.phase === "done" ? "done" : "other"]
      : "Name its role with --role to reach the next agent in that role.",
  );
}

/** Whether a message is the way to reach it. A question wants an answer, and a person is no agent. */
export function canBeTold(run: Run, work: Work): boolean {
  return !refusalForWork(work) && work.phase !== "blocked" && !isHeldOutside(run, work);
}

function refusalForRole(run: Run, role: Role): Decision | null {
  if (role === "planner" && !isPlanOpen(run)) {
    const message = `Run ${run.id} has its plan, so no planner would get the message.`;
    return refuse("wrong-state", message, "Name a task, or tell every worker with --role worker.");
  }
  const isOver =
    isApplied(run) &&
    !appliesEachLanding(run) &&
    run.pullRequest === null &&
    workWhere(run, (work) => !isSettled(work)).length === 0;
  if (!isOver) return null;
  const message = `Run ${run.id} is done, so no agent would get the message.`;
  return refuse("wrong-state", message, "Run `weft reopen TASK TEXT` to have a task changed.");
}

/** A judge reads a task's messages as it starts, so one that is at work makes way for another. */
function judgeReplaced(run: Run, to: Addressee): RunEvent[] {
  const judge = "work" in to ? judgeOf(run, openContestOf(workOf(run, to.work))) : null;
  if (judge?.phase !== "running") return [];
  return [{ type: "work-cancelled", work: judge.id, reason: "A message came for its task." }];
}

function send(run: Run, to: Addressee, text: string): Decision {
  const during = run.liveAttempts.filter((id) => {
    const attempt = attemptOf(run, id);
    return listens(attempt) && isAddressed(run, to, workOf(run, attempt.work), attempt.role);
  });
  const message = `m${run.messages.length + 1}`;
  return emit({ type: "message-sent", message, to, text, during }, ...judgeReplaced(run, to));
}

export const messageAcceptors: Acceptors<MessageIntent> = {
  tell: (run, { to, text }) =>
    "role" in to
      ? (refusalForRole(run, to.role) ?? send(run, to, text))
      : withWork(run, to.work, (work) => refusalForWork(work) ?? send(run, to, text)),

  "hand-over-messages"(run, { attempt }) {
    if (!run.liveAttempts.includes(attempt)) return stale(`Attempt ${attempt}`);
    return emit(
      ...messagesToHandOver(run, attemptOf(run, attempt)).map(
        ({ id }): MessageEvent => ({ type: "message-handed-over", message: id, attempt }),
      ),
    );
  },

  "deliver-message"(run, { message: id, attempt }) {
    const message = run.messages.find((each) => each.id === id);
    if (!message || !run.liveAttempts.includes(attempt)) return stale(`Attempt ${attempt}`);
    // A remote worker may be heard twice.
    if (message.deliveredTo.includes(attempt)) return emit();
    return emit({ type: "message-delivered", message: id, attempt });
  },
};

export const messageReducers: Reducers<MessageEvent> = {
  "message-sent"({ run }, { message: id, to, text, during, at }) {
    const message = { id, to, text, at, sentDuring: during, handedTo: [], deliveredTo: [] };
    run.messages = [...run.messages, message];
  },
  "message-handed-over"({ run }, { message: id, attempt }) {
    run.messages = run.messages.map((message) =>
      message.id === id ? { ...message, handedTo: [...message.handedTo, attempt] } : message,
    );
  },
  "message-delivered"({ run }, { message: id, attempt }) {
    run.messages = run.messages.map((message) =>
      message.id === id ? { ...message, deliveredTo: [...message.deliveredTo, attempt] } : message,
    );
  },
};
