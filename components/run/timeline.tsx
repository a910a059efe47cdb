import clsx from "clsx";
import { ChartGantt } from "lucide-react";
import { type CSSProperties, type ReactNode, useMemo } from "react";
import { NodeTag, StateIcon } from "@/components/graph/node-look";
import { useNow } from "@/components/ui/clock";
import { EmptyState } from "@/components/ui/empty-state";
import { VirtualList } from "@/components/ui/virtual-list";
import type { GraphNode } from "@/lib/view/graph";
import { type Interval, type Span, type Timeline, ticksOf, timeline } from "@/lib/view/timeline";
import { duration } from "@/lib/words";
import { useRun } from "./context";

const SPAN_LOOK: Record<Span["kind"], { name: string; look: string }> = {
  setup: { name: "Setup", look: "h-3.5 bg-faint/50" },
  agent: { name: "Agent", look: "h-3.5 bg-accent" },
  gate: { name: "Gate", look: "h-3.5 bg-success" },
  failed: { name: "Failed", look: "h-3.5 bg-danger" },
  wait: { name: "Waiting", look: "h-0.5 bg-faint/60" },
};

const IDLE_LOOK = "bg-warning-soft";
const COLUMNS = "grid grid-cols-[minmax(9rem,min(30%,17rem))_1fr] gap-3 pr-6 pl-4 md:pl-5";

function place({ from, to }: Interval, whole: Interval): CSSProperties {
  const percent = (length: number): string => `${(100 * length) / (whole.to - whole.from || 1)}%`;
  return { left: percent(from - whole.from), width: percent(to - from) };
}

/** Shares the row's height among the lanes. */
function inLane({ lane }: Span, lanes: number): CSSProperties {
  if (lane === undefined) return {};
  const share = 80 / lanes;
  return { top: `${10 + share * (lane - 1)}%`, height: `calc(${share}% - 1px)` };
}

export function TimelineView(): ReactNode {
  const { run, events, driverAlive, graph, card } = useRun();
  const now = useNow(card.state === "running" || card.state === "waiting" ? 1000 : null);
  const chart = useMemo(
    () => timeline(run, events, { now, driverAlive }),
    [run, events, now, driverAlive],
  );
  const nodes = graph.nodes.filter(({ id }) => chart.rows.has(id));
  if (nodes.length === 0) {
    return (
      <EmptyState
        icon={ChartGantt}
        title="Nothing has run yet"
        description="Each attempt and gate appears here as it starts."
        className="flex-1"
      />
    );
  }
  return (
    <>
      <div
        aria-hidden
        className={clsx(COLUMNS, "@container h-8 shrink-0 border-b text-2xs text-faint")}
      >
        <div className="relative col-start-2">
          {ticksOf(chart).map((at) => (
            <span
              key={at}
              className="absolute top-2 -translate-x-1/2 whitespace-nowrap tabular-nums @max-lg:even:hidden"
              style={{ left: place({ from: at, to: at }, chart).left }}
            >
              {duration(at - chart.from)}
            </span>
          ))}
        </div>
      </div>
      <VirtualList label="Who ran when" items={nodes} rowHeight={36}>
        {(node) => <Row node={node} chart={chart} />}
      </VirtualList>
      <Legend chart={chart} />
    </>
  );
}

function Row({ node, chart }: { node: GraphNode; chart: Timeline }): ReactNode {
  const { node: opened, openNode } = useRun();
  const spans = chart.rows.get(node.id) ?? [];
  const lanes = Math.max(2, ...spans.map(({ lane }) => lane ?? 0));
  return (
    <div className={clsx(COLUMNS, "h-full hover:bg-sunken", node.id === opened && "bg-hover")}>
      <button
        type="button"
        onClick={() => openNode(node.id)}
        className="flex min-w-0 items-center gap-2 text-left -outline-offset-2"
      >
        <StateIcon state={node.state} className="-order-1" />
        <span className="truncate">{node.title}</span>
        <span className={clsx("flex", node.kind === "task" ? "max-sm:-order-1" : "max-sm:hidden")}>
          <NodeTag node={node} />
        </span>
      </button>
      <div className="relative flex items-center">
        {ticksOf(chart).map((at) => (
          <span
            key={at}
            className="absolute inset-y-0 border-l"
            style={place({ from: at, to: at }, chart)}
          />
        ))}
        {chart.waits.map((wait) => (
          <span
            key={wait.from}
            title={wait.label}
            className={clsx("absolute inset-y-0", IDLE_LOOK)}
            style={place(wait, chart)}
          />
        ))}
        {spans.map((span) => {
          const words = `${span.label}, ${duration(span.to - span.from)}`;
          return (
            <button
              key={`${span.kind} ${span.job ?? span.from}`}
              type="button"
              title={words}
              aria-label={words}
              onClick={() => openNode(node.id, span.job)}
              className={clsx(
                "absolute min-w-1 rounded-[3px] border-surface border-r hover:brightness-110",
                SPAN_LOOK[span.kind].look,
              )}
              style={{ ...place(span, chart), ...inLane(span, lanes) }}
            />
          );
        })}
      </div>
    </div>
  );
}

function Legend({ chart }: { chart: Timeline }): ReactNode {
  const idle = new Map<string, number>();
  for (const { label, from, to } of chart.waits)
    idle.set(label, (idle.get(label) ?? 0) + to - from);
  return (
    <div className="flex shrink-0 flex-wrap items-center gap-x-4 gap-y-1 border-t px-4 py-2.5 text-muted text-xs md:px-5">
      {Object.values(SPAN_LOOK).map(({ name, look }) => (
        <span key={name} className="flex items-center gap-1.5">
          <span className={clsx("max-h-2.5 w-2.5 rounded-xs", look)} />
          {name}
        </span>
      ))}
      <span className="flex-1" />
      {[...idle].map(([label, length]) => (
        <span key={label} className="flex items-center gap-1.5">
          <span className={clsx("size-2.5 rounded-xs border border-warning/50", IDLE_LOOK)} />
          {label}: <span className="font-medium text-ink tabular-nums">{duration(length)}</span>
        </span>
      ))}
    </div>
  );
}
