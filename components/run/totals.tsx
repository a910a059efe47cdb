import clsx from "clsx";
import type { ReactNode } from "react";
import { STATE_LOOK } from "@/components/graph/node-look";
import { Elapsed } from "@/components/ui/clock";
import { Progress } from "@/components/ui/loading";
import { builtInAgent } from "@/lib/agents/catalog";
import type { Usage } from "@/lib/agents/report";
import { taskCounts } from "@/lib/run/queries";
import { costText } from "@/lib/view/cost";
import { progressText } from "@/lib/view/progress";
import { useRun } from "./context";
import { lookOfRun } from "./run-state";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function tokensText({ inputTokens, outputTokens }: Usage): string {
  if (inputTokens === null && outputTokens === null) return "Tokens unknown";
  const figure = (count: number | null): string =>
    count === null ? "unknown" : COMPACT.format(count);
  return `${figure(inputTokens)} tokens in, ${figure(outputTokens)} out`;
}

export function RunTotals({ className }: { className?: string }): ReactNode {
  const { run, card } = useRun();
  return (
    <div
      className={clsx(
        "flex shrink-0 items-center gap-4 pr-1 text-muted text-xs tabular-nums",
        className,
      )}
    >
      <div className="flex items-center gap-2">
        <Progress
          label="Tasks landed"
          value={card.tasksDone / (card.tasksInAll || 1)}
          tone={STATE_LOOK[lookOfRun(card).state].tone}
          className="w-20"
        />
        {progressText(taskCounts(run))}
      </div>
      <Elapsed from={run.startedAt} to={card.state === "running" ? null : run.updatedAt} />
      <span>{costText(card)}</span>
    </div>
  );
}

export function agentText({
  provider,
  model,
}: {
  provider: string | null;
  model: string | null;
}): string {
  if (provider === null) return "No agent";
  const name = builtInAgent(provider)?.label ?? provider;
  return model ? `${name} (${model})` : name;
}
