import { keepPreviousData } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { type InputOf, useOperation } from "@/components/api";
import { estimateLines } from "@/lib/view/estimate";

/** What a run will take with the choices as they stand. Its form reports any fault in those. */
export function RunEstimate({
  workspace,
  input: { settings, ...about },
  tasks,
}: {
  workspace: string;
  input: InputOf<"estimate-run">;
  /** It is worked out again whenever these change. */
  tasks?: unknown;
}): ReactNode {
  const { provider, reviewers, candidates, candidateProviders, concurrency = 0 } = settings ?? {};
  const chosen = { provider, reviewers, candidates, candidateProviders };
  const isWhole = Number.isInteger(concurrency) && concurrency >= 1 && concurrency <= 1000;
  const { data, isError, refetch } = useOperation(
    "estimate-run",
    { ...about, settings: { ...chosen, concurrency: isWhole ? concurrency : undefined } },
    { workspace, placeholderData: keepPreviousData },
  );
  useEffect(() => {
    if (tasks) void refetch({ cancelRefetch: false });
  }, [tasks, refetch]);
  if (!data || isError) return null;
  const [calls, outlook] = estimateLines(data);
  return (
    <section aria-label="Estimate" className="space-y-0.5 text-xs">
      <p className="font-medium">{calls}</p>
      <p className="text-muted">{outlook}</p>
    </section>
  );
}
