import type { Attempt } from "@/lib/run/state";
import { dollars } from "@/lib/words";

export interface Cost {
  costUsd: number | null;
  /** An agent ended without saying what it cost, so the true figure is higher. */
  costIsPartial: boolean;
}

export function costOf(attempts: Iterable<Attempt>): Cost {
  const cost: Cost = { costUsd: null, costIsPartial: false };
  for (const { provider, endedAt, usage } of attempts) {
    if (usage.costUsd !== null) cost.costUsd = (cost.costUsd ?? 0) + usage.costUsd;
    else if (provider !== null && endedAt !== null) cost.costIsPartial = true;
  }
  return cost;
}

export function costText({ costUsd, costIsPartial }: Cost): string {
  if (costUsd === null) return "Cost unknown";
  return costIsPartial ? `At least ${dollars(costUsd)}` : dollars(costUsd);
}

/** For a narrow column, which stays empty while the cost is unknown. */
export function shortCostText({ costUsd, costIsPartial }: Cost): string {
  if (costUsd === null) return "";
  return costIsPartial ? `≥ ${dollars(costUsd)}` : dollars(costUsd);
}
