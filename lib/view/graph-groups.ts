import { edgeId, type Graph } from "./graph";
import { type Layout, layOut, NODE_HEIGHT, NODE_WIDTH, type Point, shifted } from "./graph-layout";

/** A frame with a heading, around a graph of its own. Without nodes it is only the heading. */
export interface Group {
  id: string;
  graph: Graph;
  /** It has an edge to the last group. */
  leadsOn: boolean;
}

export interface Size {
  width: number;
  height: number;
}

export interface GroupedLayout extends Layout {
  /** Each group's size. Its corner is among the `corners`. */
  sizes: Map<string, Size>;
}

export const HEADING_HEIGHT = NODE_HEIGHT + 4;
const PADDING = 12;
const GAP = 20;
const ROW_GAP = 40;
const BEND = 8;
const LEAST_WIDTH = NODE_WIDTH + 2 * PADDING;

/** The room that a group of one column takes in a row. */
export const COLUMN_WIDTH = LEAST_WIDTH + GAP;

/** Two groups may have nodes of the same name. */
export function idInGroup(group: string, node: string): string {
  return `${group}/${node}`;
}

function ownGraph({ id: group, graph }: Group): Graph {
  const own = (id: string): string => idInGroup(group, id);
  return {
    nodes: graph.nodes.map((node) => ({ ...node, id: own(node.id), tag: node.id })),
    edges: graph.edges.map((edge) => ({ ...edge, from: own(edge.from), to: own(edge.to) })),
  };
}

/** The nodes and edges of all the groups, and the edges that lead into `last`. */
export function joinedGraph(groups: readonly Group[], last: Group | null): Graph {
  const graphs = [...groups, ...(last ? [last] : [])].map(ownGraph);
  const between = groups.flatMap(({ id, leadsOn }) =>
    last && leadsOn ? { from: id, to: last.id, critical: false } : [],
  );
  return {
    nodes: graphs.flatMap(({ nodes }) => nodes),
    edges: [...graphs.flatMap(({ edges }) => edges), ...between],
  };
}

type Box = Point & Size & { group: Group; inside: Layout | null };

function boxOf(group: Group): Box {
  const inside = group.graph.nodes.length > 0 ? layOut(ownGraph(group)) : null;
  const width = inside ? inside.width + 2 * PADDING : LEAST_WIDTH;
  const height = HEADING_HEIGHT + (inside ? inside.height + PADDING : 0);
  return { group, inside, x: 0, y: 0, width, height };
}

interface Row {
  boxes: Box[];
  width: number;
  bottom: number;
}

/** Places the boxes as words fill lines. */
function inRows(boxes: readonly Box[], room: number, gap: number): Row[] {
  const rows: Row[] = [];
  for (const box of boxes) {
    const row = rows.at(-1);
    if (row && row.width + GAP + box.width <= room) {
      const placed = { ...box, x: row.width + GAP, y: row.boxes[0]?.y ?? 0 };
      row.boxes.push(placed);
      row.width = placed.x + box.width;
      row.bottom = Math.max(row.bottom, placed.y + box.height);
    } else {
      const y = row ? row.bottom + gap : 0;
      rows.push({ boxes: [{ ...box, y }], width: box.width, bottom: y + box.height });
    }
  }
  return rows;
}

/** Straight lines through the points, with rounded corners. */
function pathAlong(points: readonly Point[]): string {
  const near = (corner: Point, other: Point): string => {
    const length = Math.hypot(other.x - corner.x, other.y - corner.y) || 1;
    const share = Math.min(BEND / length, 0.5);
    return `${corner.x + (other.x - corner.x) * share},${corner.y + (other.y - corner.y) * share}`;
  };
  const pieces = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    const here = `${point.x},${point.y}`;
    if (!before || !after) return `${before ? "L" : "M"}${here}`;
    return `L${near(point, before)}Q${here} ${near(point, after)}`;
  });
  return pieces.join("");
}

/** Down to the gap under its row, and from an upper row along the side, so that it crosses no group. */
function pathInto(last: Box, box: Box, row: Row, side: number): string {
  const [from, to] = [box.x + box.width / 2, last.x + last.width / 2];
  const [gap, lastGap] = [row.bottom + ROW_GAP / 2, last.y - ROW_GAP / 2];
  const detour = [gap, lastGap].map((y) => ({ x: side, y }));
  return pathAlong([
    { x: from, y: box.y + box.height },
    { x: from, y: gap },
    ...(gap === lastGap ? [] : detour),
    { x: to, y: lastGap },
    { x: to, y: last.y },
  ]);
}

/**
 * Each group is laid out by itself, so the cost grows only with their number. They fill rows of
 * about `columns`, in their order, and `last` stands under them.
 */
export function layOutGroups(
  groups: readonly Group[],
  last: Group | null,
  columns: number,
): GroupedLayout {
  const rows = inRows(groups.map(boxOf), columns * COLUMN_WIDTH - GAP, last ? ROW_GAP : GAP);
  const end = last && boxOf(last);
  const widest = Math.max(0, ...rows.map(({ width }) => width));
  const across = Math.max(end?.width ?? 0, widest);
  const bottom = rows.at(-1)?.bottom ?? 0;
  const paths = new Map<string, string>();
  if (end) {
    Object.assign(end, { x: (across - end.width) / 2, y: bottom + ROW_GAP });
    for (const row of rows) {
      for (const box of row.boxes) {
        box.x += (across - widest) / 2;
        const id = edgeId({ from: box.group.id, to: end.group.id });
        paths.set(id, pathInto(end, box, row, across + GAP));
      }
    }
  }

  const corners = new Map<string, Point>();
  const sizes = new Map<string, Size>();
  for (const box of [...rows.flatMap(({ boxes }) => boxes), ...(end ? [end] : [])]) {
    const { group, inside, x, y, width, height } = box;
    corners.set(group.id, { x, y });
    sizes.set(group.id, { width, height });
    const placed = inside && shifted(inside, { x: x + PADDING, y: y + HEADING_HEIGHT });
    for (const [id, corner] of placed?.corners ?? []) corners.set(id, corner);
    for (const [id, path] of placed?.paths ?? []) paths.set(id, path);
  }
  const width = across + (end && rows.length > 1 ? GAP : 0);
  return { width, height: end ? end.y + end.height : bottom, corners, paths, sizes };
}
