import clsx from "clsx";
import type { ReactNode } from "react";
import { STATE_LOOK } from "@/components/graph/node-look";
import { Badge } from "@/components/ui/badge";
import { TONE_SOLID } from "@/components/ui/tone";
import { rowsOf } from "@/lib/batch/report";
import type { BatchStatus, ItemStatus } from "@/lib/batch/status";
import type { NodeState } from "@/lib/view/graph";

/** An item looks like a node in the same state. */
export function lookOfItem({ state, withdrawn, needs }: ItemStatus): NodeState {
  if (withdrawn !== null || state === "cancelled") return "skipped";
  if (state === "waiting" && needs.length === 0) return "pending";
  return state === "interrupted" ? "stopped" : state;
}

export function lookOfBatch(batch: BatchStatus): { state: NodeState; label: string } {
  const { state, stopped, watch } = batch;
  switch (state) {
    case "running": {
      const isIdle = watch && !rowsOf(batch).some((item) => item.state === "running");
      return { state, label: stopped ? "Stopping" : isIdle ? "Watching" : "Running" };
    }
    case "interrupted":
      return { state: "stopped", label: stopped ? "Stopped" : "Interrupted" };
    case "waiting":
      return { state, label: "Waiting" };
    case "failed":
      return { state, label: "Failed" };
    case "done":
      return { state, label: "Done" };
  }
}

export function BatchBadge({ batch }: { batch: BatchStatus }): ReactNode {
  const { state, label } = lookOfBatch(batch);
  return (
    <Badge tone={STATE_LOOK[state].tone} className="max-sm:sr-only">
      {label}
    </Badge>
  );
}

const SHOWN: NodeState[] = ["done", "failed", "waiting", "running"];

/** The share of the items in each state. The words beside it say the same. */
export function ItemsBar({
  batch,
  className,
}: {
  batch: BatchStatus;
  className?: string;
}): ReactNode {
  const looks = rowsOf(batch)
    .map(lookOfItem)
    .filter((look) => look !== "skipped");
  return (
    <div aria-hidden className={clsx("flex h-1.5 overflow-hidden rounded-full bg-line", className)}>
      {SHOWN.map((state) => (
        <div
          key={state}
          className={clsx("transition-[width]", TONE_SOLID[STATE_LOOK[state].tone])}
          style={{
            width: `${(100 * looks.filter((look) => look === state).length) / (looks.length || 1)}%`,
          }}
        />
      ))}
    </div>
  );
}
