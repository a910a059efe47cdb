import { Position } from "@xyflow/react";
import { useMemo, useRef } from "react";
import { edgeId, type Graph } from "@/lib/view/graph";
import type { Size } from "@/lib/view/graph-groups";
import { type Layout, NODE_HEIGHT, NODE_WIDTH } from "@/lib/view/graph-layout";
import type { CardNode, RouteEdge } from "./elements";

const MEASURES = measuresOf({ width: NODE_WIDTH, height: NODE_HEIGHT });

/** Every size is known, so React Flow need not wait to measure one. */
export function measuresOf(size: Size): Pick<CardNode, keyof Size | "measured" | "handles"> {
  const handles: CardNode["handles"] = [
    { type: "target", position: Position.Top, x: size.width / 2, y: 0 },
    { type: "source", position: Position.Bottom, x: size.width / 2, y: size.height },
  ];
  return { ...size, measured: size, handles };
}

/** Keeps the previous object for each element that is the same, so that React skips it. */
export function useUnchanged<Element extends { id: string }>(elements: Element[]): Element[] {
  const known = useRef(new Map<string, Element>());
  return useMemo(() => {
    const previous = known.current;
    known.current = new Map();
    return elements.map((element) => {
      const key = JSON.stringify(element);
      const kept = previous.get(key) ?? element;
      known.current.set(key, kept);
      return kept;
    });
  }, [elements]);
}

/** React Flow's nodes and edges. What the layout has not placed yet is left out. */
export function useElements(
  graph: Graph,
  layout: Layout,
  chosen: string | null,
): { nodes: CardNode[]; edges: RouteEdge[] } {
  const nodes = useMemo(
    () =>
      graph.nodes.flatMap((node): CardNode[] => {
        const position = layout.corners.get(node.id);
        if (!position) return [];
        const data = { ...node, chosen: node.id === chosen };
        return [{ id: node.id, type: "card", position, data, ...MEASURES }];
      }),
    [graph, layout, chosen],
  );
  const edges = useMemo(
    () =>
      graph.edges.flatMap((edge): RouteEdge[] => {
        const id = edgeId(edge);
        const path = layout.paths.get(id);
        if (!path) return [];
        return [
          {
            id,
            type: "route",
            source: edge.from,
            target: edge.to,
            data: { path, critical: edge.critical },
          },
        ];
      }),
    [graph, layout],
  );
  return { nodes: useUnchanged(nodes), edges: useUnchanged(edges) };
}
