import type { TaskId } from "@/lib/plan/plan";
import { isInLineForGate } from "@/lib/run/blockers";
import { asShown, tallyOf } from "@/lib/run/candidates/progress";
import { judgeOf, openContestOf, standInsOf } from "@/lib/run/candidates/queries";
import { isQueued } from "@/lib/run/fleet/fleet";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { isPlanOpen, plannedTasks, plannersOf } from "@/lib/run/planning/queries";
import { isUngated } from "@/lib/run/policy";
import {
  currentRound,
  dependenciesOf,
  hasBegun,
  isApplied,
  isSerious,
  lastAttemptOf,
  openFindings,
  perGraph,
  workOf,
} from "@/lib/run/queries";
import { type Check, plannedChecks, skippedChecks } from "@/lib/run/review/checks";
import { isDismissed } from "@/lib/run/review/outcome";
import { isProving } from "@/lib/run/review/proof";
import { reviewStage } from "@/lib/run/review/rounds";
import type { Standing } from "@/lib/run/standing";
import type { Run, Work } from "@/lib/run/state";
import { counted, listed, shortSha } from "@/lib/words";
import { type Graph, type GraphEdge, type GraphNode, type NodeKind, planGraph } from "./graph";
import {
  isResolverNeeded,
  nodeOfCheck,
  nodeOfFinding,
  resolverId,
  stepId,
  worksOfNode,
} from "./graph-nodes";
import { proofFace } from "./graph-proof";
import { hasAnythingToShow } from "./proof";

type Face = Pick<GraphNode, "state" | "detail"> & { since?: number; attempt?: string };

const plannedGraph = perGraph(planGraph);

const VERBS = {
  worker: "Working",
  resolver: "Resolving a conflict",
  reviewer: "Reviewing",
  tester: "Testing",
  fixer: "Fixing",
  planner: "Planning",
  judge: "Judging the candidates",
};

function runningFace(run: Run, work: Work): Face {
  const attempt = run.attempts.get(work.current ?? "");
  if (!attempt) return { state: "running", detail: "Working" };
  if (attempt.holder) {
    const state = attempt.by === "person" ? "waiting" : "running";
    return { state, detail: `Claimed by ${attempt.holder}` };
  }
  if (isQueued(run, attempt)) return { state: "pending", detail: "Waits for a worker" };
  const again = attempt.number > 1 && !attempt.rewords ? `, attempt ${attempt.number}` : "";
  const verb = attempt.rewords ? "Rewording its commit" : VERBS[attempt.role];
  return {
    state: "running",
    detail: verb + (attempt.worker ? ` on ${attempt.worker}` : "") + again,
    since: attempt.startedAt,
    attempt: attempt.id,
  };
}

function landingFace(run: Run, work: Work): Face {
  const gate = run.gates.get(run.train.find((car) => car.work === work.id)?.gate ?? "");
  if (gate && isQueued(run, gate))
    return { state: "landing", detail: "Its gate waits for a worker" };
  if (gate?.endedAt === null)
    return { state: "landing", detail: "At the gate", since: gate.startedAt };
  return { state: "landing", detail: "In line to land" };
}

function readyFace(run: Run, work: Work): Face {
  if (work.control.lands === "manual") return { state: "waiting", detail: "Waits to be merged" };
  const isInLine = isInLineForGate(run, work);
  return { state: "landing", detail: isInLine ? "In line for the gate" : "Ready to land" };
}

function pendingFace(run: Run, work: Work): Face {
  if (work.kind === "task" && isPlanOpen(run)) return { state: "pending", detail: "Proposed" };
  const unmet = dependenciesOf(run, work).filter(({ phase }) => phase !== "done");
  if (unmet.length > 0)
    return {
      state: "pending",
      detail: `Waits for ${listed(
        unmet.map(({ id }) => id),
        3,
      )}`,
    };
  if (lastAttemptOf(run, work)?.outcome?.kind === "interrupted") {
    return { state: "stopped", detail: "Stopped, edits kept" };
  }
  if (work.control.starts === "manual") return { state: "pending", detail: "Waits to be started" };
  if (run.ceilings.agents) return { state: "pending", detail: "Waits for a shared limit" };
  return { state: "pending", detail: work.attempts.length > 0 ? "Queued to try again" : "Queued" };
}

function doneDetail(work: Work): string {
  if (work.commit) return `Landed ${shortSha(work.commit)}`;
  return hasBegun(work) ? "Done, nothing to land" : "Already done";
}

function contestFace(run: Run, task: Work): Face {
  const judge = judgeOf(run, openContestOf(task));
  if (judge) return workFace(run, judge);
  const { phase, question } = asShown(run, task);
  const detail = `Candidates: ${tallyOf(run, task)}`;
  if (question !== null) return { state: "waiting", detail };
  if (phase === "pending") return { state: "pending", detail };
  const starts = standInsOf(run, task).flatMap((each) => lastAttemptOf(run, each)?.startedAt ?? []);
  return { state: "running", detail, since: Math.min(...starts) };
}

function workFace(run: Run, work: Work): Face {
  switch (work.phase) {
    case "pending":
      return openContestOf(work) ? contestFace(run, work) : pendingFace(run, work);
    case "running":
      return runningFace(run, work);
    case "ready":
      return readyFace(run, work);
    case "landing":
      return landingFace(run, work);
    case "blocked":
      return {
        state: "waiting",
        detail: work.rewording ? "Needs a commit message" : "Asks a question",
      };
    case "failed":
      return {
        state: "failed",
        detail: work.setback?.reason === "gate-failed" ? "Failed the gate" : "Failed",
      };
    case "cancelled":
      return { state: "skipped", detail: "Skipped" };
    case "done":
      return { state: "done", detail: doneDetail(work) };
  }
}

function plannerFace(run: Run, latest: Work): Face {
  switch (run.planning?.stage) {
    case "proposed":
      return { state: "waiting", detail: "Waits for your approval" };
    case "accepted":
      return { state: "done", detail: `Planned ${counted(plannedTasks(run).length, "task")}` };
    default:
      return workFace(run, latest);
  }
}

function resolverFace(run: Run, work: Work): Face {
  return work.conflicts.length > 0
    ? workFace(run, work)
    : { state: "done", detail: "Conflict resolved" };
}

function validateFace(run: Run): Face {
  if (isUngated(run)) {
    const detail = isJointRound(run) ? "Left to each repository" : "Ungated: no commands";
    return { state: "skipped", detail };
  }
  const round = currentRound(run);
  const gate = run.gates.get(round?.gate ?? "");
  if (!gate?.result) {
    return gate
      ? { state: "running", detail: "Gating the whole", since: gate.startedAt }
      : { state: "pending", detail: "The gate on the whole" };
  }
  if (gate.result.kind === "dropped") return { state: "stopped", detail: "Stopped" };
  if (gate.result.kind === "failed") return { state: "failed", detail: "Failed" };
  if (gate.result.flaky) return { state: "partial", detail: "Passed on a rerun" };
  const { length } = gate.result.warnings;
  return length > 0
    ? { state: "partial", detail: `Passed; ${counted(length, "advisory", "advisories")} failed` }
    : { state: "done", detail: "Passed" };
}

function reviewFace(run: Run, check: Check, standing: Standing): Face {
  const role = check.kind === "review" ? "reviewer" : "tester";
  const round = currentRound(run);
  const id = round?.checks[check.id];
  if (!id) {
    if (round && skippedChecks(run).some((skipped) => skipped.id === check.id))
      return { state: "skipped", detail: "None of its files changed" };
    if (standing.state === "done") return { state: "skipped", detail: "Not run" };
    if (round?.gateVerdict === "passed" && isProving(round)) {
      return { state: "pending", detail: "Waits for the proof" };
    }
    return {
      state: "pending",
      detail: role === "reviewer" ? "Reads the diff" : "Tries the result",
    };
  }
  const work = workOf(run, id);
  if (work.phase !== "done") return workFace(run, work);
  const open = openFindings(run).filter(
    (found) => nodeOfFinding(found) === nodeOfCheck(check),
  ).length;
  if (open > 0) return { state: "failed", detail: `${counted(open, "finding")} to fix` };
  const dismissed = [...run.findings.values()].filter(
    (found) =>
      nodeOfFinding(found) === nodeOfCheck(check) && isSerious(found) && isDismissed(found),
  ).length;
  if (dismissed > 0)
    return { state: "partial", detail: `${counted(dismissed, "finding")} dismissed` };
  if (role === "reviewer") return { state: "done", detail: "Nothing blocking" };
  if (round.couldNotRun) return { state: "partial", detail: "Could not run the product" };
  if (round.nothingToRun) return { state: "skipped", detail: "Found nothing to run" };
  if (round.commands?.count === 0) return { state: "partial", detail: "Ran no command" };
  const passed = round.cases.filter(({ result }) => result === "pass").length;
  return {
    state: passed < round.cases.length ? "partial" : "done",
    detail:
      round.cases.length > 0
        ? `${passed} of ${counted(round.cases.length, "case")} passed`
        : "Nothing blocking",
  };
}

function fixerFace(run: Run): Face {
  const passes = worksOfNode(run, stepId("fixer"));
  const latest = passes.at(-1);
  if (latest && latest.phase !== "done") return workFace(run, latest);
  const { at } = reviewStage(run);
  if (at === "exhausted") return { state: "failed", detail: "No fix passes left" };
  if (latest) return { state: "done", detail: counted(passes.length, "fix pass", "fix passes") };
  return at === "passed" || at === "person"
    ? { state: "skipped", detail: "Nothing to fix" }
    : { state: "pending", detail: "If anything is found" };
}

function approvalFace(run: Run, standing: Standing): Face {
  if (run.approval) return { state: "done", detail: `Approved ${shortSha(run.approval.commit)}` };
  return standing.waitingFor === "review"
    ? { state: "waiting", detail: "Waits for you" }
    : { state: "pending", detail: "Before anything is applied" };
}

function applyFace(run: Run, standing: Standing): Face {
  if (standing.move?.to === "see-batch")
    return { state: "pending", detail: "With the whole project" };
  if (isJointRound(run) && standing.waitingFor !== "apply")
    return { state: run.applied ? "done" : "pending", detail: "In each repository" };
  if (standing.waitingFor === "apply") return { state: "waiting", detail: "Waits for you" };
  if (isApplied(run)) return { state: "done", detail: `Applied to ${run.target}` };
  if (run.settings.apply === "none")
    return { state: "skipped", detail: "Stays on the run's branch" };
  return standing.state === "done"
    ? { state: "skipped", detail: "Nothing to apply" }
    : { state: "pending", detail: `To ${run.target}` };
}

type Step = [kind: NodeKind, title: string, face: Face, id?: string];

function checkStep(run: Run, check: Check, standing: Standing): Step {
  const [kind, usual] =
    check.kind === "review" ? (["reviewer", "Reviewer"] as const) : (["tester", "Tester"] as const);
  return [
    kind,
    check.own ? check.title : usual,
    reviewFace(run, check, standing),
    nodeOfCheck(check),
  ];
}

/** What follows the tasks, row by row. Each shows its latest round, so the shape stays put. */
function closingRows(run: Run, standing: Standing): Step[][] {
  const apply: Step = ["apply", "Apply", applyFace(run, standing)];
  if (run.policy.name === "open" && run.rounds.length === 0) return [[apply]];
  const merge = worksOfNode(run, stepId("merge")).at(-1);
  const asksPerson = run.settings.humanReview || run.approval || standing.waitingFor === "review";
  const rows: Step[][] = [
    [["validate", "Validate", validateFace(run)]],
    run.rounds.some(({ proof }) => hasAnythingToShow(proof))
      ? [["proof", "Proof", proofFace(run)]]
      : [],
    plannedChecks(run.settings).map((check) => checkStep(run, check, standing)),
    [["fixer", "Fixer", fixerFace(run)]],
    asksPerson ? [["approval", "Your approval", approvalFace(run, standing)]] : [],
    merge ? [["merge", merge.task.title, workFace(run, merge)]] : [],
    [apply],
  ];
  return rows.filter((row) => row.length > 0);
}

/**
 * The run as a graph: its tasks, a resolver after each that met a conflict, and Weft's own steps.
 * `actions` says what each live attempt is doing.
 */
export function runGraph(
  run: Run,
  standing: Standing,
  actions: Record<string, string> = {},
): Graph {
  const nodes: GraphNode[] = [];
  const edges: GraphEdge[] = [];
  const add = (node: Pick<GraphNode, "id" | "kind" | "title" | "critical">, face: Face): void => {
    // The log of a run whose driver died still says that things are under way.
    const isCutOff =
      standing.state !== "running" && (face.state === "running" || face.state === "landing");
    const shown: Face = isCutOff
      ? { state: "stopped", detail: standing.state === "interrupted" ? "Interrupted" : face.detail }
      : face;
    const { state, detail, since = null, attempt = "" } = shown;
    nodes.push({ ...node, state, detail: actions[attempt] || detail, since });
  };

  const plan = plannedGraph(run);
  const planner = plannersOf(run).at(-1);
  const planning = planner ? [stepId("planner")] : [];
  if (planner) {
    const id = stepId("planner");
    add({ id, kind: "planner", title: "Planner", critical: false }, plannerFace(run, planner));
    const followers = new Set(plan.edges.map(({ to }) => to));
    for (const node of plan.nodes.filter((each) => !followers.has(each.id))) {
      edges.push({ from: id, to: node.id, critical: false });
    }
  }
  const exits = new Map<TaskId, string>();
  for (const node of plan.nodes) {
    const work = workOf(run, node.id);
    // While a resolver works, its own node says what it does.
    add(node, { ...workFace(run, work), ...(work.conflicts.length > 0 && { attempt: undefined }) });
    if (!isResolverNeeded(run, work)) continue;
    const id = resolverId(work.id);
    add(
      { ...node, id, kind: "resolver", title: `Resolver for ${work.id}` },
      resolverFace(run, work),
    );
    edges.push({ from: work.id, to: id, critical: node.critical });
    exits.set(work.id, id);
  }
  const exitOf = (id: TaskId): string => exits.get(id) ?? id;
  for (const edge of plan.edges) edges.push({ ...edge, from: exitOf(edge.from) });

  const needed = new Set(plan.edges.map(({ from }) => from));
  const last = plan.nodes.filter(({ id }) => !needed.has(id)).map(({ id }) => exitOf(id));
  let above = last.length > 0 ? last : planning;
  for (const row of closingRows(run, standing)) {
    for (const [kind, title, face, id = stepId(kind)] of row) {
      add({ id, kind, title, critical: false }, face);
      for (const from of above) edges.push({ from, to: id, critical: false });
    }
    above = row.map(([kind, , , id]) => id ?? stepId(kind));
  }
  return { nodes, edges };
}
