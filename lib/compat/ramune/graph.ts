import { RESERVED_ID_PREFIX, type TaskId } from "@/lib/plan/plan";
import { explain } from "@/lib/run/attempts/failure";
import { landingObstacle } from "@/lib/run/delivery/target";
import { attemptsOf, awaitsApply, isSettled, lastAttemptOf, userTasks } from "@/lib/run/queries";
import type { Run, Sha, Work } from "@/lib/run/state";
import { waitOf } from "@/lib/run/waits";
import { listed } from "@/lib/words";

export const START = "start";
export const END = "end";
const RESOLUTION = `${RESERVED_ID_PREFIX}resolve:`;

/** Proves that a result comes from the claim that is current. */
export interface Fence {
  id: string;
  node_id: string;
  run_id: string;
  epoch: number;
}

export type NodeStatus =
  "pending" | "running" | "awaiting_integration" | "integrating" | "blocked" | "aborted" | "done";

export interface TaskNode {
  kind: "task";
  id: string;
  title: string;
  deps: string[];
  effect: "read_only" | "repository_change";
  purpose: "planned" | "conflict_resolution";
  /** For a resolution node, the node whose conflict it settles. */
  resolves: string | null;
  status: NodeStatus;
  /** Why it is blocked, what it waits for, or why its last candidate came back. */
  message: string | null;
  resolutions: string[];
  result: string | null;
  files: string[];
  commit: Sha | null;
  assignment: { fence: Fence; holder: string; worktree: string | null } | null;
}

export interface Graph {
  revision: number;
  session: { state: "active" | "inactive"; goal: string | null; epoch: number };
  run_id: string | null;
  target: string | null;
  /** What keeps anything from landing until a person acts. */
  obstacle: string | null;
  nodes: (TaskNode | { kind: "boundary"; id: string; deps: string[] })[];
}

export function wasClaimedBySession(run: Run, work: Work): boolean {
  return lastAttemptOf(run, work)?.by === "client";
}

export function isHeldBySession(run: Run, work: Work): boolean {
  return work.phase === "running" && wasClaimedBySession(run, work);
}

/** The task that a node stands for. A resolution lands as the task whose conflict it settles. */
export function taskIdOf(node: string): TaskId {
  return node.startsWith(RESOLUTION) ? node.slice(RESOLUTION.length) : node;
}

function isResolving(run: Run, work: Work): boolean {
  if (isSettled(work)) return false;
  const isHandedIn = work.phase === "ready" || work.phase === "landing";
  return work.conflicts.length > 0 || (isHandedIn && lastAttemptOf(run, work)?.role === "resolver");
}

/** The node that is worked on now for this task. */
export function nodeIdOf(run: Run, work: Work): string {
  return isResolving(run, work) ? RESOLUTION + work.id : work.id;
}

export function fenceOf(run: Run, work: Work, id: string): Fence {
  return { id, node_id: nodeIdOf(run, work), run_id: run.id, epoch: run.roleSession?.epoch ?? 0 };
}

export function statusOf(run: Run, work: Work): NodeStatus {
  switch (work.phase) {
    case "pending":
    case "running":
      return work.phase;
    case "ready":
      return work.integration || work.control.lands === "auto"
        ? "integrating"
        : "awaiting_integration";
    case "landing":
      return "integrating";
    case "blocked":
    case "failed":
      return "blocked";
    case "cancelled":
      return "aborted";
    case "done":
      return awaitsApply(run, work) ? "integrating" : "done";
  }
}

function assignmentOf(run: Run, work: Work): TaskNode["assignment"] {
  const { integration } = work;
  if (integration && statusOf(run, work) === "integrating") {
    return {
      fence: fenceOf(run, work, integration.id),
      holder: integration.holder,
      worktree: null,
    };
  }
  const attempt = lastAttemptOf(run, work);
  if (!attempt?.holder || !isHeldBySession(run, work)) return null;
  const worktree = attempt.placement?.worktree ?? null;
  return { fence: fenceOf(run, work, attempt.id), holder: attempt.holder, worktree };
}

function nodesOf(run: Run, work: Work, wait: string | null): TaskNode[] {
  const node: TaskNode = {
    kind: "task",
    id: work.id,
    title: work.task.title,
    deps: work.task.dependencies.length > 0 ? work.task.dependencies : [START],
    effect: work.task.readOnly ? "read_only" : "repository_change",
    purpose: "planned",
    resolves: null,
    status: statusOf(run, work),
    message: work.question ?? work.cancelReason ?? (work.setback ? explain(work.setback) : wait),
    resolutions: work.answers.map(({ answer }) => answer),
    result: work.summary,
    files: work.saved?.files ?? [],
    commit: work.commit,
    assignment: assignmentOf(run, work),
  };
  const isOpen = isResolving(run, work);
  if (!isOpen && !attemptsOf(run, work).some(({ role }) => role === "resolver")) return [node];

  const resolution: TaskNode = {
    ...node,
    id: RESOLUTION + work.id,
    title: `Resolve the conflict of: ${node.title}`,
    purpose: "conflict_resolution",
    resolves: work.id,
  };
  const resolved = { ...node, deps: [...node.deps, resolution.id] };
  if (!isOpen)
    return [resolved, { ...resolution, status: "done", message: null, assignment: null }];
  const message = `It conflicts with landed work, and lands with ${resolution.id}. ${listed(work.conflicts)}`;
  return [
    { ...resolved, status: "blocked", message: message.trim(), assignment: null },
    resolution,
  ];
}

/** The open run as those who take roles see it. */
export function graphOf(run: Run | null, now: number): Graph {
  const tasks = run
    ? userTasks(run).flatMap((work) => nodesOf(run, work, waitOf(run, work, now)))
    : [];
  const needed = new Set(tasks.flatMap(({ deps }) => deps));
  const last = tasks.filter(({ id }) => !needed.has(id)).map(({ id }) => id);
  const session = run?.roleSession;
  return {
    revision: run?.revision ?? 0,
    session: {
      state: session?.active ? "active" : "inactive",
      goal: session?.goal ?? null,
      epoch: session?.epoch ?? 0,
    },
    run_id: run?.id ?? null,
    target: run?.target ?? null,
    obstacle: run && landingObstacle(run),
    nodes: [
      { kind: "boundary", id: START, deps: [] },
      ...tasks,
      { kind: "boundary", id: END, deps: last.length > 0 ? last : [START] },
    ],
  };
}
