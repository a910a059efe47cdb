import type { Usage } from "@/lib/agents/report";
import { allAttemptsOf } from "@/lib/run/candidates/queries";
import { hasBegun, userTasks } from "@/lib/run/queries";
import type { Attempt, Run } from "@/lib/run/state";
import { type Cost, costOf, costText } from "@/lib/view/cost";
import type { Job } from "@/lib/view/graph-nodes";
import { setupTotal } from "@/lib/view/setup";
import { totalUsage } from "@/lib/view/status";
import { counted, duration } from "@/lib/words";
import { type Line, line, type Source, sourceOf, titleOf } from "./line";

const TIMELINE: Source = { of: "run", id: "timeline" };
const MOST_DEAREST = 3;

export interface Spent extends Usage, Cost {
  /** From the start to the last job or apply, so that looking at the run later adds nothing. */
  seconds: number;
  /** The part of that in which no agent and no gate was at work. */
  idleSeconds: number;
}

/** `until` ends the jobs that are still under way. */
function millisecondsOf(jobs: readonly Job[], until: number): number {
  return jobs.reduce((sum, { startedAt, endedAt }) => sum + (endedAt ?? until) - startedAt, 0);
}

export function spentOf(run: Run, until: number): Spent {
  const jobs: Pick<Job, "startedAt" | "endedAt">[] = [
    ...run.attempts.values(),
    ...run.gates.values(),
    // The wait for an approval ends here.
    ...(run.applied ? [{ startedAt: run.applied.at, endedAt: run.applied.at }] : []),
  ];
  let reached = run.startedAt;
  let idle = 0;
  for (const { startedAt, endedAt } of jobs.sort((a, b) => a.startedAt - b.startedAt)) {
    idle += Math.max(0, startedAt - reached);
    reached = Math.max(reached, endedAt ?? until);
  }
  return {
    ...totalUsage(run.attempts.values()),
    ...costOf(run.attempts.values()),
    seconds: Math.round((reached - run.startedAt) / 1000),
    idleSeconds: Math.round(idle / 1000),
  };
}

function factsOf(attempts: readonly Attempt[], until: number): string[] {
  const cost = costOf(attempts);
  const time = duration(millisecondsOf(attempts, until));
  return cost.costUsd === null ? [time] : [time, costText(cost)];
}

function totalLine(spent: Spent): Line {
  const { seconds, idleSeconds, inputTokens, outputTokens } = spent;
  const idle = idleSeconds >= 10 ? `, of which ${duration(idleSeconds * 1000)} was waiting` : "";
  const tokens = (inputTokens ?? 0) + (outputTokens ?? 0);
  return line("plain", "In all", duration(seconds * 1000) + idle, TIMELINE, {
    facts: [...(tokens > 0 ? [`${tokens.toLocaleString("en")} tokens`] : []), costText(spent)],
  });
}

function roleLines(run: Run, until: number): Line[] {
  const attempts = [...run.attempts.values()];
  return [...new Set(attempts.map(({ role }) => role))].map((role) => {
    const own = attempts.filter((attempt) => attempt.role === role);
    const who = new Set(own.map(({ provider, holder }) => provider ?? holder ?? "a command"));
    const label = `${role.charAt(0).toUpperCase()}${role.slice(1)}s`;
    const title = `${counted(own.length, "attempt")}, by ${[...who].join(", ")}`;
    return line("plain", label, title, TIMELINE, { facts: factsOf(own, until) });
  });
}

function gateLines(run: Run, until: number): Line[] {
  const gates = [...run.gates.values()].filter(({ purpose }) => purpose !== "base");
  const facts = [duration(millisecondsOf(gates, until))];
  return gates.length > 0
    ? [line("plain", "Gates", counted(gates.length, "run"), TIMELINE, { facts })]
    : [];
}

function setupLines(run: Run): Line[] {
  const setup = setupTotal(run);
  if (!setup) return [];
  const title = `${counted(setup.installs, "install")}, within the times above`;
  return [line("plain", "Setup", title, TIMELINE, { facts: [duration(setup.seconds * 1000)] })];
}

/** By cost, or by time where no agent reports one. */
function dearestTasks(run: Run, until: number): Line[] {
  const tasks = userTasks(run)
    .filter(hasBegun)
    .map((work) => {
      const attempts = allAttemptsOf(run, work);
      const [cost, time] = [costOf(attempts).costUsd, millisecondsOf(attempts, until)];
      return { work, attempts, cost, time };
    });
  if (tasks.length <= MOST_DEAREST) return [];
  return tasks
    .sort((a, b) => (b.cost ?? 0) - (a.cost ?? 0) || b.time - a.time)
    .slice(0, MOST_DEAREST)
    .map(({ work, attempts, cost }) =>
      line("plain", cost ? "Costliest" : "Longest", titleOf(work), sourceOf(work), {
        facts: factsOf(attempts, until),
      }),
    );
}

export function spentLines(run: Run, until: number): Line[] {
  return [
    totalLine(spentOf(run, until)),
    ...roleLines(run, until),
    ...gateLines(run, until),
    ...setupLines(run),
    ...dearestTasks(run, until),
  ];
}
