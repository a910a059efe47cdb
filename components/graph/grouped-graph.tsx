import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { type NodeState, shapeKey } from "@/lib/view/graph";
import { COLUMN_WIDTH, type Group, joinedGraph, layOutGroups } from "@/lib/view/graph-groups";
import { Canvas } from "./canvas";
import { FrameHeading, type FrameNode } from "./elements";
import { measuresOf, useUnchanged } from "./use-elements";

export type ShownGroup = Group & { state: NodeState };

/** A row may be a little wider than its frame, since the view zooms out to fit. */
const USUAL_ZOOM = 0.8;

/** Graphs side by side, each in a frame, which may flow into a `last` one. It fills its parent. */
export function GroupedGraph({
  label,
  groups,
  last,
  headingOf,
  onChoose,
}: {
  label: string;
  groups: readonly ShownGroup[];
  last: ShownGroup | null;
  headingOf(group: string): ReactNode;
  /** Gets the node's `idInGroup`. */
  onChoose(id: string): void;
}): ReactNode {
  const frame = useRef<HTMLElement>(null);
  const [columns, setColumns] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      const room = (entry?.contentRect.width ?? 0) / USUAL_ZOOM;
      setColumns(Math.max(1, Math.floor(room / COLUMN_WIDTH)));
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const all = useMemo(() => (last ? [...groups, last] : groups), [groups, last]);
  const graph = useMemo(() => joinedGraph(groups, last), [groups, last]);
  const shape = `${all.map(({ id }) => id)} ${shapeKey(graph)}`;
  // A new shape or width is the one reason to lay out.
  const layout = useMemo(() => layOutGroups(groups, last, columns), [shape, columns]);
  const frames = useMemo(
    () =>
      all.flatMap(({ id, state, graph: inside }): FrameNode[] => {
        const [position, size] = [layout.corners.get(id), layout.sizes.get(id)];
        if (!position || !size) return [];
        const data = { state, isOpen: inside.nodes.length > 0 };
        return [{ id, type: "frame", position, data, zIndex: -1, ...measuresOf(size) }];
      }),
    [all, layout],
  );
  const unchanged = useUnchanged(frames);
  return (
    <section ref={frame} aria-label={label} className="relative min-h-0 min-w-0 flex-1 bg-sunken">
      <FrameHeading value={headingOf}>
        {columns > 0 && <Canvas {...{ graph, layout, onChoose }} frames={unchanged} />}
      </FrameHeading>
    </section>
  );
}
