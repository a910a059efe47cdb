import type { Role } from "@/lib/config/settings";
import { RESERVED_ID_PREFIX, type TaskId } from "@/lib/plan/plan";
import { isTrial } from "@/lib/proof/types";
import { TRIAL_TITLES } from "@/lib/proof/wording";
import { allAttemptsOf, candidateBehind, withStandIns } from "@/lib/run/candidates/queries";
import type { Candidate } from "@/lib/run/candidates/types";
import { attemptsOf, isStandIn, workWhere } from "@/lib/run/queries";
import { type Check, CODE_REVIEWER } from "@/lib/run/review/checks";
import type { Attempt, Finding, Gate, Run, Work, WorkKind } from "@/lib/run/state";
import type { NodeKind } from "./graph";

/** What has a log of its own. */
export type Job = Attempt | Gate;

export function isAttempt(job: Job): job is Attempt {
  return "role" in job;
}

export function stepId(kind: NodeKind): string {
  return `${RESERVED_ID_PREFIX}${kind}`;
}

const RESOLVER_PREFIX = `${stepId("resolver")}:`;

export function resolverId(task: TaskId): string {
  return `${RESOLVER_PREFIX}${task}`;
}

export function isResolverNeeded(run: Run, work: Work): boolean {
  return work.conflicts.length > 0 || attemptsOf(run, work).some(({ role }) => role === "resolver");
}

const STEP_OF_WORK: Record<
  Exclude<WorkKind, "task" | "review" | "candidate" | "judge">,
  NodeKind
> = {
  plan: "planner",
  test: "tester",
  fix: "fixer",
  merge: "merge",
};

/** The built-in reviewer has no id of its own. */
function reviewerId(reviewer: string | undefined): string {
  return reviewer === undefined ? stepId("reviewer") : `${stepId("reviewer")}:${reviewer}`;
}

export function nodeOfCheck({ reviewer }: Check): string {
  if (reviewer === null) return stepId("tester");
  return reviewerId(reviewer === CODE_REVIEWER ? undefined : reviewer);
}

/** The node of the agent that raised it; null if no agent did. */
export function nodeOfFinding({ source, reviewer }: Finding): string | null {
  if (source === "reviewer") return reviewerId(reviewer);
  return source === "tester" || source === "proof" ? stepId(source) : null;
}

export function nodeOfWork(work: Work): string {
  const { kind } = work;
  if (kind === "review") return reviewerId(work.reviewer);
  const isOfTask = kind === "task" || kind === "candidate" || kind === "judge";
  return isOfTask ? work.task.id : stepId(STEP_OF_WORK[kind]);
}

/** The step that shows a job which belongs to no work. */
export function stepOfJob(job: Job): string {
  return stepId(!isAttempt(job) && isTrial(job.purpose) ? "proof" : "validate");
}

/** The work behind a node, oldest first: a step has one for each round. */
export function worksOfNode(run: Run, node: string): Work[] {
  const id = node.startsWith(RESOLVER_PREFIX) ? node.slice(RESOLVER_PREFIX.length) : node;
  return workWhere(run, (work) => nodeOfWork(work) === id && !isStandIn(work));
}

/** A node's attempts and gates, oldest first. A resolver's are its task's from the conflict on. */
export function jobsOfNode(run: Run, node: string): Job[] {
  const works = worksOfNode(run, node);
  const owners = new Set(works.flatMap((work) => withStandIns(run, work)).map(({ id }) => id));
  const isOwn = (gate: Gate): boolean =>
    gate.work === null ? stepOfJob(gate) === node : owners.has(gate.work);
  const jobs: Job[] = [
    ...works.flatMap((work) => allAttemptsOf(run, work)),
    ...[...run.gates.values()].filter(isOwn),
  ].sort((a, b) => a.startedAt - b.startedAt);
  if (!node.startsWith(RESOLVER_PREFIX)) return jobs;
  const first = jobs.findIndex((job) => isAttempt(job) && job.role === "resolver");
  return first === -1 ? [] : jobs.slice(first);
}

/** As `jobsOfNode`, but a task leaves out what its resolver's node has, so that rows add up. */
export function ownJobsOfNode(run: Run, node: string): Job[] {
  const resolvers = run.work.has(node) ? jobsOfNode(run, resolverId(node)) : [];
  return jobsOfNode(run, node).filter((job) => !resolvers.includes(job));
}

export const GATE_NAMES = {
  base: "Gate on the base",
  car: "Gate",
  candidate: "Gate of a candidate",
  final: "Gate on the whole",
  branch: "Gate on added commits",
  ...TRIAL_TITLES,
};

/** The candidate that a job was started for. */
export function candidateOfJob(run: Run, job: Job): Candidate | undefined {
  return (isAttempt(job) ? candidateBehind(run, job) : run.work.get(job.work ?? ""))?.candidate;
}

export function jobName(run: Run, job: Job): string {
  const candidate = candidateOfJob(run, job);
  if (!isAttempt(job)) {
    if (candidate) return `Gate of candidate ${candidate.number}`;
    const isOfMessage =
      job.result?.kind === "failed" ? job.result.ofMessage : job.commands.length === 0;
    return job.commitCheck && isOfMessage ? "Commit check" : GATE_NAMES[job.purpose];
  }
  if (job.rewords) return "New commit message";
  const work = run.work.get(job.work);
  if (job.role === "worker" && !candidate) return `Attempt ${job.number}`;
  const names: Partial<Record<Role, string>> = {
    worker: `Candidate ${candidate?.number}`,
    resolver: "Resolver",
    judge: "Judge",
  };
  const name = names[job.role] ?? work?.task.title ?? job.role;
  return job.number > 1 ? `${name}, attempt ${job.number}` : name;
}

export interface JobVerdict {
  state: "running" | "waiting" | "stopped" | "failed" | "done";
  words: string;
}

/** `driven` is whether the run has a driver; without one, Weft's own jobs cannot be running. */
export function jobVerdict(job: Job, driven: boolean): JobVerdict {
  const end = isAttempt(job) ? job.outcome : job.result;
  switch (end?.kind) {
    case undefined:
      return driven || (isAttempt(job) && job.holder)
        ? { state: "running", words: "Running" }
        : { state: "stopped", words: "Interrupted" };
    case "done":
      return { state: "done", words: "Finished" };
    case "passed":
      return { state: "done", words: end.flaky ? "Passed on a rerun" : "Passed" };
    case "failed": {
      const isMeantTo = !isAttempt(job) && job.purpose === "new-tests";
      return { state: isMeantTo ? "done" : "failed", words: "Failed" };
    }
    case "needs-help":
      return { state: "waiting", words: "Asked a question" };
    case "interrupted":
      return { state: "stopped", words: "Interrupted" };
    case "dropped":
      return { state: "stopped", words: "No longer needed" };
  }
}
