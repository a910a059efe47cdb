import { batchIdOf } from "@/lib/batch/state";
import { titleOf } from "@/lib/plan/title";
import { caveatsOf } from "@/lib/report/gaps";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { runNeeds } from "@/lib/run/needs";
import type { Need } from "@/lib/run/obstacles";
import { isUngated } from "@/lib/run/policy";
import { isApplied, taskCounts } from "@/lib/run/queries";
import { type Observed, type Standing, standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { sandboxInForce } from "@/lib/sandbox/mode";
import { firstLine } from "@/lib/words";
import { type Cost, costOf } from "./cost";

/** A run as one line of a list shows it. */
export interface RunCard extends Standing, Cost {
  id: string;
  title: string;
  /** The batch that it belongs to. */
  batch: string | null;
  target: string;
  applied: boolean;
  /** The user asked it to stop. */
  stopped: boolean;
  dropped: boolean;
  ungated: boolean;
  tasksDone: number;
  tasksSkipped: number;
  tasksInAll: number;
  needs: Need[];
  /** For a run that is done: why its result is less than it seems, such as "1 flaky gate". */
  caveats: string[];
  startedAt: number;
  updatedAt: number;
}

export function headingOf(markdown: string): string | undefined {
  return markdown.match(/^#[ \t]+(.+)/m)?.[1];
}

/** The spec's heading, or else what the first task to build is called. */
export function runTitle(run: Run): string {
  const heading = headingOf(run.inputs.spec?.text ?? "");
  if (heading) return firstLine(heading, 80);
  if (run.origin.request) return titleOf(run.origin.request.text);
  const [first, ...others] = run.tasks.filter(({ done }) => !done);
  if (!first || run.policy.name === "open") return run.policy.name === "open" ? "Open run" : run.id;
  return firstLine(first.title, 80) + (others.length > 0 ? ` and ${others.length} more` : "");
}

const DRIVER_START_MS = 15_000;

/** A start or an answer is recorded a moment before its driver is up, which is no cause for alarm. */
function patientStanding(run: Run, observed: Observed): Standing {
  const stands = standing(run, observed);
  const wasCutOff = run.stopRequested || run.liveAttempts.length + run.liveGates.length > 0;
  const isStarting =
    stands.state === "interrupted" && !wasCutOff && observed.now - run.updatedAt < DRIVER_START_MS;
  return isStarting
    ? { ...stands, state: "running", message: "Starting.", move: null, next: null }
    : stands;
}

export function runCard(run: Run, observed: Observed): RunCard {
  const stands = patientStanding(run, observed);
  const { done, skipped, total } = taskCounts(run);
  return {
    ...stands,
    id: run.id,
    title: runTitle(run),
    batch: batchIdOf(run),
    target: run.target,
    applied: isApplied(run),
    stopped: run.stopRequested,
    dropped: run.dropped,
    // What a joint round looks at has passed the gates of its own repositories.
    ungated: isUngated(run) && !isJointRound(run),
    tasksDone: done,
    tasksSkipped: skipped,
    tasksInAll: total,
    needs: runNeeds(run, stands, observed.now),
    caveats: stands.state === "done" ? caveatsOf(run) : [],
    ...costOf(run.attempts.values()),
    startedAt: run.startedAt,
    updatedAt: run.updatedAt,
  };
}

/**
 * The cards of a repository's runs, newest first. A run from before there was a sandbox is also from
 * before needs could be dismissed, when starting another run was how a person left a failed one.
 */
export function runCards(runs: readonly { run: Run; observed: Observed }[]): RunCard[] {
  const latestStart = runs[0]?.run.startedAt ?? 0;
  return runs.map(({ run, observed }) => {
    const card = runCard(run, observed);
    const hasEnded = card.state === "failed" || card.state === "interrupted";
    const wasLeft = sandboxInForce(run.settings) === null && run.updatedAt < latestStart;
    return hasEnded && wasLeft ? { ...card, needs: [] } : card;
  });
}
