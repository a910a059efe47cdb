import type { NeedKind } from "@/lib/run/obstacles";
import type { RunState } from "@/lib/run/standing";
import { dollars } from "@/lib/words";
import { isBudgetSpent, isWanted } from "./queries";
import { rowsOf } from "./report";
import type { Batch } from "./state";
import type { BatchStatus } from "./status";

/** Something to tell a person that none of the batch's runs can. */
export interface BatchAlert {
  state: RunState;
  need: NeedKind | null;
  message: string;
  next: string | null;
}

/** One cause can fail every item, and the end of the batch counts them all. */
const MOST_EARLY_FAILURES = 3;
/** With the usual pauses between them, that is about five minutes. */
const TRIES_BEFORE_TELLING = 10;

function failures(before: Batch, after: Batch): BatchAlert[] {
  const known = before.items.filter(({ fault }) => fault).length;
  const alerts = after.items.flatMap(({ fault, title }, index): BatchAlert[] => {
    if (!fault || before.items[index]?.fault) return [];
    const message = `"${title}" failed. ${fault.message} ${fault.hint}`;
    return [{ state: "running", need: "failure", message, next: `weft resume ${after.id}` }];
  });
  // A watch has no end to count them at.
  return after.limits.watch ? alerts : alerts.slice(0, Math.max(0, MOST_EARLY_FAILURES - known));
}

function hasLongOutage({ outage }: Batch): boolean {
  return (outage?.tries ?? 0) >= TRIES_BEFORE_TELLING;
}

/** Without a watch the batch ends at its budget, and says so then. */
function watchesInVain(batch: Batch): boolean {
  const isHeld = batch.items.some((item) => isWanted(item) && !item.begun);
  return batch.limits.watch && isHeld && isBudgetSpent(batch);
}

/** The news between two readings of a batch that is being driven. */
export function alertsBetween(before: Batch, after: Batch): BatchAlert[] {
  const alerts = failures(before, after);
  if (hasLongOutage(after) && !hasLongOutage(before)) {
    const message = `${after.outage?.message} Weft keeps trying.`;
    alerts.push({ state: "waiting", need: "pull-request", message, next: null });
  }
  if (watchesInVain(after) && !watchesInVain(before)) {
    const message = `The batch has spent its ${dollars(after.limits.budgetUsd)} budget, so no more items start.`;
    const next = `weft resume ${after.id} --budget USD`;
    alerts.push({ state: "waiting", need: "budget", message, next });
  }
  return alerts;
}

/**
 * What to say as a driver leaves. `before` is how the batch rested, if it did: a driver that found
 * nothing to do, as when cron repeats the command, has no news.
 */
export function alertAtRest(before: BatchStatus | null, after: BatchStatus): BatchAlert | null {
  const progress = (status: BatchStatus): string =>
    JSON.stringify(rowsOf(status).map(({ state, pullRequest }) => [state, pullRequest]));
  // Whoever stopped the batch, or has just steered one of its runs, is there already.
  if (after.stopped || after.state === "running") return null;
  if (before && progress(before) === progress(after)) return null;
  const { state, title, message, next } = after;
  return {
    state,
    need: state === "failed" ? "failure" : null,
    message: `${title}: ${message}`,
    next,
  };
}
