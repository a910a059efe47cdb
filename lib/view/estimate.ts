import { criticalPath } from "@/lib/plan/graph";
import type { Task } from "@/lib/plan/plan";
import { attemptsOf, isSettled, userTasks, workWhere } from "@/lib/run/queries";
import { plannedChecks } from "@/lib/run/review/checks";
import type { Attempt, Gate, Run } from "@/lib/run/state";
import { counted, dollars } from "@/lib/words";
import { costOf } from "./cost";

export interface Range {
  low: number;
  high: number;
}

/** A run that has yet to begin. If it `hasPlanner`, its tasks are only the fewest there can be. */
export interface Intended extends Pick<Run, "tasks" | "settings"> {
  hasPlanner?: boolean;
}

export function intendedFromText(settings: Run["settings"], hasPlanner: boolean): Intended {
  const task = { id: "1", title: "", content: "", dependencies: [], done: false };
  return { tasks: [task], settings, hasPlanner };
}

/** What a run is likely to take. Scripts rely on it, so fields are only ever added. */
export interface Estimate {
  /** If nothing has to be repaired or fixed. */
  agentCalls: number;
  /** 1 if a planner has yet to write the tasks. They then count as one, and there are no ranges. */
  plannerCalls: number;
  /** The part of the calls that builds a task again, as another candidate. */
  candidateCalls: number;
  /** The part that chooses among candidates. A task needs none unless two of its own pass. */
  judgeCalls: number;
  /** The part of the calls that checks the whole. */
  reviewCalls: number;
  /** The part of those that is left out unless certain files change. */
  conditionalCalls: number;
  /** How many earlier runs the ranges come from. With none, both are null. */
  earlierRuns: number;
  seconds: Range | null;
  /** Also null if the agent has reported no cost. */
  costUsd: Range | null;
  /** The run has a review and none of the earlier ones had, so the ranges leave it out. */
  withoutReview: boolean;
}

/** One task with its repairs and gates, or one run's whole review with its fixes. */
interface Sample {
  seconds: number;
  costUsd: number | null;
}

const USUAL = { low: 0.2, high: 0.8 };

/** Jobs that ran side by side count once, and a wait for a person not at all. */
function busySeconds(jobs: (Attempt | Gate)[]): number {
  let busy = 0;
  let until = 0;
  for (const { startedAt, endedAt } of jobs.toSorted((a, b) => a.startedAt - b.startedAt)) {
    busy += Math.max(0, (endedAt ?? 0) - Math.max(startedAt, until));
    until = Math.max(until, endedAt ?? 0);
  }
  return busy / 1000;
}

function sampleOf(attempts: Attempt[], gates: Gate[]): Sample {
  const { costUsd, costIsPartial } = costOf(attempts);
  return { seconds: busySeconds([...attempts, ...gates]), costUsd: costIsPartial ? null : costUsd };
}

function taskSamples(run: Run, providers: ReadonlySet<string | null>): Sample[] {
  const gates = new Map<string | null, Gate[]>();
  for (const gate of run.gates.values()) {
    if (!gates.get(gate.work)?.push(gate)) gates.set(gate.work, [gate]);
  }
  return userTasks(run).flatMap((work) => {
    const attempts = attemptsOf(run, work);
    const first = attempts[0]?.provider;
    const isAlike = first && providers.has(first) && attempts.every(({ by }) => by === "agent");
    return work.phase === "done" && isAlike ? sampleOf(attempts, gates.get(work.id) ?? []) : [];
  });
}

function reviewSamples(run: Run): Sample[] {
  const steps = workWhere(run, ({ kind }) => ["review", "test", "fix"].includes(kind));
  const wasReviewed = steps.some(({ kind, phase }) => kind !== "fix" && phase === "done");
  if (!wasReviewed || !steps.every(isSettled)) return [];
  const gates = [...run.gates.values()].filter(
    ({ purpose, work }) =>
      (work === null && purpose !== "base") || steps.some(({ id }) => id === work),
  );
  const attempts = steps.flatMap((step) => attemptsOf(run, step));
  return [sampleOf(attempts, gates)];
}

/** What most of the figures lie within. A sum of many comes near their mean, so that is inside. */
function usualRange(figures: (number | null)[]): Range | null {
  const known = figures.filter((figure) => figure !== null).sort((a, b) => a - b);
  if (known.length === 0) return null;
  const mean = known.reduce((sum, figure) => sum + figure) / known.length;
  const at = (share: number): number => known[Math.round(share * (known.length - 1))] ?? mean;
  return { low: Math.min(at(USUAL.low), mean), high: Math.max(at(USUAL.high), mean) };
}

function total(each: Range | null, times: Range, once: Range | null, unit: number): Range | null {
  if (!each || !once) return null;
  const sum = (end: keyof Range): number =>
    Math.round((each[end] * times[end] + once[end]) * unit) / unit;
  return { low: sum("low"), high: sum("high") };
}

/** How many times each of these tasks is built. */
function candidateCounts({ tasks, settings }: Intended, built: readonly Task[]): number[] {
  const parents = new Set(tasks.flatMap(({ parent, done }) => (done ? [] : (parent ?? []))));
  return built.map(({ id, readOnly, candidates }) =>
    readOnly || parents.has(id) ? 1 : (candidates ?? settings.candidates),
  );
}

/** Goes by what the same agent did in `earlier` runs. */
export function estimateOf(run: Intended, earlier: readonly Run[]): Estimate {
  const { settings } = run;
  const built = run.tasks.filter(({ done, command }) => !done && command === undefined);
  const checks = run.tasks.every(({ done }) => done) ? [] : plannedChecks(settings);
  const reviewCalls = checks.length;
  const plannerCalls = run.hasPlanner ? 1 : 0;
  const worker = settings.roles.worker?.provider ?? settings.provider;
  const counts = candidateCounts(run, built);
  const builds = counts.reduce((sum, count) => sum + count, 0);
  const judgeCalls = counts.filter((count) => count > 1).length;
  const providers = new Set([
    ...built.map(({ provider }) => provider ?? worker),
    ...(judgeCalls > 0 ? settings.candidateProviders : []),
  ]);
  const history = earlier
    .map((each) => ({ tasks: taskSamples(each, providers), review: reviewSamples(each) }))
    .filter(({ tasks }) => tasks.length > 0);
  const tasks = run.hasPlanner ? [] : history.flatMap((each) => each.tasks);
  const reviews = reviewCalls > 0 ? history.flatMap((each) => each.review) : [];

  const ofTask = (figure: keyof Sample): Range | null =>
    usualRange(tasks.map((sample) => sample[figure]));
  const ofReview = (figure: keyof Sample): Range | null =>
    usualRange(reviews.length > 0 ? reviews.map((sample) => sample[figure]) : [0]);
  const isBuilt = new Set(built.map(({ id }) => id));
  const chain = criticalPath(run.tasks).filter((id) => isBuilt.has(id)).length;
  const inARow = Math.max(chain, Math.ceil(builds / settings.concurrency));
  // A judge only reads, so it takes at most what a build does.
  const withJudges = (times: number): Range => ({
    low: times,
    high: times + (builds > 0 ? (times * judgeCalls) / builds : 0),
  });
  return {
    agentCalls: plannerCalls + builds + judgeCalls + reviewCalls,
    plannerCalls,
    candidateCalls: builds - built.length,
    judgeCalls,
    reviewCalls,
    conditionalCalls: checks.filter(({ own }) => own?.files?.length).length,
    earlierRuns: history.length,
    seconds: total(ofTask("seconds"), withJudges(inARow), ofReview("seconds"), 1),
    costUsd: total(ofTask("costUsd"), withJudges(builds), ofReview("costUsd"), 100),
    withoutReview: history.length > 0 && reviewCalls > 0 && reviews.length === 0,
  };
}

function roughTime(seconds: number): string {
  if (seconds < 60) return `${Math.max(1, seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 120 ? `${minutes} min` : `${Number((minutes / 60).toFixed(1))} h`;
}

function rangeText({ low, high }: Range, text: (figure: number) => string): string {
  return text(low) === text(high) ? `about ${text(low)}` : `${text(low)} to ${text(high)}`;
}

function callsText(estimate: Estimate): string {
  const { agentCalls, plannerCalls, candidateCalls, judgeCalls, reviewCalls, conditionalCalls } =
    estimate;
  const certain = reviewCalls - conditionalCalls;
  const parts = [
    ...(plannerCalls > 0
      ? ["1 to plan", `${1 + candidateCalls} for each task`]
      : [`${agentCalls - candidateCalls - judgeCalls - reviewCalls} for tasks`]),
    ...(candidateCalls > 0 && plannerCalls === 0 ? [`${candidateCalls} more for candidates`] : []),
    ...(judgeCalls > 0
      ? [`up to ${judgeCalls} to judge ${plannerCalls > 0 ? "each" : "them"}`]
      : []),
    ...(reviewCalls > 0
      ? [`${conditionalCalls > 0 ? `${certain} to ` : ""}${reviewCalls} for the review`]
      : []),
  ];
  const sum =
    plannerCalls > 0
      ? `At least ${counted(agentCalls - conditionalCalls - judgeCalls, "agent call")}`
      : `${conditionalCalls + judgeCalls > 0 ? "Up to " : ""}${counted(agentCalls, "agent call")}`;
  return `${sum}${parts.length > 1 ? ` (${parts.join(", ")})` : ""}, plus any repairs and fixes.`;
}

function outlookText({ earlierRuns, seconds, costUsd, withoutReview }: Estimate): string {
  if (earlierRuns === 0) {
    return "No history yet with this agent in this repository, so time and cost are unknown.";
  }
  if (!seconds) return "Time and cost are estimated once there is a plan.";
  const figures = [rangeText(seconds, roughTime), costUsd && rangeText(costUsd, dollars)];
  return [
    `Going by ${counted(earlierRuns, "earlier run")} here: ${figures.filter(Boolean).join(" and ")}`,
    withoutReview ? ", without the review." : ".",
    costUsd ? "" : " The agent reported no cost.",
  ].join("");
}

/** The calls, and then the time and the cost. */
export function estimateLines(estimate: Estimate): string[] {
  if (estimate.agentCalls === 0) return ["No agent calls, unless something fails."];
  return [callsText(estimate), outlookText(estimate)];
}
