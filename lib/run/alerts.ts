import { kindOf, runNeeds } from "./needs";
import { isWait, type Need, type NeedKind } from "./obstacles";
import { type Standing, standing } from "./standing";
import type { Run } from "./state";

/** Something to tell a person who is not watching. */
export interface Alert extends Omit<Standing, "move"> {
  need: NeedKind | null;
  /** The news that it tells: its own first, and then any that it makes needless. */
  keys: [string, ...string[]];
}

/** A broken agent can fail every task, and the end of the run names them all. */
const MOST_EARLY_FAILURES = 3;

/** Scripts take the state `failed` for the end of the run, so a failure before that keeps the run's. */
function alertOf({ kind, key, task, message, next, until }: Need, { state }: Standing): Alert {
  const where = isWait(kind)
    ? { state: "waiting" as const, waitingFor: kind }
    : { state, waitingFor: null };
  return { ...where, need: kind, keys: [key], work: task, message, next, until };
}

function hasEnded(run: Run, { state, waitingFor }: Standing): boolean {
  // Whoever stopped or dropped the run is there already.
  if (run.stopRequested || run.dropped) return false;
  return state === "waiting" ? waitingFor === "tasks" : state !== "running";
}

/** What the `notify` command has yet to be run for: each need, and the end of the run. */
export function dueAlerts(run: Run, now: number): Alert[] {
  const stands = standing(run, { now, driverAlive: run.driverFault === null });
  const needs = runNeeds(run, stands, now);
  const failures = needs.filter(({ kind }) => kind === "failure");
  const alerts = needs
    .filter(({ kind }) => kind !== "failure" && kind !== "interrupted")
    .map((each) => alertOf(each, stands));
  if (hasEnded(run, stands)) {
    const progress = `${run.attempts.size} ${run.gates.size} ${run.tip}`;
    alerts.push({
      ...stands,
      need: stands.waitingFor ? null : kindOf(stands),
      keys: [`${stands.waitingFor ?? stands.state} ${progress}`, ...failures.map(({ key }) => key)],
    });
  } else if (!run.stopRequested) {
    alerts.push(...failures.slice(0, MOST_EARLY_FAILURES).map((each) => alertOf(each, stands)));
  }
  return alerts.filter(({ keys: [key] }) => !run.alerted.includes(key));
}
