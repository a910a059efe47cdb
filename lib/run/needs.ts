import { onPullRequest } from "./delivery/needs";
import { shortageOf } from "./fleet/fleet";
import { type Finder, type Need, type NeedKind, need, obstaclesOf } from "./obstacles";
import type { Standing } from "./standing";
import type { Run } from "./state";

function onWorkers(run: Run): Need[] {
  const shortage = shortageOf(run);
  if (!shortage) return [];
  const { job, message, move } = shortage;
  return [need(run, "worker", { key: job, message, move })];
}

/** What a person could act on, though it is not why a run rests. */
const ASIDES: Finder[] = [onWorkers, onPullRequest];

/** These promise that the run goes on by itself, which it does not without a driver. */
const WHILE_DRIVEN: NeedKind[] = ["usage-limit", "limit", "worker"];

/** The kind of need that a standing speaks of; null for a run that moves or is done. */
export function kindOf({ state, waitingFor }: Standing): NeedKind | null {
  if (state === "failed") return "failure";
  return state === "interrupted" ? state : waitingFor;
}

/** All that a person could act on now, dismissed or not, the most pressing first. */
export function allNeeds(run: Run, stands: Standing, now: number): Need[] {
  if (run.dropped) return [];
  const { state, message, move } = stands;
  const ofWholeRun = (kind: NeedKind): Need =>
    need(run, kind, { key: `${run.driverPid} ${run.attempts.size}`, message, move });
  const obstacles = obstaclesOf(run, now);
  if (state === "failed" && obstacles.length === 0) return [ofWholeRun("failure")];
  const found = [...obstacles, ...ASIDES.flatMap((find) => find(run, now))].filter(
    ({ isQuiet }) => !isQuiet,
  );
  if (state !== "interrupted" && !run.stopRequested) return found;
  const lasting = found.filter(({ kind }) => !WHILE_DRIVEN.includes(kind));
  // Whoever stopped the run knows that they did.
  return run.stopRequested ? lasting : [ofWholeRun("interrupted"), ...lasting];
}

/**
 * The one list of what needs a person. An item is on it from the moment it is true, whatever else
 * is running, until it is dealt with or dismissed.
 */
export function runNeeds(run: Run, stands: Standing, now: number): Need[] {
  return allNeeds(run, stands, now).filter(({ key }) => !run.dismissedNeeds.includes(key));
}
