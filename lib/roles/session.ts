import { awaitsApply, landingObstacle } from "@/lib/open/results";
import { ok, type Refusal, type Result, refuse } from "@/lib/refusal";
import type { Step } from "@/lib/run/accept";
import { staleClaim } from "@/lib/run/accept-outside";
import { type Decision, emit } from "@/lib/run/acceptors";
import { explain } from "@/lib/run/attempts/failure";
import { startableWork } from "@/lib/run/attempts/starts";
import type { RunEvent } from "@/lib/run/events";
import { branchObstacle, claimableWork } from "@/lib/run/obstacles";
import { isHeldBySession, lastAttemptOf, wasClaimedBySession } from "@/lib/run/outside";
import { isSettled, nameOf, subtasksOf, userTasks } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { type Fence, nodeIdOf, statusOf, taskIdOf } from "./graph";

export const NO_SESSION: Refusal = {
  code: "no-session",
  message: "No session with roles is active here.",
  hint: "The orchestrator starts one with weft_start.",
};

/** The first step of whatever is decided on a view of the graph. */
export function inSession(expectedRevision?: number): (run: Run) => Decision {
  return (run) => {
    if (!run.roleSession?.active) return { ok: false, refusal: NO_SESSION };
    if ((expectedRevision ?? run.revision) === run.revision) return emit();
    const message = `The graph is at revision ${run.revision}, not ${expectedRevision}. Nothing was changed.`;
    return refuse("revision-conflict", message, "Call weft_read_graph, and decide again.");
  };
}

export function startSession(run: Run, goal: string): Decision {
  if (!run.roleSession?.active) return emit({ type: "role-session-started", goal });
  const message = `A session is active already: ${run.roleSession.goal}`;
  return refuse("session-active", message, "Take it over with weft_resume, or call weft_end.");
}

export function endSession(run: Run): Decision {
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
  const unrecorded = userTasks(run).filter(({ integration }) => integration !== null);
  return emit(...unrecorded.map(({ id }): RunEvent => ({ type: "integration-closed", work: id })), {
    type: "role-session-ended",
  });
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
    return found.ok ? emit() : found;
  };
}

/** The node to claim next: a repair, else the one with the longest chain behind it. */
export function nextToClaim(run: Run, only?: readonly string[]): Result<Work | null> {
  const refusal = branchObstacle(run);
  if (refusal) return { ok: false, refusal };
  const claimable = new Set(claimableWork(run).map(({ id }) => id));
  const isWanted = ({ id }: Work): boolean => only?.map(taskIdOf).includes(id) ?? true;
  return ok(startableWork(run).find((work) => claimable.has(work.id) && isWanted(work)) ?? null);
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

/** Takes a candidate back for the planner, unless it is landing. */
export function holdBack(run: Run, work: Work, question: string): Decision {
  if (work.phase === "done" || run.announced?.work === work.id) {
    const hint =
      "Record the outcome `success`. The planner can reopen it with what is still wanted.";
    return refuse("wrong-state", `${nameOf(work)} has already landed.`, hint);
  }
  const closed: RunEvent = { type: "integration-closed", work: work.id };
  if (work.phase === "cancelled") return emit(closed);
  return emit({ type: "work-blocked", work: work.id, question }, closed);
}

/** An integrator may turn a candidate down. Any other outcome must be the one that Weft saw. */
export function recordOutcome(
  run: Run,
  work: Work,
  { kind, reason }: { kind: NonNullable<IntegrationState["outcome"]>; reason?: string },
): Decision {
  const seen = integrationState(run, work);
  if (kind === seen.outcome) return emit({ type: "integration-closed", work: work.id });
  if (kind === "candidate_rejected" || kind === "integration_state_uncertain") {
    return holdBack(run, work, `The integrator reports ${kind}. ${reason ?? ""}`.trim());
  }
  const hint = seen.outcome ? `Record \`${seen.outcome}\`.` : "Call weft_advance_integration.";
  return refuse("not-observed", `Weft did not see the outcome ${kind}. ${seen.message}`, hint);
}

/** Gives the candidate up to be claimed again. One on the train goes on without its integrator. */
export function abandonIntegration(work: Work): Decision {
  return emit({ type: "integration-closed", work: work.id });
}
