import type { ReactNode } from "react";
import { NodeTag, StateIcon } from "@/components/graph/node-look";
import { Badge } from "@/components/ui/badge";
import { Elapsed } from "@/components/ui/clock";
import { VirtualList } from "@/components/ui/virtual-list";
import { costOf, shortCostText } from "@/lib/view/cost";
import type { GraphNode } from "@/lib/view/graph";
import { isAttempt, ownJobsOfNode } from "@/lib/view/graph-nodes";
import { useRun } from "./context";

export function ListView(): ReactNode {
  const { graph } = useRun();
  return (
    <VirtualList label="Tasks and steps" items={graph.nodes} rowHeight={48}>
      {(node) => <Row node={node} />}
    </VirtualList>
  );
}

function Row({ node }: { node: GraphNode }): ReactNode {
  const { run, node: opened, openNode } = useRun();
  const jobs = ownJobsOfNode(run, node.id);
  const attempts = jobs.filter(isAttempt);
  const last = attempts.findLast(({ work }) => work === node.id) ?? attempts.at(-1);
  const worked = jobs.reduce(
    (sum, { startedAt, endedAt }) => sum + (endedAt ?? startedAt) - startedAt,
    0,
  );
  return (
    <button
      type="button"
      data-node={node.id}
      data-state={node.state}
      aria-pressed={node.id === opened}
      onClick={() => openNode(node.id)}
      className="@container flex size-full items-center gap-3 border-b px-4 text-left -outline-offset-2 hover:bg-sunken aria-pressed:bg-hover md:px-5"
    >
      <StateIcon state={node.state} />
      <span className="flex min-w-0 flex-1 @2xl:flex-row flex-col @2xl:items-center @2xl:gap-4">
        <span className="flex min-w-0 flex-1 items-center gap-2">
          <span className="truncate font-medium">{node.title}</span>
          <NodeTag node={node} />
          {node.critical && (
            <Badge tone="accent" className="@max-lg:hidden">
              Critical path
            </Badge>
          )}
        </span>
        <span className="@2xl:w-48 truncate text-muted text-xs">{node.detail}</span>
      </span>
      <span className="@max-4xl:hidden w-28 truncate text-faint text-xs">{last?.provider}</span>
      <span className="flex @lg:flex-row flex-col-reverse @lg:gap-3 whitespace-nowrap text-right text-faint text-xs tabular-nums">
        <span className="@lg:w-16">{shortCostText(costOf(attempts))}</span>
        <span className="@lg:w-14">
          {node.since === null ? (
            worked >= 500 && <Elapsed from={0} to={worked} />
          ) : (
            <Elapsed from={node.since} />
          )}
        </span>
      </span>
    </button>
  );
}
