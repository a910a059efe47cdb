import type { Commands } from "@/lib/agents/commands";
import type { Usage } from "@/lib/agents/report";
import { batchIdOf } from "@/lib/batch/state";
import type { Role } from "@/lib/config/settings";
import { explain } from "@/lib/run/attempts/failure";
import { asShown } from "@/lib/run/candidates/progress";
import { allAttemptsOf, candidateBehind } from "@/lib/run/candidates/queries";
import { repositoryOf } from "@/lib/run/lockstep/places";
import type { Move } from "@/lib/run/moves";
import { runNeeds } from "@/lib/run/needs";
import {
  decisionsOf,
  followUpsOf,
  type TaskDecision,
  type TaskFollowUp,
} from "@/lib/run/notes/notes";
import type { Need } from "@/lib/run/obstacles";
import { isGateWaived, isUngated } from "@/lib/run/policy";
import {
  attemptRef,
  commitOf,
  currentRound,
  isApplied,
  userTaskOf,
  userTasks,
  workWhere,
} from "@/lib/run/queries";
import { reviewerOf } from "@/lib/run/review/checks";
import {
  findingsOnRecord,
  isDismissed,
  isJustified,
  standingWords,
} from "@/lib/run/review/outcome";
import { type Observed, type RunState, standing, type WaitingFor } from "@/lib/run/standing";
import type {
  Attempt,
  CaseResult,
  Finding,
  Phase,
  Policy,
  Run,
  Work,
  WorkKind,
} from "@/lib/run/state";
import { waitForResume, waitOf } from "@/lib/run/waits";
import { type SandboxInForce, sandboxInForce } from "@/lib/sandbox/mode";
import { type CandidateStatus, type ChoiceStatus, contestStatus } from "./candidates";
import { costOf, lateUsageNote } from "./cost";
import { type MessageStatus, messageStatus } from "./messages";
import { type ProofStatus, proofStatus } from "./proof";
import { type SetupTotal, setupTotal } from "./setup";
import { type WorkerStatus, workerStatuses } from "./workers";

export type TaskState = Exclude<Phase, "ready">;

export interface AttemptStatus extends Usage {
  id: string;
  role: Role;
  provider: string | null;
  model: string | null;
  /** The remote worker that took it; null on the driver's machine. */
  worker: string | null;
  /** It was asked only for a new commit message. */
  rewords: boolean;
  /** The id of the candidate that it was started for. */
  candidate: string | null;
  ref: string | null;
  error: string | null;
}

export interface TaskStatus extends Usage {
  id: string;
  title: string;
  state: TaskState;
  commit: string | null;
  summary: string | null;
  question: string | null;
  /** In words, while no agent is on it and it is not finished. */
  waitsFor: string | null;
  /** The gate passed only on a rerun. */
  flaky: boolean;
  gateSkipped: boolean;
  /** Those of its candidates and their judge too. */
  attempts: AttemptStatus[];
  candidates: CandidateStatus[];
  choice: ChoiceStatus | null;
}

export type FindingStatus = Pick<
  Finding,
  | "id"
  | "source"
  | "severity"
  | "title"
  | "state"
  | "note"
  | "evidence"
  | "detail"
  | "file"
  | "line"
> & {
  /** A person closed it, and nobody had judged it fixed. */
  dismissed: boolean;
  /** The id of the reviewer that raised it. */
  reviewer: string | null;
  /** In a project, the name of the repository that it is about. */
  repository: string | null;
  /** Of one from the proof: no reviewer gave a verdict, or one let the change stand. */
  unjudged?: true;
  justified?: true;
};

export type NeedStatus = Pick<Need, "kind" | "key" | "task" | "message" | "next" | "move">;

/** What `weft status --json` prints. Scripts rely on it, so fields are only ever added. */
export interface RunStatus extends Usage {
  id: string;
  kind: Policy["name"];
  state: RunState;
  waitingFor: WaitingFor | null;
  message: string;
  next: string | null;
  /** The same as data, for an edge with controls of its own. */
  move: Move | null;
  until: string | null;
  /** All that a person could act on now, also while agents work. */
  needs: NeedStatus[];
  pid: number | null;
  /** The batch that it is an item of. */
  batch: string | null;
  branch: string;
  target: string;
  /** The project that it is part of. Its joint round has no `repository`, and moves no target. */
  project: { name: string; repository: string | null } | null;
  /** The commit the run started from, and the newest on its branch. */
  base: string;
  tip: string;
  applied: boolean;
  /** A person gave the result up; the state is then `failed`. */
  dropped: boolean;
  ungated: boolean;
  /** Null until a job has been set up. */
  setup: SetupTotal | null;
  /** An agent has not said what it cost, so the true figure is above `costUsd`. */
  costIsPartial: boolean;
  /** Which of the agents at work report their figures only at the end. */
  usageNote: string | null;
  pullRequest: string | null;
  startedAt: string;
  updatedAt: string;
  tasks: TaskStatus[];
  /** Plans, reviews, tests, fix passes and merges. */
  steps: (TaskStatus & { kind: WorkKind })[];
  findings: FindingStatus[];
  cases: CaseResult[];
  nothingToTest: boolean;
  decisions: TaskDecision[];
  /** `weft follow-up` numbers them from 1. */
  followUps: TaskFollowUp[];
  messages: MessageStatus[];
  /** The tester could not run the product. Its step's summary says why. */
  couldNotRun: boolean;
  /** The last hundred in the tester's transcript; null for a program that reports none. */
  testerCommands: Commands["last"] | null;
  proof: ProofStatus;
  notices: string[];
  /** Its agents and gates run on remote workers. */
  queue: boolean;
  workers: WorkerStatus[];
  /** Null for a run from before there was one. */
  sandbox: SandboxInForce | null;
}

export function taskState({ phase }: Work): TaskState {
  return phase === "ready" ? "landing" : phase;
}

/** Sums what is known; a figure that no attempt reported stays null. */
export function totalUsage(attempts: Iterable<Attempt>): Usage {
  const total: Usage = { inputTokens: null, outputTokens: null, costUsd: null };
  for (const { usage } of attempts) {
    for (const key of ["inputTokens", "outputTokens", "costUsd"] as const) {
      if (usage[key] !== null) total[key] = (total[key] ?? 0) + usage[key];
    }
  }
  return total;
}

export function attemptError({ outcome, rejection }: Attempt): string | null {
  if (outcome?.kind === "failed") return explain(outcome.failure);
  if (outcome?.kind === "interrupted") return outcome.why;
  return rejection && explain(rejection);
}

function attemptStatus(run: Run, attempt: Attempt): AttemptStatus {
  const { id, role, provider, model, edits, usage } = attempt;
  const ref = edits && attemptRef(run, id);
  const worker = attempt.worker ?? null;
  const rewords = attempt.rewords ?? false;
  return {
    id,
    role,
    provider,
    model,
    worker,
    rewords,
    candidate: candidateBehind(run, attempt)?.candidate?.number.toString() ?? null,
    ref,
    error: attemptError(attempt),
    ...usage,
  };
}

function taskStatus(
  run: Run,
  work: Work,
  waitsFor: string | null,
  flaky: ReadonlySet<string>,
): TaskStatus {
  const attempts = allAttemptsOf(run, work);
  const shown = asShown(run, work);
  return {
    id: work.id,
    title: work.task.title,
    state: taskState(shown),
    commit: commitOf(run, work),
    summary: work.summary,
    question: shown.question,
    waitsFor,
    flaky: work.commit !== null && flaky.has(work.commit),
    gateSkipped: isGateWaived(run, work),
    ...totalUsage(attempts),
    attempts: attempts.map((attempt) => attemptStatus(run, attempt)),
    ...contestStatus(run, work),
  };
}

function findingStatus(run: Run, finding: Finding): FindingStatus {
  const { id, source, severity, title, state, detail, file, line } = finding;
  const outcome = { state, dismissed: isDismissed(finding), ...standingWords(finding) };
  return {
    id,
    source,
    reviewer: reviewerOf(finding),
    repository: repositoryOf(run, finding),
    severity,
    title,
    ...outcome,
    detail,
    file,
    line,
    ...(finding.unjudged && { unjudged: true }),
    ...(isJustified(finding) && { justified: true }),
  };
}

export function needStatus({ kind, key, task, message, next, move }: Need): NeedStatus {
  return { kind, key, task, message, next, move };
}

export function runStatus(run: Run, observed: Observed): RunStatus {
  const stands = standing(run, observed);
  const { state, waitingFor, message, next, move, until } = stands;
  const { project } = run.origin;
  const round = currentRound(run);
  const waitsFor = (work: Work): string | null =>
    state === "interrupted" ? waitForResume(work) : waitOf(run, work, observed.now);
  const flaky = new Set<string>();
  for (const { commit, result } of run.gates.values()) {
    if (result?.kind === "passed" && result.flaky) flaky.add(commit);
  }
  return {
    id: run.id,
    kind: run.policy.name,
    state,
    waitingFor,
    message,
    next,
    move,
    until: until === null ? null : new Date(until).toISOString(),
    needs: runNeeds(run, stands, observed.now).map(needStatus),
    pid: observed.driverAlive ? run.driverPid : null,
    batch: batchIdOf(run),
    branch: run.branch,
    target: run.target,
    project: project ? { name: project.name, repository: project.own } : null,
    base: run.base,
    tip: run.tip,
    applied: isApplied(run),
    dropped: run.dropped,
    ungated: isUngated(run),
    setup: setupTotal(run),
    ...totalUsage(run.attempts.values()),
    costIsPartial: costOf(run.attempts.values()).costIsPartial,
    usageNote: state === "running" ? lateUsageNote(run.attempts.values()) : null,
    pullRequest: run.pullRequest?.url ?? null,
    startedAt: new Date(run.startedAt).toISOString(),
    updatedAt: new Date(run.updatedAt).toISOString(),
    tasks: userTasks(run).map((work) => taskStatus(run, work, waitsFor(work), flaky)),
    steps: workWhere(run, (work) => !userTaskOf(work)).map((work) => ({
      kind: work.kind,
      ...taskStatus(run, work, waitsFor(work), flaky),
    })),
    findings: findingsOnRecord(run).map((finding) => findingStatus(run, finding)),
    cases: round?.cases ?? [],
    nothingToTest: round?.nothingToRun ?? false,
    decisions: decisionsOf(run),
    followUps: followUpsOf(run),
    messages: run.messages.map((message) => messageStatus(run, message)),
    couldNotRun: Boolean(round?.couldNotRun),
    testerCommands: round?.commands?.last ?? null,
    proof: proofStatus(run),
    notices: run.notices.map(({ text }) => text),
    queue: run.fleet !== null,
    workers: workerStatuses(run, observed.driverAlive),
    sandbox: sandboxInForce(run.settings),
  };
}
