import { Graph as DagreGraph, layout } from "@dagrejs/dagre";
import { edgeId, type Graph, type GraphEdge } from "./graph";

/** Up to this many nodes, a layout is too quick to notice. */
export const SMALL_GRAPH = 100;

export const NODE_WIDTH = 240;
export const NODE_HEIGHT = 52;

export interface Point {
  x: number;
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  /** Each node's top left corner. */
  corners: Map<string, Point>;
  /** Each edge's SVG path, by `edgeId`. */
  paths: Map<string, string>;
}

/** Each node as high as it can go, so that a row holds what can run together. */
function earliestRows(edges: readonly GraphEdge[]): (id: string) => number {
  const rows = new Map<string, number>();
  return function rowOf(id): number {
    const known = rows.get(id);
    if (known !== undefined) return known;
    // Set before going on, which ends a cycle.
    rows.set(id, 0);
    const row = Math.max(
      0,
      ...edges.filter(({ to }) => to === id).map(({ from }) => rowOf(from) + 1),
    );
    rows.set(id, row);
    return row;
  };
}

/** Lays the graph out from top to bottom. */
export function layOut({ nodes, edges }: Graph): Layout {
  // Dagre keeps nodes in plain objects, where an id such as `constructor` is not safe.
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const keyOf = (id: string): string => keys.get(id) ?? "";

  const graph = new DagreGraph();
  graph.setGraph({ ranker: "tight-tree", nodesep: 20, edgesep: 12, ranksep: 32 });
  for (const key of keys.values()) graph.setNode(key, { width: NODE_WIDTH, height: NODE_HEIGHT });
  // Long edges are what makes dagre slow, so a large graph is left to keep its own short.
  const rowOf = nodes.length <= SMALL_GRAPH ? earliestRows(edges) : () => 0;
  for (const { from, to } of edges) {
    graph.setEdge(keyOf(from), keyOf(to), { minlen: Math.max(1, rowOf(to) - rowOf(from)) });
  }
  layout(graph);

  const centreOf = (id: string): Point => graph.node(keyOf(id));
  const corners = nodes.map(({ id }): [string, Point] => {
    const { x, y } = centreOf(id);
    return [id, { x: x - NODE_WIDTH / 2, y: y - NODE_HEIGHT / 2 }];
  });
  const paths = edges.map((edge): [string, string] => {
    const points: Point[] = graph.edge(keyOf(edge.from), keyOf(edge.to)).points;
    // Dagre's points alternate between the gaps and the rows that the edge passes through.
    const lanes = points.slice(1, -1).filter((_, index) => index % 2 === 1);
    return [edgeId(edge), pathThrough(centreOf(edge.from), lanes, centreOf(edge.to))];
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, corners: new Map(corners), paths: new Map(paths) };
}

/** Straight past each row and curved between rows, so that it never runs under a node. */
function pathThrough(from: Point, lanes: readonly Point[], to: Point): string {
  // An edge points upwards only in a plan with a cycle.
  const half = (Math.sign(to.y - from.y) * NODE_HEIGHT) / 2;
  let last = { x: from.x, y: from.y + half };
  let path = `M${last.x},${last.y}`;
  for (const row of [...lanes, to]) {
    const entry = row.y - half;
    const middle = (last.y + entry) / 2;
    path += `C${last.x},${middle} ${row.x},${middle} ${row.x},${entry}`;
    last = { x: row.x, y: row.y + half };
    if (row !== to) path += `V${last.y}`;
  }
  return path;
}

/** The same layout, with its top left corner at `origin`. */
export function shifted({ corners, paths, ...size }: Layout, origin: Point): Layout {
  // A path of `pathThrough` holds only points, and heights after a V.
  const moved = (path: string): string =>
    path.replace(/([\d.e-]+),([\d.e-]+)|V([\d.e-]+)/g, (_, x, y, height) =>
      height === undefined
        ? `${Number(x) + origin.x},${Number(y) + origin.y}`
        : `V${Number(height) + origin.y}`,
    );
  return {
    ...size,
    corners: new Map(
      [...corners].map(([id, { x, y }]) => [id, { x: x + origin.x, y: y + origin.y }]),
    ),
    paths: new Map([...paths].map(([id, path]) => [id, moved(path)])),
  };
}
