import type { Usage } from "@/lib/agents/report";

const FIGURES = ["inputTokens", "outputTokens", "costUsd"] as const;

const SHORTEST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;

/** A worker's reports may be heard again from the first, and the old ones must not count. */
export function hasRisen(known: Usage, reported: Usage): boolean {
  const rises = FIGURES.map((figure) => (reported[figure] ?? 0) - (known[figure] ?? 0));
  return rises.some((rise) => rise > 0) && rises.every((rise) => rise >= 0);
}

/** An agent's last word on a figure counts. Where it never gave one, what it said on the way does. */
export function finalUsage(soFar: Usage, last: Usage): Usage {
  return {
    inputTokens: last.inputTokens ?? soFar.inputTokens,
    outputTokens: last.outputTokens ?? soFar.outputTokens,
    costUsd: last.costUsd ?? soFar.costUsd,
  };
}

/** Each report is an event, so they come more slowly as an attempt grows old. */
export function pauseAfterReport(ageMs: number): number {
  return Math.min(Math.max(ageMs / 10, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
}
