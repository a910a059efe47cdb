import type { Task } from "@/lib/plan/plan";
import type { Graph } from "./graph";

/** A few finished tasks give context. More would crowd out the work that is left. */
const MOST_FINISHED = 8;

/** The graph of a half-built plan without the tasks that were done before it began. */
export function withoutFinished(graph: Graph, tasks: readonly Task[]): Graph {
  const finished = new Set(tasks.flatMap(({ id, done }) => (done ? id : [])));
  if (finished.size <= MOST_FINISHED || finished.size === tasks.length) return graph;

  const nodes = graph.nodes.filter(({ id }) => !finished.has(id));
  const edges = graph.edges.filter(({ from, to }) => !finished.has(from) && !finished.has(to));
  // What only finished tasks needed now leads straight to Weft's own steps.
  const firstStep = nodes.find(({ kind }) => !["planner", "task", "resolver"].includes(kind));
  if (!firstStep) return { nodes, edges };
  const leadsOn = new Set(edges.map(({ from }) => from));
  const closing = nodes
    .slice(0, nodes.indexOf(firstStep))
    .filter(({ id }) => !leadsOn.has(id))
    .map(({ id }) => ({ from: id, to: firstStep.id, critical: false }));
  return { nodes, edges: [...edges, ...closing] };
}
