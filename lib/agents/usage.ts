import type { Usage } from "@/lib/agents/report";
import { total } from "@/lib/agents/streams/json";

function combine(
  a: Usage,
  b: Usage,
  each: (a: number | null, b: number | null) => number | null,
): Usage {
  return {
    inputTokens: each(a.inputTokens, b.inputTokens),
    outputTokens: each(a.outputTokens, b.outputTokens),
    costUsd: each(a.costUsd, b.costUsd),
  };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return combine(a, b, (...both) => total(both));
}

/** What a running total has added. One below the earlier total was counted afresh. */
export function usageSince(running: Usage, earlier: Usage): Usage {
  return combine(running, earlier, (now, before) =>
    now === null || before === null || now < before ? now : now - before,
  );
}
