import { MiniMap, useReactFlow, useViewportStore } from "@xyflow/react";
import type { ReactNode } from "react";
import type { Layout } from "@/lib/view/graph-layout";
import type { CardNode, FrameNode } from "./elements";
import { STATE_LOOK } from "./node-look";
import { fittingZoom } from "./use-camera";

/** In a smaller frame the map would cover too much of the graph. */
const LEAST_FRAME_HEIGHT = 380;

/** It has the graph's own shape within these bounds, so that it hides no more than it must. */
const MAP = { width: 220, height: 140, least: 56 };

function colourOf({ data }: CardNode | FrameNode): string {
  if ("isOpen" in data && data.isOpen) return "var(--color-line)";
  const { tone } = STATE_LOOK[data.state];
  return `var(--color-${tone === "neutral" ? "line-strong" : tone})`;
}

/** The whole graph in small, while part of it is out of view. A click or a drag moves the view. */
export function OverviewMap({ layout, onMove }: { layout: Layout; onMove(): void }): ReactNode {
  const { setCenter, getZoom } = useReactFlow();
  const isCutOff = useViewportStore(
    ({ width, height, transform: [, , zoom] }) =>
      height >= LEAST_FRAME_HEIGHT && zoom > fittingZoom(layout, width, height) * 1.1,
  );
  if (!isCutOff) return null;
  const aspect = layout.width / layout.height;
  return (
    <div onPointerDownCapture={onMove}>
      <MiniMap<CardNode | FrameNode>
        pannable
        ariaLabel="Map of the whole graph"
        nodeColor={colourOf}
        nodeStrokeColor={colourOf}
        nodeStrokeWidth={Math.max(layout.width, layout.height) / 600}
        maskStrokeColor="var(--color-accent)"
        maskStrokeWidth={1}
        onClick={(_, { x, y }) => setCenter(x, y, { zoom: getZoom() })}
        style={{
          width: Math.min(MAP.width, Math.max(MAP.least, MAP.height * aspect)),
          height: Math.min(MAP.height, Math.max(MAP.least, MAP.width / aspect)),
        }}
        className="mr-3! mb-6! overflow-hidden rounded-lg border shadow-card max-sm:hidden"
      />
    </div>
  );
}
