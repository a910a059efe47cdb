import { useReactFlow } from "@xyflow/react";
import { type RefObject, useCallback, useEffect, useEffectEvent, useRef } from "react";
import { type Layout, NODE_HEIGHT, NODE_WIDTH } from "@/lib/view/graph-layout";

const MARGIN = 28;
/** Below this a title cannot be read, so a larger graph opens on its busy part instead. */
const READABLE_ZOOM = 0.7;
const CLOSE_ZOOM = 0.9;
export const LEAST_ZOOM = 0.05;

interface Camera {
  showAll(): void;
  reveal(id: string): void;
  /** The user has moved the view, so it is no longer moved for them. */
  handOver(): void;
}

/** Along one axis: centres what fits, and otherwise `focus`, without showing empty space. */
function offset(room: number, length: number, focus: number): number {
  if (length + 2 * MARGIN <= room) return (room - length) / 2;
  return Math.min(MARGIN, Math.max(room - length - MARGIN, room / 2 - focus));
}

export function fittingZoom(layout: Layout, width: number, height: number): number {
  return Math.min((width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height);
}

/** Frames the graph whenever it or its frame changes size, and with `followsFocus` when that changes. */
export function useCamera(
  frame: RefObject<HTMLElement | null>,
  layout: Layout,
  focus: string | undefined,
  followsFocus: boolean,
): Camera {
  const { setViewport, getViewport } = useReactFlow();
  const handedOver = useRef(false);

  const frameAround = useCallback(
    (id: string | undefined, least: number, most = 1): void => {
      if (!frame.current) return;
      const { clientWidth: width, clientHeight: height } = frame.current;
      const zoom = Math.min(most, Math.max(least, fittingZoom(layout, width, height)));
      const corner = layout.corners.get(id ?? "") ?? { x: layout.width / 2, y: 0 };
      void setViewport({
        zoom,
        x: offset(width, layout.width * zoom, (corner.x + NODE_WIDTH / 2) * zoom),
        y: offset(height, layout.height * zoom, (corner.y + NODE_HEIGHT / 2) * zoom),
      });
    },
    [frame, layout, setViewport],
  );

  const reveal = useCallback(
    (id: string): void => {
      const { zoom } = getViewport();
      frameAround(id, zoom, zoom);
    },
    [frameAround, getViewport],
  );

  const reframe = useEffectEvent(() => {
    if (handedOver.current || !frame.current) return;
    const { clientWidth, clientHeight } = frame.current;
    const fits = fittingZoom(layout, clientWidth, clientHeight) >= READABLE_ZOOM;
    // A graph that is only too tall is shown in its whole width.
    const across = (clientWidth - 2 * MARGIN) / layout.width;
    const close = across >= READABLE_ZOOM ? Math.min(across, CLOSE_ZOOM) : CLOSE_ZOOM;
    frameAround(focus, fits ? READABLE_ZOOM : close);
  });

  const followed = followsFocus && focus;
  // Observing afresh frames a new layout.
  useEffect(() => {
    if (!frame.current) return;
    const observer = new ResizeObserver(() => reframe());
    observer.observe(frame.current);
    return () => observer.disconnect();
  }, [frame, layout, followed]);

  return {
    reveal,
    showAll: () => frameAround(undefined, LEAST_ZOOM),
    handOver: useCallback(() => {
      handedOver.current = true;
    }, []),
  };
}
