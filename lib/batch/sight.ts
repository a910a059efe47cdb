import { isPublishable } from "@/lib/run/delivery/pull-request";
import { isWhollyJoined } from "@/lib/run/joint/queries";
import { runNeeds } from "@/lib/run/needs";
import type { Need } from "@/lib/run/obstacles";
import { isApplied, ownLiveAttempts } from "@/lib/run/queries";
import { type Observed, type Standing, standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { type LockstepSight, lockstepSightOf } from "./project/sight";

export type ItemNeed = Pick<Need, "kind" | "task" | "message" | "question" | "next">;

/** All that a batch knows of an item's run. */
export interface Sight extends Pick<Standing, "state" | "waitingFor" | "message" | "next"> {
  /** What a person could act on now, also while agents work. */
  needs: ItemNeed[];
  /** It has a process. */
  isDriven: boolean;
  isStopped: boolean;
  isDropped: boolean;
  /** How many of the batch's places for agents it uses, or is about to. */
  places: number;
  /** It is finished, and changed something. */
  hasResult: boolean;
  /** The branch that holds the result, or will. */
  target: string;
  pullRequest: { url: string; ended: boolean } | null;
  costUsd: number | null;
  updatedAt: number;
  /** Only for a run that joins features: each that brought commits, and whether all have landed. */
  features?: { number: number; isWhole: boolean }[];
  /** Only for a run of a project. */
  lockstep?: LockstepSight;
}

/** By the item's number. An item without a run has none. */
export type Sights = ReadonlyMap<number, Sight>;

export function sightOf(run: Run, observed: Observed): Sight {
  const stands = standing(run, observed);
  const { state, waitingFor, message, next } = stands;
  // The batch itself sees to a run that was cut off.
  const needs = runNeeds(run, stands, observed.now)
    .filter(({ kind }) => kind !== "interrupted")
    .map(({ kind, task, message, question, next }) => ({ kind, task, message, question, next }));
  const isAboutToUseOne = state === "waiting" || run.attempts.size === 0;
  const mayStay =
    run.applied !== null || run.settings.apply === "none" || run.origin.project !== undefined;
  const isLeftOnBranch = mayStay && !isApplied(run);
  return {
    state,
    waitingFor,
    message,
    next,
    needs,
    isDriven: observed.driverAlive,
    isStopped: run.stopRequested,
    isDropped: run.dropped,
    places: observed.driverAlive ? Math.max(ownLiveAttempts(run), Number(isAboutToUseOne)) : 0,
    hasResult: state === "done" && isPublishable(run) && run.landings.length > 0,
    target: isLeftOnBranch ? run.branch : run.target,
    pullRequest: run.pullRequest && { url: run.pullRequest.url, ended: run.pullRequest.ended },
    costUsd: run.costUsd,
    updatedAt: run.updatedAt,
    features: run.origin.joint?.features
      .filter(({ tasks }) => tasks.length > 0)
      .map((feature) => ({ number: feature.number, isWhole: isWhollyJoined(run, feature) })),
    ...(run.origin.project && { lockstep: lockstepSightOf(run) }),
  };
}
