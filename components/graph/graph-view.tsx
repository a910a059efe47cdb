"use client";

import { Network } from "lucide-react";
import type { ReactNode } from "react";
import { EmptyState } from "@/components/ui/empty-state";
import { Spinner } from "@/components/ui/loading";
import { Canvas, type CanvasProps } from "./canvas";
import { useLayout } from "./use-layout";

/** Draws a graph, filling its parent. */
export function GraphView(props: Omit<CanvasProps, "layout">): ReactNode {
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
      {layout !== null && layout !== "too-large" && <Canvas {...props} layout={layout} />}
    </section>
  );
}
