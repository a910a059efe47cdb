import "@xyflow/react/dist/base.css";
import { Background, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { type MouseEvent, type ReactNode, useCallback, useMemo, useRef } from "react";
import { IconButton } from "@/components/ui/button";
import type { Graph, NodeState } from "@/lib/view/graph";
import { type Layout, SMALL_GRAPH } from "@/lib/view/graph-layout";
import { type CardNode, EDGE_TYPES, type FrameNode, NODE_TYPES, RevealNode } from "./elements";
import { OverviewMap } from "./overview-map";
import { LEAST_ZOOM, useCamera } from "./use-camera";
import { useElements } from "./use-elements";

export interface CanvasProps {
  graph: Graph;
  layout: Layout;
  /** Drawn behind the nodes that they group. */
  frames?: readonly FrameNode[];
  chosen?: string | null;
  onChoose?(id: string): void;
  /** Inside a page that scrolls, the wheel is left to the page. */
  embedded?: boolean;
}

const WORTH_A_LOOK: NodeState[] = ["waiting", "failed", "running", "landing", "stopped", "pending"];
const NO_FRAMES: FrameNode[] = [];

/** React Flow is an editor by default. Here the nodes are buttons, and take the keys themselves. */
const UNEDITABLE = {
  nodesDraggable: false,
  nodesConnectable: false,
  nodesFocusable: false,
  edgesFocusable: false,
  elementsSelectable: false,
  disableKeyboardA11y: true,
  deleteKeyCode: null,
  panActivationKeyCode: null,
};

/** A graph that has been laid out, to pan and zoom. It covers its positioned parent. */
export function Canvas(props: CanvasProps): ReactNode {
  return (
    <ReactFlowProvider>
      <Flow {...props} />
    </ReactFlowProvider>
  );
}

function Flow({
  graph,
  layout,
  frames = NO_FRAMES,
  chosen = null,
  onChoose,
  embedded,
}: CanvasProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const { zoomIn, zoomOut } = useReactFlow();
  const { nodes: cards, edges } = useElements(graph, layout, chosen);
  const nodes = useMemo(() => [...frames, ...cards], [frames, cards]);
  const busiest = WORTH_A_LOOK.flatMap((state) => {
    const inState = graph.nodes.filter((node) => node.state === state);
    // The one at the gate, not one of the many in line for it.
    return inState.find(({ since }) => since) ?? inState[0] ?? [];
  })[0];
  // With nothing left to do, what matters is how it ended.
  const focus = chosen ?? (busiest ?? graph.nodes.at(-1))?.id;
  // Among groups, a question or the end may be far from where the work was.
  const follows = frames.length > 0 && (!busiest || busiest.state === "waiting");
  const { showAll, reveal, handOver } = useCamera(frame, layout, focus, follows);
  const onNodeClick = useCallback(
    // A frame that is opened must stay under the pointer.
    (_: MouseEvent, { type, id }: CardNode | FrameNode) =>
      type === "card" ? onChoose?.(id) : handOver(),
    [onChoose, handOver],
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
          {...UNEDITABLE}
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
