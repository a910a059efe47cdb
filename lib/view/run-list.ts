import { titleOf } from "@/lib/plan/title";
import { isApplied, taskCounts } from "@/lib/run/queries";
import { type Observed, type Standing, standing } from "@/lib/run/standing";
import type { Policy, Run } from "@/lib/run/state";
import { firstLine } from "@/lib/words";
import { costOf } from "./cost";

export interface RunListing extends Pick<Standing, "state" | "waitingFor" | "message" | "next"> {
  id: string;
  kind: Policy["name"];
  title: string;
  branch: string;
  target: string;
  applied: boolean;
  tasksDone: number;
  tasksSkipped: number;
  tasksTotal: number;
  costUsd: number | null;
  startedAt: string;
  updatedAt: string;
}

/** The spec's heading, else the first task's title. */
export function runTitle(run: Run): string {
  if (run.policy.name === "open") return "Open run";
  const heading = run.inputs.spec?.text.match(/^#{1,2}[ \t]+(.+)$/m)?.[1];
  if (!heading && run.origin.request) return titleOf(run.origin.request.text);
  return firstLine(heading ?? run.tasks.find(({ done }) => !done)?.title ?? run.id, 80);
}

export function runListing(run: Run, observed: Observed): RunListing {
  const { state, waitingFor, message, next } = standing(run, observed);
  const { done, skipped, total } = taskCounts(run);
  return {
    id: run.id,
    kind: run.policy.name,
    title: runTitle(run),
    state,
    waitingFor,
    message,
    next,
    branch: run.branch,
    target: run.target,
    applied: isApplied(run),
    tasksDone: done,
    tasksSkipped: skipped,
    tasksTotal: total,
    costUsd: costOf(run.attempts.values()).costUsd,
    startedAt: new Date(run.startedAt).toISOString(),
    updatedAt: new Date(run.updatedAt).toISOString(),
  };
}
