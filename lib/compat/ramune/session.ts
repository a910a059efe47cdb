import type { TaskId } from "@/lib/plan/plan";
import { ok, type Refusal, type Result, refuse } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { explain } from "@/lib/run/attempts/failure";
import { staleClaim } from "@/lib/run/attempts/results";
import { inStartingOrder } from "@/lib/run/attempts/starts";
import { blockerToBegin } from "@/lib/run/blockers";
import { landingObstacle } from "@/lib/run/delivery/target";
import {
  awaitsApply,
  isSettled,
  lastAttemptOf,
  nameOf,
  subtasksOf,
  userTasks,
} from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import {
  type Fence,
  isHeldBySession,
  nodeIdOf,
  statusOf,
  taskIdOf,
  wasClaimedBySession,
} from "./graph";

export const NO_SESSION: Refusal = {
  code: "no-session",
  message: "No session with roles is active here.",
  hint: "The orchestrator starts one with weft_start.",
};

/** The first step of whatever is decided on a view of the graph. */
export function inSession(expectedRevision?: number): (run: Run) => Result<Step[]> {
  return (run) => {
    if (!run.roleSession?.active) return { ok: false, refusal: NO_SESSION };
    if ((expectedRevision ?? run.revision) === run.revision) return ok([]);
    const message = `The graph is at revision ${run.revision}, not ${expectedRevision}. Nothing was changed.`;
    return refuse("revision-conflict", message, "Call weft_read_graph, and decide again.");
  };
}

export function endSession(run: Run): Result<Step[]> {
  const busy = userTasks(run).filter(
    (work) =>
      wasClaimedBySession(run, work) &&
      ["running", "awaiting_integration", "integrating"].includes(statusOf(run, work)),
  );
  if (busy.length > 0) {
    const nodes = listed(busy.map((work) => `${nodeIdOf(run, work)} (${statusOf(run, work)})`));
    const hint = "Let them finish and integrate them; or abandon their claims, and abort them.";
    return refuse("session-busy", `These nodes are still under way: ${nodes}.`, hint);
  }
  return ok([{ type: "end-session" }]);
}

/** The work that a current fence is for, and which kind of claim it is. */
export function checkFence(
  run: Run,
  fence: Fence,
): Result<{ work: Work; of: "work" | "integration" }> {
  if (!run.roleSession?.active) return { ok: false, refusal: staleClaim(fence.id) };
  const work = run.work.get(taskIdOf(fence.node_id));
  const isOfNow = fence.run_id === run.id && fence.epoch === run.roleSession.epoch;
  if (work && isOfNow && work.integration?.id === fence.id) return ok({ work, of: "integration" });
  if (work && isOfNow && work.current === fence.id && isHeldBySession(run, work)) {
    return ok({ work, of: "work" });
  }
  return { ok: false, refusal: staleClaim(fence.id) };
}

/** Like `checkFence`, where only one kind of claim will do. */
export function fenced(run: Run, fence: Fence, of: "work" | "integration"): Result<Work> {
  const found = checkFence(run, fence);
  if (!found.ok) return found;
  if (found.value.of === of) return ok(found.value.work);
  const source = of === "work" ? "weft_claim_ready" : "weft_claim_integration";
  const message = `${fence.id} is another kind of claim.`;
  return refuse("wrong-fence", message, `Use the fence that ${source} gave.`);
}

export function whileFenced(fence: Fence, of: "work" | "integration"): Step {
  return (run) => {
    const found = fenced(run, fence, of);
    return found.ok ? ok([]) : found;
  };
}

/** Claims the next node that is ready: a repair, else the one with the longest chain behind it. */
export function claimNext(holder: string, only?: readonly string[]): Step {
  return (run) => {
    for (const work of inStartingOrder(run)) {
      if (work.control.starts !== "manual" || only?.map(taskIdOf).includes(work.id) === false)
        continue;
      const blocker = blockerToBegin(run, work);
      // New commits hold every node back, and the refusal says what to do about them.
      const isToTry = !blocker || blocker.on === "target" || blocker.on === "branch";
      if (isToTry) return ok([{ type: "take", work: work.id, holder }]);
    }
    return ok([]);
  };
}

export function nextToIntegrate(run: Run, node?: string): Work | null {
  const awaiting = userTasks(run).filter(
    (work) =>
      statusOf(run, work) === "awaiting_integration" &&
      (node === undefined ? wasClaimedBySession(run, work) : work.id === taskIdOf(node)) &&
      subtasksOf(run, work).every(isSettled),
  );
  const handedInAt = (work: Work): number => lastAttemptOf(run, work)?.endedAt ?? 0;
  return awaiting.sort((a, b) => handedInAt(a) - handedInAt(b))[0] ?? null;
}

export const INTEGRATION_OUTCOMES = [
  "success",
  "conflict",
  "verification_failed",
  "candidate_rejected",
  "integration_state_uncertain",
] as const;

export interface IntegrationState {
  /** Null until there is one. */
  outcome: (typeof INTEGRATION_OUTCOMES)[number] | null;
  stage: "claimed" | "integrating" | "finished";
  message: string;
  commit: string | null;
}

/** What Weft itself has seen of a candidate. No agent's word enters into it. */
export function integrationState(run: Run, work: Work): IntegrationState {
  const { commit, setback } = work;
  const finished = (outcome: IntegrationState["outcome"], message: string): IntegrationState => ({
    stage: "finished",
    outcome,
    message,
    commit,
  });
  if (work.phase === "ready" && work.control.lands === "manual") {
    return { stage: "claimed", outcome: null, message: "It has not been advanced.", commit };
  }
  if (work.phase === "ready" || work.phase === "landing" || awaitsApply(run, work)) {
    const message = landingObstacle(run) ?? "Weft is merging and gating it.";
    return { stage: "integrating", outcome: null, message, commit };
  }
  if (work.phase === "done") return finished("success", `${nameOf(work)} has landed.`);
  if (!setback || work.phase === "cancelled") {
    return finished("candidate_rejected", work.cancelReason ?? work.question ?? "It was reopened.");
  }
  return finished(
    setback.reason === "conflict" ? "conflict" : "verification_failed",
    explain(setback),
  );
}

export function holdBack(work: TaskId, question: string): Step[] {
  return [
    { type: "hold-back", work, question },
    { type: "close-integration", work },
  ];
}

/** An integrator may turn a candidate down. Any other outcome must be the one that Weft saw. */
export function recordOutcome(
  run: Run,
  work: Work,
  { kind, reason }: { kind: NonNullable<IntegrationState["outcome"]>; reason?: string },
): Result<Step[]> {
  const seen = integrationState(run, work);
  if (kind === seen.outcome) return ok([{ type: "close-integration", work: work.id }]);
  if (kind === "candidate_rejected" || kind === "integration_state_uncertain") {
    return ok(holdBack(work.id, `The integrator reports ${kind}. ${reason ?? ""}`.trim()));
  }
  const hint = seen.outcome ? `Record \`${seen.outcome}\`.` : "Call weft_advance_integration.";
  return refuse("not-observed", `Weft did not see the outcome ${kind}. ${seen.message}`, hint);
}
