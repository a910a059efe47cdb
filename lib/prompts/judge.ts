import { messagesToBuilders } from "@/lib/run/attempts/messages";
import type { Attempt, Run } from "@/lib/run/state";
import { fenced } from "./fenced";

/** A candidate as its judge sees it. Its provider is left out, since a judge may favour its own. */
export interface Finalist {
  id: string;
  summary: string;
  /** The path of its diff. */
  diff: string;
  /** That diff, or null when it is too big for a prompt. */
  inline: string | null;
}

export function judgesView(
  run: Run,
  attempt: Attempt,
  finalists: Finalist[],
): Record<string, unknown> {
  return {
    finalists: finalists.map(({ summary, inline, ...finalist }) => ({
      ...finalist,
      summary: fenced(summary),
      inline: inline && fenced(inline, "diff"),
    })),
    ids: finalists.map(({ id }) => `"${id}"`).join(", "),
    told: messagesToBuilders(run, attempt).map(({ text }) => fenced(text)),
  };
}
