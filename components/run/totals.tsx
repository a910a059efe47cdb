import clsx from "clsx";
import type { ReactNode } from "react";
import { STATE_LOOK } from "@/components/graph/node-look";
import { Elapsed } from "@/components/ui/clock";
import { Progress } from "@/components/ui/loading";
import { builtInAgent } from "@/lib/agents/catalog";
import { taskCounts } from "@/lib/run/queries";
import { costText, lateUsageNote, shortTokensText } from "@/lib/view/cost";
import { progressText } from "@/lib/view/progress";
import { totalUsage } from "@/lib/view/status";
import { useRun } from "./context";
import { lookOfRun } from "./run-state";

export function RunTotals({ className }: { className?: string }): ReactNode {
  const { run, card } = useRun();
  const tokens = shortTokensText(totalUsage(run.attempts.values()));
  const note = card.state === "running" ? lateUsageNote(run.attempts.values()) : null;
  return (
    <div
      className={clsx(
        "flex shrink-0 flex-wrap items-center gap-x-4 gap-y-1 pr-1 text-muted text-xs tabular-nums",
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
      {tokens && <span className="lg:max-xl:hidden">{tokens}</span>}
      <span title={note ?? undefined}>
        {note && card.costUsd === null ? "Cost pending" : costText(card)}
      </span>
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
