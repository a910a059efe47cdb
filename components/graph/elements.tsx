"use client";

import {
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
} from "@xyflow/react";
import clsx from "clsx";
import { createContext, memo, type ReactNode, useContext } from "react";
import { Elapsed } from "@/components/ui/clock";
import type { GraphNode, NodeState } from "@/lib/view/graph";
import { NodeTag, StateIcon } from "./node-look";

export type CardNode = Node<Pick<GraphNode, keyof GraphNode> & { chosen: boolean }, "card">;
export type FrameNode = Node<{ state: NodeState; isOpen: boolean }, "frame">;
export type RouteEdge = Edge<{ path: string; critical: boolean }, "route">;

/** Called when the keyboard reaches a node, which may be out of view. */
export const RevealNode = createContext<(id: string) => void>(() => {});

/** Gives the heading of a frame, by its id. */
export const FrameHeading = createContext<(id: string) => ReactNode>(() => null);

const BORDERS: Partial<Record<NodeState, string>> = {
  running: "border-accent ring-3 ring-accent/15",
  landing: "border-accent ring-3 ring-accent/15",
  waiting: "border-warning ring-3 ring-warning/15",
  failed: "border-danger ring-3 ring-danger/15",
  skipped: "border-line-strong border-dashed",
};

const HANDLE = { isConnectable: false, className: "invisible" };

/** React Flow draws an edge only between handles. */
function WithEdges({ children }: { children: ReactNode }): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Top} {...HANDLE} />
      {children}
      <Handle type="source" position={Position.Bottom} {...HANDLE} />
    </>
  );
}

function Card({ data: node }: NodeProps<CardNode>): ReactNode {
  const reveal = useContext(RevealNode);
  return (
    <WithEdges>
      <button
        type="button"
        data-node={node.id}
        data-state={node.state}
        aria-pressed={node.chosen}
        title={node.title}
        onFocus={(event) => event.target.matches(":focus-visible") && reveal(node.id)}
        className={clsx(
          "relative flex size-full items-start gap-2 rounded-lg border bg-raised px-2.5 py-1.75 text-left shadow-card outline-offset-2 aria-pressed:outline-2 aria-pressed:outline-ink",
          BORDERS[node.state] ?? "border-line-strong hover:border-faint",
        )}
      >
        {node.critical && (
          <span className="absolute inset-y-2.5 -left-px w-0.75 rounded-r-full bg-accent">
            <span className="sr-only">On the critical path:</span>
          </span>
        )}
        <StateIcon state={node.state} className="mt-0.5" />
        <span className="min-w-0 flex-1">
          <span className="flex items-center gap-2">
            <span
              className={clsx(
                "flex-1 truncate font-medium",
                node.state === "skipped" && "text-faint",
              )}
            >
              {node.title}
            </span>
            {node.kind !== "task" && <NodeTag node={node} />}
          </span>
          <span className="flex items-center gap-1.5 text-faint text-xs">
            {node.kind === "task" && <NodeTag node={node} />}
            <span className="flex-1 truncate">{node.detail}</span>
            {node.since !== null && <Elapsed from={node.since} />}
          </span>
        </span>
      </button>
    </WithEdges>
  );
}

function Frame({ id, data }: NodeProps<FrameNode>): ReactNode {
  const reveal = useContext(RevealNode);
  const headingOf = useContext(FrameHeading);
  return (
    <WithEdges>
      <div
        data-group={id}
        data-state={data.state}
        onFocusCapture={(event) => event.target.matches(":focus-visible") && reveal(id)}
        className={clsx(
          "size-full rounded-xl border bg-surface",
          (!data.isOpen && BORDERS[data.state]) || "border-line-strong",
        )}
      >
        {headingOf(id)}
      </div>
    </WithEdges>
  );
}

function Route({ data }: EdgeProps<RouteEdge>): ReactNode {
  return (
    <path
      d={data?.path}
      fill="none"
      strokeWidth={data?.critical ? 1.75 : 1.25}
      className={data?.critical ? "stroke-accent" : "stroke-faint/45"}
    />
  );
}

export const NODE_TYPES = { card: memo(Card), frame: memo(Frame) };
export const EDGE_TYPES = { route: memo(Route) };
