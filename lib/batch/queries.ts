import type { Sight, Sights } from "./sight";
import type { Batch, Item } from "./state";
import { wayOf } from "./ways";

/** Null while no agent has reported a cost. */
export function costOfItem(item: Item, sight: Sight | undefined): number | null {
  return sight?.costUsd ?? item.costUsd;
}

export function costOfBatch(batch: Batch, sights: Sights = new Map()): number | null {
  const known = batch.items.flatMap((item) => costOfItem(item, sights.get(item.number)) ?? []);
  return known.length === 0 ? null : known.reduce((sum, cost) => sum + cost);
}

export function isBudgetSpent(batch: Batch, sights?: Sights): boolean {
  const { budgetUsd } = batch.limits;
  return budgetUsd !== null && (costOfBatch(batch, sights) ?? 0) >= budgetUsd;
}

export function isWanted(item: Item): boolean {
  return item.fault === null && item.withdrawn === null;
}

/** The batch gave up on the item, and then a person saw to its run themselves. */
export function isMended(item: Item, sight: Sight | undefined): boolean {
  if (item.fault === null || item.withdrawn !== null || !sight) return false;
  return sight.isDriven || (sight.state === "done" && sight.pullRequest !== null);
}

export function isUnstarted(item: Item, sight: Sight | undefined): boolean {
  return !item.begun && !sight;
}

export function hasPullRequestEnded(item: Item, sight: Sight | undefined): boolean {
  const isKnown = item.pullRequest === "merged" || item.pullRequest === "closed";
  return isKnown || (sight?.pullRequest?.ended ?? false);
}

/** One that was asked for counts, since the forge may have opened it. */
export function hasOpenPullRequest(item: Item, sight: Sight | undefined): boolean {
  if (!sight || hasPullRequestEnded(item, sight)) return false;
  return sight.pullRequest !== null || item.pullRequest === "asked";
}

/**
 * What becomes of its issue changes nothing any more. Without a watch that holds once it has its
 * pull request, whose merge closes the issue.
 */
export function isPastItsIssue({ limits }: Batch, item: Item, sight: Sight | undefined): boolean {
  if (!item.finished) return false;
  if (!sight?.pullRequest) return item.withdrawn === null;
  return !limits.watch || !hasOpenPullRequest(item, sight);
}

export function openPullRequests(batch: Batch, sights: Sights): number {
  return batch.items.filter((item) => hasOpenPullRequest(item, sights.get(item.number))).length;
}

export function getsPullRequest(batch: Batch, item: Item, sights: Sights): boolean {
  return batch.delivery.pullRequests && wayOf(batch).proposes(batch, item, sights);
}

export function lacksPullRequest(batch: Batch, item: Item, sights: Sights): boolean {
  const sight = sights.get(item.number);
  if (!getsPullRequest(batch, item, sights) || !sight?.hasResult || sight.pullRequest) return false;
  return item.fault === null && (item.withdrawn === null || item.pullRequest === "asked");
}

export function hasRoomForPullRequest(batch: Batch, item: Item, sights: Sights): boolean {
  const { maxOpen } = batch.limits;
  return item.pullRequest === "asked" || openPullRequests(batch, sights) < (maxOpen ?? Infinity);
}
