import { needsSomeone } from "@/lib/batch/report";
import type { BatchStatus, ItemStatus } from "@/lib/batch/status";
import type { Task } from "@/lib/plan/plan";
import type { Standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { counted } from "@/lib/words";
import {
  edgeId,
  type Graph,
  type GraphEdge,
  type GraphNode,
  type NodeState,
  planGraph,
} from "./graph";
import { stepId } from "./graph-nodes";
import { runGraph } from "./graph-run";
import { withoutFinished } from "./graph-unfinished";

export interface ItemNode extends GraphNode {
  /** The node of the run's own graph that it leads to, if any. */
  opens: string | null;
}

/** A run in brief, as one group of a batch's graph. */
export interface ItemGraph {
  nodes: ItemNode[];
  edges: GraphEdge[];
}

/** More would push the other items out of sight. */
const MOST_TASKS = 40;

const PRESSING: NodeState[] = ["waiting", "running", "landing", "failed", "stopped", "pending"];

function firstIn(nodes: readonly ItemNode[], states: readonly NodeState[]): ItemNode | undefined {
  return states.flatMap((state) => nodes.find((node) => node.state === state) ?? [])[0];
}

function isOfTask({ kind }: GraphNode): boolean {
  return kind === "task" || kind === "resolver";
}

/** Puts `whole` in the place of `parts`, with their edges to the rest. */
function folded(graph: ItemGraph, parts: readonly ItemNode[], whole: ItemNode): ItemGraph {
  const ids = new Set(parts.map(({ id }) => id));
  const end = (id: string): string => (ids.has(id) ? whole.id : id);
  const edges = graph.edges
    .map(({ from, to }) => ({ from: end(from), to: end(to), critical: false }))
    .filter(({ from, to }) => from !== to);
  return {
    nodes: graph.nodes.flatMap((node) =>
      node === parts[0] ? whole : ids.has(node.id) ? [] : node,
    ),
    edges: [...new Map(edges.map((edge) => [edgeId(edge), edge])).values()],
  };
}

function withTasksAsOne(graph: ItemGraph, title: string): ItemGraph {
  const parts = graph.nodes.filter(isOfTask);
  const tasks = parts.filter(({ kind }) => kind === "task");
  const pressing = firstIn(parts, PRESSING);
  const lead = pressing ?? parts[0];
  if (!lead) return graph;
  const count = (wanted: NodeState): number => tasks.filter(({ state }) => state === wanted).length;
  const failed = count("failed") > 0 ? `, ${count("failed")} failed` : "";
  return folded(graph, parts, {
    ...lead,
    id: `${stepId("merge")}:tasks`,
    kind: "merge",
    title,
    state: pressing?.state ?? (count("skipped") > 0 ? "partial" : "done"),
    detail: `${count("done")} of ${counted(tasks.length, "task")} done${failed}`,
    opens: pressing?.id ?? null,
  });
}

/** It quotes the step that matters most, and so claims nothing that no step says. */
function withStepsAsOne(graph: ItemGraph): ItemGraph {
  const steps = graph.nodes.filter((node) => !isOfTask(node) && node.kind !== "planner");
  const [first] = steps;
  const isReviewed = steps.some(({ kind }) => kind === "reviewer" || kind === "tester");
  // Neither says how far the checks have come, until it has something to do.
  const telling = steps.filter(
    ({ kind, state }) => state !== "pending" || (kind !== "fixer" && kind !== "apply"),
  );
  const lead =
    firstIn(telling, [...PRESSING, "partial"]) ??
    steps.find(({ kind, state }) => kind === "reviewer" && state === "done") ??
    first;
  if (!lead) return graph;
  const isToCome = lead.state === "pending" && firstIn(graph.nodes.filter(isOfTask), PRESSING);
  const isPlain = lead.state === "skipped" || (lead.kind === "validate" && !isReviewed);
  const quoted = isPlain ? lead.detail : `${lead.title}: ${lead.detail}`;
  return folded(graph, steps, {
    ...lead,
    id: stepId("reviewer"),
    kind: isReviewed ? "reviewer" : "validate",
    title: isReviewed ? "Gate and review" : "Final gate",
    detail: isToCome ? "After the tasks" : quoted,
    opens: lead.id,
  });
}

/** Each item has a critical path of its own, which says nothing about the batch. */
function asItem({ nodes, edges }: Graph): ItemGraph {
  return {
    nodes: nodes.map((node) => ({ ...node, critical: false, opens: node.id })),
    edges: edges.map((edge) => ({ ...edge, critical: false })),
  };
}

function wholeGraph(run: Run, standing: Standing): ItemGraph {
  return asItem(withoutFinished(runGraph(run, standing), run.tasks));
}

function withFewTasks(graph: ItemGraph): ItemGraph {
  return graph.nodes.filter(isOfTask).length > MOST_TASKS ? withTasksAsOne(graph, "Tasks") : graph;
}

/** Once it is done, its tasks say all that it would. */
function withoutFinishedPlanner({ nodes, edges }: ItemGraph): ItemGraph {
  const planner = nodes.find(({ kind, state }) => kind === "planner" && state === "done");
  return {
    nodes: nodes.filter((node) => node !== planner),
    edges: edges.filter(({ from }) => from !== planner?.id),
  };
}

/** An item's tasks, and one node for all that follows them. */
export function itemGraph(run: Run, standing: Standing): ItemGraph {
  return withFewTasks(withStepsAsOne(withoutFinishedPlanner(wholeGraph(run, standing))));
}

/** The tasks of an item that has no run yet, none of which "starts at once". */
export function plannedGraph(tasks: readonly Task[]): ItemGraph {
  const { nodes, edges } = asItem(withoutFinished(planGraph(tasks), tasks));
  const unstarted = (node: ItemNode): ItemNode =>
    node.state === "pending" ? { ...node, detail: "Not started" } : node;
  return withFewTasks({ nodes: nodes.map(unstarted), edges });
}

const JOIN_TITLE = "Join the results";

/** The joint run's tasks are the items' own, so one node stands for them. Its round is drawn whole. */
export function jointGraph(run: Run, standing: Standing): ItemGraph {
  return withTasksAsOne(wholeGraph(run, standing), JOIN_TITLE);
}

const TO_COME: Pick<GraphNode, "kind" | "title" | "detail">[] = [
  { kind: "merge", title: JOIN_TITLE, detail: "Once every item is built" },
  { kind: "reviewer", title: "Joint round", detail: "Checks where they meet" },
  { kind: "apply", title: "Apply", detail: "Once, for all of them" },
];

/** What stands for the joint run until it exists. */
export const JOINT_TO_COME: ItemGraph = {
  nodes: TO_COME.map((step) => ({
    ...step,
    id: stepId(step.kind),
    state: "pending",
    critical: false,
    since: null,
    opens: null,
  })),
  edges: [
    { from: stepId("merge"), to: stepId("reviewer"), critical: false },
    { from: stepId("reviewer"), to: stepId("apply"), critical: false },
  ],
};

export interface RepositoryFace extends Pick<GraphNode, "state" | "detail"> {
  name: string;
  path: string;
  /** Null while nothing changes in it. */
  item: ItemStatus | null;
}

/** Whether each repository of a project has moved, in the order to merge them. */
export function repositoryFaces({
  project,
  items,
}: Pick<BatchStatus, "project" | "items">): RepositoryFace[] {
  return (project?.repositories ?? []).map(({ name, path, moved, target, item: number }) => {
    const item = items.find((each) => each.number === number) ?? null;
    const known = { name, path, item };
    if (moved) return { ...known, state: "done", detail: `Applied to ${target}` };
    if (!item) return { ...known, state: "skipped", detail: "Unchanged" };
    return item.state === "done"
      ? { ...known, state: "skipped", detail: "No branch was moved" }
      : { ...known, state: "pending", detail: "Not applied yet" };
  });
}

/** A project is applied in each of its repositories, and not where its joint run is. */
export function withRepositories(graph: ItemGraph, faces: readonly RepositoryFace[]): ItemGraph {
  const apply = stepId("apply");
  // The layout fills a row from the right.
  const nodes = faces.toReversed().map(
    ({ name, state, detail }): ItemNode => ({
      id: `${apply}:${name}`,
      kind: "apply",
      title: name,
      state,
      detail,
      critical: false,
      since: null,
      opens: null,
    }),
  );
  return {
    nodes: [...graph.nodes.filter(({ id }) => id !== apply), ...nodes],
    edges: graph.edges.flatMap((edge) =>
      edge.to === apply ? nodes.map(({ id }) => ({ ...edge, to: id })) : edge,
    ),
  };
}

/** An issue or a sentence has none until its run has planned it. */
export function hasTasks({ run, source }: ItemStatus): boolean {
  return run !== null || source.kind === "plan";
}

const MOST_OPEN = 12;

/**
 * The numbers of the items whose tasks are drawn: all of a small batch, and those of a large one
 * that work or need someone. `chosen` is what the user opened or closed.
 */
export function openItems(
  { items, joint }: Pick<BatchStatus, "items" | "joint">,
  chosen: Readonly<Record<number, boolean>>,
): number[] {
  const wanted = items.filter((item) => item.withdrawn === null && hasTasks(item));
  const busy = [
    ...wanted.filter(({ state }) => state === "running"),
    ...wanted.filter(needsSomeone),
  ];
  const usual = new Set(items.length <= MOST_OPEN ? wanted : busy.slice(0, MOST_OPEN));
  const open = items.filter((item) => chosen[item.number] ?? usual.has(item));
  return [...open, ...(joint ? [joint] : [])].map(({ number }) => number);
}
