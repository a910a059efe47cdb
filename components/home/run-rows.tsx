import Link from "next/link";
import type { ReactNode } from "react";
import { STATE_LOOK, StateIcon } from "@/components/graph/node-look";
import { lookOfRun, RunBadge, RunMessage, UngatedBadge } from "@/components/run/run-state";
import { urls } from "@/components/shell/urls";
import { Badge } from "@/components/ui/badge";
import { Ago } from "@/components/ui/clock";
import { Progress } from "@/components/ui/loading";
import { Card } from "@/components/ui/page";
import { shortCostText } from "@/lib/view/cost";
import type { RunCard } from "@/lib/view/run-card";

type Row = RunCard & { workspace: string; workspaceName?: string };

export function RunRows({ runs }: { runs: readonly Row[] }): ReactNode {
  return (
    <Card className="@container overflow-hidden">
      <ul className="divide-y">
        {runs.map((run) => (
          <li key={`${run.workspace}/${run.id}`}>
            <RunRow run={run} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function RunRow({ run, hasNeedsBelow }: { run: Row; hasNeedsBelow?: boolean }): ReactNode {
  // A run at rest would only repeat the first of them.
  const isAboveNeeds = hasNeedsBelow && run.state !== "running" && run.state !== "done";
  const { state } = lookOfRun(run);
  // The message tells of skipped tasks.
  const caveats = run.caveats.filter((caveat) => !caveat.includes("skipped task"));
  return (
    <Link
      href={urls.run(run.workspace, run.id, { tab: run.waitingFor === "review" ? "review" : null })}
      className="flex items-center gap-4 px-4 py-3 -outline-offset-2 hover:bg-sunken"
    >
      <StateIcon state={state} className="mt-0.5 -mr-1 self-start" />
      <div className="min-w-0 flex-1">
        <div className="flex items-center gap-2">
          <span className="truncate font-medium">{run.title}</span>
          <RunBadge card={run} />
          {!hasNeedsBelow && run.state === "running" && run.needs.length > 0 && (
            <Badge tone="warning">Needs you</Badge>
          )}
          {run.ungated && <UngatedBadge />}
        </div>
        <p className="wrap-anywhere mt-0.5 @2xl:line-clamp-1 line-clamp-2 text-muted text-xs">
          <span className="font-medium">{run.workspaceName}</span>
          {run.workspaceName && !isAboveNeeds && " · "}
          {!isAboveNeeds && <RunMessage message={run.message} kind={run.waitingFor} />}
        </p>
        {caveats.length > 0 && <p className="mt-0.5 text-warning text-xs">{caveats.join(" · ")}</p>}
      </div>
      <div className="flex @max-xl:hidden w-28 items-center gap-2 text-faint text-xs tabular-nums">
        <Progress
          label="Tasks landed"
          value={run.tasksDone / (run.tasksInAll || 1)}
          tone={STATE_LOOK[state].tone}
          className="w-14 shrink-0"
        />
        {run.tasksDone}/{run.tasksInAll}
      </div>
      <span className="@max-2xl:hidden w-16 whitespace-nowrap text-right text-faint text-xs tabular-nums">
        {shortCostText(run)}
      </span>
      <span className="@max-md:hidden w-14 text-right text-faint text-xs">
        <Ago at={run.updatedAt} />
      </span>
    </Link>
  );
}
