import { criticalPath } from "@/lib/plan/graph";
import type { Task } from "@/lib/plan/plan";
import type { Fault } from "@/lib/plan/reading";
import { impliedNeeds } from "./implied-needs";

export type NodeKind =
  | "planner"
  | "task"
  | "resolver"
  | "validate"
  | "proof"
  | "reviewer"
  | "tester"
  | "fixer"
  | "merge"
  | "approval"
  | "apply";

export type NodeState =
  | "pending"
  | "running"
  /** On the train: being gated, or behind one that is. */
  | "landing"
  /** For a person. */
  | "waiting"
  /** It was under way when the run stopped. */
  | "stopped"
  | "failed"
  | "skipped"
  /** It ended, but not all of it passed, or not at the first try. */
  | "partial"
  | "done";

/** Flat, so that a shallow comparison tells whether it must be drawn again. */
export interface GraphNode {
  id: string;
  /** What a task is called, where that is not its `id`. */
  tag?: string;
  kind: NodeKind;
  title: string;
  state: NodeState;
  /** Its state in a few words. */
  detail: string;
  critical: boolean;
  /** When what it is doing now began; null unless it is under way. */
  since: number | null;
}

export interface GraphEdge {
  from: string;
  to: string;
  critical: boolean;
}

export interface Graph {
  nodes: GraphNode[];
  edges: GraphEdge[];
}

export function edgeId({ from, to }: Pick<GraphEdge, "from" | "to">): string {
  return JSON.stringify([from, to]);
}

/** Equal for two graphs exactly when one layout serves both. */
export function shapeKey({ nodes, edges }: Graph): string {
  return JSON.stringify([nodes.map(({ id }) => id), edges.map(({ from, to }) => [from, to])]);
}

/** The tasks before anything has run. A faulty plan is drawn too, without its impossible edges. */
export function planGraph(tasks: readonly Task[], faults: readonly Fault[] = []): Graph {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const unique = [...byId.values()];
  const faultOf = new Map(faults.map(({ task, message }) => [task, message]));
  const path = criticalPath(unique);
  // A chain of one holds nothing up.
  const nextOnPath = new Map(path.length > 1 ? path.map((id, index) => [id, path[index + 1]]) : []);

  const nodes = unique.map(
    (task): GraphNode => ({
      id: task.id,
      kind: "task",
      title: task.title,
      state: task.done ? "done" : "pending",
      detail: task.done ? "Already done" : planDetail(task),
      critical: nextOnPath.has(task.id),
      since: null,
      ...(faultOf.has(task.id) && { state: "failed", detail: faultOf.get(task.id) }),
    }),
  );
  const implied = impliedNeeds(unique);
  const edges = unique.flatMap((task) => {
    const needs = new Set(
      task.parent === undefined ? task.dependencies : [task.parent, ...task.dependencies],
    );
    return [...needs]
      .filter((from) => from !== task.id && byId.has(from))
      .map((from) => ({ from, to: task.id, critical: nextOnPath.get(from) === task.id }))
      .filter(({ from, critical }) => critical || !implied.get(task.id)?.has(from));
  });
  return { nodes, edges };
}

function planDetail(task: Task): string {
  if (task.dependencies.length > 0) return `After ${task.dependencies.join(", ")}`;
  return task.parent === undefined ? "Starts at once" : `Part of ${task.parent}`;
}
