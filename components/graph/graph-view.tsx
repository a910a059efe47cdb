"use client";

import "@xyflow/react/dist/base.css";
import { Background, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { Maximize, Minus, Network, Plus } from "lucide-react";
import { type MouseEvent, type ReactNode, useCallback, useRef } from "react";
import { IconButton } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/empty-state";
import { Spinner } from "@/components/ui/loading";
import type { Graph, NodeState } from "@/lib/view/graph";
import { type Layout, SMALL_GRAPH } from "@/lib/view/graph-layout";
import { type CardNode, EDGE_TYPES, NODE_TYPES, RevealNode } from "./elements";
import { OverviewMap } from "./overview-map";
import { LEAST_ZOOM, useCamera } from "./use-camera";
import { useElements } from "./use-elements";
import { useLayout } from "./use-layout";

interface GraphViewProps {
  graph: Graph;
  chosen?: string | null;
  onChoose?(id: string): void;
  /** Inside a page that scrolls, the wheel is left to the page. */
  embedded?: boolean;
}

const WORTH_A_LOOK: NodeState[] = ["waiting", "failed", "running", "landing", "stopped", "pending"];

/** Draws a graph, filling its parent. */
export function GraphView(props: GraphViewProps): ReactNode {
  const layout = useLayout(props.graph);
  return (
    <section
      aria-label="Task graph"
      className="relative grid size-full min-h-0 flex-1 place-items-center bg-sunken"
    >
      {layout === null && <Spinner label="Laying out the graph" />}
      {layout === "too-large" && (
        <EmptyState
          icon={Network}
          title="This graph is too large to draw"
          description="It runs all the same, and a run's List tab shows every task."
        />
      )}
      {layout !== null && layout !== "too-large" && (
        <ReactFlowProvider>
          <Canvas {...props} layout={layout} />
        </ReactFlowProvider>
      )}
    </section>
  );
}

function Canvas({
  graph,
  layout,
  chosen = null,
  onChoose,
  embedded,
}: GraphViewProps & { layout: Layout }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const { zoomIn, zoomOut } = useReactFlow();
  const { nodes, edges } = useElements(graph, layout, chosen);
  const busiest = WORTH_A_LOOK.flatMap((state) => {
    const inState = graph.nodes.filter((node) => node.state === state);
    // The one at the gate, not one of the many in line for it.
    return inState.find(({ since }) => since) ?? inState[0] ?? [];
  })[0];
  // With nothing left to do, what matters is how it ended.
  const focus = chosen ?? (busiest ?? graph.nodes.at(-1))?.id;
  const { showAll, reveal, handOver } = useCamera(frame, layout, focus);
  const onNodeClick = useCallback(
    (_: MouseEvent, node: CardNode) => onChoose?.(node.id),
    [onChoose],
  );
  const onMove = useCallback((byUser: unknown) => byUser && handOver(), [handOver]);

  return (
    <div ref={frame} className="absolute inset-0">
      <RevealNode value={reveal}>
        <ReactFlow
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          onNodeClick={onNodeClick}
          onMove={onMove}
          onlyRenderVisibleElements={nodes.length > SMALL_GRAPH}
          minZoom={LEAST_ZOOM}
          maxZoom={1.5}
          panOnScroll={!embedded}
          preventScrolling={!embedded}
          zoomOnScroll={false}
          zoomOnDoubleClick={false}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          disableKeyboardA11y
          deleteKeyCode={null}
          panActivationKeyCode={null}
        >
          <Background gap={20} color="var(--color-line-strong)" />
          <OverviewMap layout={layout} onMove={handOver} />
        </ReactFlow>
      </RevealNode>
      <div
        className="absolute bottom-3 left-3 flex rounded-lg border bg-raised p-0.5 shadow-card"
        onClickCapture={handOver}
      >
        <IconButton size="sm" label="Zoom out" icon={Minus} onClick={() => zoomOut()} />
        <IconButton size="sm" label="Zoom in" icon={Plus} onClick={() => zoomIn()} />
        <IconButton size="sm" label="Show the whole graph" icon={Maximize} onClick={showAll} />
      </div>
      {graph.edges.some((edge) => edge.critical) && (
        <span className="absolute top-1.5 left-2 flex items-center gap-1.5 rounded bg-sunken px-1.5 py-0.5 text-faint text-xs">
          <span aria-hidden className="h-0.5 w-4 rounded-full bg-accent" />
          Critical path
        </span>
      )}
    </div>
  );
}
