import { builtInAgent } from "@/lib/agents/catalog";
import type { Usage } from "@/lib/agents/report";
import type { Attempt } from "@/lib/run/state";
import { dollars } from "@/lib/words";

export interface Cost {
  costUsd: number | null;
  /** An agent has not said what it cost, so the true figure is higher. */
  costIsPartial: boolean;
}

function compact(count: number): string {
  return count.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
}

/** Attempts that are under way count with what they have reported so far. */
export function costOf(attempts: Iterable<Attempt>): Cost {
  const cost: Cost = { costUsd: null, costIsPartial: false };
  for (const { provider, usage } of attempts) {
    if (usage.costUsd !== null) cost.costUsd = (cost.costUsd ?? 0) + usage.costUsd;
    else if (provider !== null) cost.costIsPartial = true;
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

export function tokensText({ inputTokens, outputTokens }: Usage): string {
  if (inputTokens === null && outputTokens === null) return "Tokens unknown";
  const figure = (count: number | null): string => (count === null ? "unknown" : compact(count));
  return `${figure(inputTokens)} tokens in, ${figure(outputTokens)} out`;
}

/** One figure for a crowded line, which stays empty while none is known. */
export function shortTokensText({ inputTokens, outputTokens }: Usage): string {
  const count = (inputTokens ?? 0) + (outputTokens ?? 0);
  return count > 0 ? `${compact(count)} tokens` : "";
}

/** Says why the figures of the agents at work stand still, if they do. */
export function lateUsageNote(attempts: Iterable<Attempt>): string | null {
  const notes = new Set<string>();
  for (const { provider, endedAt } of attempts) {
    const agent = endedAt === null && provider !== null ? builtInAgent(provider) : undefined;
    if (agent?.reportsAtEnd) {
      notes.add(`${agent.label} reports ${agent.reportsAtEnd} only when an attempt ends.`);
    }
  }
  return [...notes].join(" ") || null;
}
