import { UNKNOWN_USAGE } from "@/lib/agents/report";
import type { Task, TaskId } from "@/lib/plan/plan";
import { candidatesOf, openContestOf, standInsOf } from "@/lib/run/candidates/queries";
import type { Draft, Reducers } from "@/lib/run/draft";
import type { WorkEvent } from "@/lib/run/events";
import { attemptOf, attemptsOf, isHeldOutside, lastAttemptOf, workOf } from "@/lib/run/queries";
import {
  type Attempt,
  AUTOMATIC,
  type Control,
  type Edits,
  type Outcome,
  PERSON,
  type Work,
  type WorkKind,
} from "@/lib/run/state";
import { isReadOnly, onlyReports } from "./roles";

export function newWork(kind: WorkKind, task: Task, control: Control): Work {
  return {
    id: task.id,
    kind,
    task,
    planned: null,
    outdated: false,
    phase: task.done ? "done" : "pending",
    control,
    attempts: [],
    current: null,
    spent: {},
    saved: null,
    setback: null,
    conflicts: [],
    question: null,
    answers: [],
    summary: null,
    proposal: null,
    rewording: null,
    rewordings: 0,
    unchanged: false,
    agent: null,
    skipGate: false,
    recheck: false,
    commit: null,
    subject: null,
    joined: false,
    findings: [],
    cancelReason: null,
    dispatch: null,
    integration: null,
  };
}

/** Adds work that Weft itself calls for. */
export function addOwnWork(
  draft: Draft,
  own: { id: TaskId; kind: WorkKind; title: string; content?: string },
  details: Partial<Work>,
): void {
  const { id, title, content = "" } = own;
  const task: Task = { id, title, content, dependencies: [], done: false };
  draft.put("work", own.id, { ...newWork(own.kind, task, AUTOMATIC), ...details });
}

export function reopen(draft: Draft, work: Work): void {
  const last = lastAttemptOf(draft.run, work);
  const wasCutShort = work.phase === "cancelled" && last?.outcome?.kind === "interrupted";
  const keptEdits = wasCutShort ? editsToKeep(work, last, last.edits) : work.saved;
  const needsOnlyMessage = !work.outdated && work.control.starts === "auto";
  draft.work(work.id, {
    phase: "pending",
    recheck: false,
    spent: {},
    saved: work.phase === "done" || onlyReports(work) ? null : keptEdits,
    question: null,
    cancelReason: null,
    rewording: needsOnlyMessage && work.rewording ? { ...work.rewording, byAgent: true } : null,
    rewordings: 0,
  });
  draft.leaveTrain(work.id);
}

/** Read-only work keeps none of its own edits, only what its subtasks land into it. */
function editsToKeep(work: Work, attempt: Attempt, edits: Edits | null): Edits | null {
  if (onlyReports(work)) return null;
  if (!isReadOnly(work, attempt.role)) return edits ?? work.saved;
  return work.saved ?? (edits && { base: edits.base, head: edits.base, files: [] });
}

function afterRewording({ rewordings }: Work, { kind }: Outcome): Partial<Work> {
  if (kind === "interrupted") return { phase: "pending" };
  const asked = { rewordings: rewordings + 1 };
  return kind === "done"
    ? { ...asked, phase: "ready", rewording: null, setback: null }
    : { ...asked, phase: "pending" };
}

/** Its message goes to the check again as it is, and an agent may be asked anew. */
export const NOT_REWORDING = { rewording: null, rewordings: 0, question: null } as const;

function afterAttempt(
  work: Work,
  attempt: Attempt,
  outcome: Outcome,
  edits: Edits | null,
): Partial<Work> {
  if (attempt.rewords) return afterRewording(work, outcome);
  const spent = { ...work.spent, [attempt.role]: (work.spent[attempt.role] ?? 0) + 1 };
  const saved = editsToKeep(work, attempt, edits);
  switch (outcome.kind) {
    case "interrupted":
      return { phase: "pending", saved };
    case "needs-help":
      return { phase: "blocked", saved, question: outcome.question };
    case "failed":
      return { phase: "pending", saved, spent, setback: outcome.failure };
    case "done":
      return {
        phase: onlyReports(work) ? "done" : "ready",
        saved,
        spent,
        setback: null,
        conflicts: [],
        // Dependants want to hear what the worker built, not how a conflict was settled.
        summary: attempt.role === "resolver" ? (work.summary ?? outcome.summary) : outcome.summary,
        unchanged: outcome.unchanged,
      };
  }
}

export const workReducers: Reducers<WorkEvent> = {
  "work-readied"(draft, { work }) {
    draft.work(work, { phase: "ready", spent: {}, setback: null, conflicts: [], recheck: false });
    if (workOf(draft.run, work).rewording) draft.work(work, NOT_REWORDING);
    draft.leaveTrain(work);
  },
  "work-outdated"(draft, { work: id }) {
    const work = workOf(draft.run, id);
    // Whoever holds an attempt from outside answers for it, and is not stopped.
    if (isHeldOutside(draft.run, work)) return;
    const isSkipped = work.phase === "cancelled";
    for (const each of [work, ...candidatesOf(draft.run, openContestOf(work))]) {
      draft.work(each.id, { outdated: true });
      if (each.phase !== "running" && !isSkipped) reopen(draft, workOf(draft.run, each.id));
    }
  },
  "control-changed"(draft, { work, control, skipGate }) {
    draft.work(work, { control, skipGate });
  },
  "work-failed"(draft, { work }) {
    draft.work(work, { phase: "failed" });
  },
  "work-blocked"(draft, { work, question }) {
    draft.work(work, { phase: "blocked", question });
    draft.leaveTrain(work);
  },
  "work-cancelled"(draft, { work, reason }) {
    const standIns = standInsOf(draft.run, workOf(draft.run, work)).map(({ id }) => id);
    for (const id of [work, ...standIns]) {
      draft.work(id, {
        phase: "cancelled",
        current: null,
        commit: null,
        cancelReason: reason,
        recheck: false,
      });
    }
    draft.leaveTrain(work);
  },
  "work-reopened"(draft, { work: id, agent }) {
    const work = workOf(draft.run, id);
    const idle = standInsOf(draft.run, work).filter(
      ({ phase }) => phase !== "running" && phase !== "ready",
    );
    for (const each of [work, ...idle]) {
      reopen(draft, each);
      if (agent) draft.work(each.id, { agent });
    }
  },
  answered(draft, { work: id, answer }) {
    const { answers, question } = workOf(draft.run, id);
    draft.work(id, {
      phase: "pending",
      question: null,
      answers: [...answers, { question: question ?? "", answer }],
    });
  },
  "attempt-started"(
    draft,
    { attempt: id, work: workId, role, provider, model, holder, start, at },
  ) {
    const work = workOf(draft.run, workId);
    draft.put("attempts", id, {
      id,
      work: workId,
      role,
      number: attemptsOf(draft.run, work).filter((earlier) => earlier.role === role).length + 1,
      by: holder === null ? "agent" : holder === PERSON ? "person" : "client",
      provider,
      model,
      holder,
      ...(work.rewording && holder === null && { rewords: true }),
      start,
      placement: null,
      session: null,
      startedAt: at,
      endedAt: null,
      outcome: null,
      rejection: null,
      edits: null,
      usage: UNKNOWN_USAGE,
    });
    draft.run.liveAttempts = [...draft.run.liveAttempts, id];
    draft.work(workId, { phase: "running", current: id, attempts: [...work.attempts, id] });
    if (work.wish) draft.work(workId, { wish: undefined });
    if (work.integration) draft.work(workId, { integration: null });
    if (work.rewording && holder !== null) draft.work(workId, { rewording: null });
    if (role === "worker") draft.work(workId, { outdated: false });
  },
  "attempt-refunded"(draft, { attempt }) {
    const { work: id, role } = attemptOf(draft.run, attempt);
    const { spent, phase } = workOf(draft.run, id);
    draft.attempt(attempt, { refunded: true });
    draft.work(id, {
      spent: { ...spent, [role]: Math.max(0, (spent[role] ?? 0) - 1) },
      phase: phase === "failed" ? "pending" : phase,
    });
  },
  "attempt-placed"(draft, { attempt, placement }) {
    draft.attempt(attempt, { placement });
    const { work, start } = attemptOf(draft.run, attempt);
    if (start.kind === "merge" && placement.conflicts.length > 0) {
      draft.work(work, { conflicts: placement.conflicts });
    }
  },
  "session-opened"(draft, { attempt, session }) {
    draft.attempt(attempt, { session });
  },
  "usage-reported"(draft, { attempt, usage }) {
    draft.attempt(attempt, { usage });
  },
  "work-checkpointed"(draft, { work, edits }) {
    draft.work(work, { saved: edits });
    const attempt = workOf(draft.run, work).attempts.at(-1);
    if (attempt) draft.attempt(attempt, { edits });
  },
  "attempt-ended"(draft, { attempt: id, outcome, edits, usage, at }) {
    const { run } = draft;
    const attempt = attemptOf(run, id);
    draft.attempt(id, { outcome, edits, usage, endedAt: at });
    run.liveAttempts = run.liveAttempts.filter((live) => live !== id);
    if (usage.costUsd !== null) run.costUsd = (run.costUsd ?? 0) + usage.costUsd;
    run.spentTokens += (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
    const work = workOf(run, attempt.work);
    if (work.current !== id) return;
    draft.work(work.id, { current: null, ...afterAttempt(work, attempt, outcome, edits) });
    if (
      work.outdated &&
      (attempt.role === "worker" || attempt.rewords || outcome.kind === "done")
    ) {
      reopen(draft, workOf(run, work.id));
    }
  },
};
