import { refuse } from "@/lib/refusal";
import { type Acceptors, type Decision, emit, stale } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { nextWorkId } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { unfinishedPlanners } from "./queries";
import type { Planning } from "./types";

/** What is said of the plan of a run that began with a request. */
export type PlanningIntent =
  /** In place of `load-plan`. */
  | { type: "request-plan"; unseen: boolean }
  | { type: "approve-plan" }
  | { type: "replan"; objection: string }
  | { type: "edit-spec"; text: string }
  | { type: "save-plan"; planPath: string; specPath: string | null };

export function noPlanner(run: Run): ReturnType<typeof refuse> {
  const hint = '`weft do "WHAT YOU WANT"` starts a run with one.';
  return refuse("no-planner", `Run ${run.id} has no planner.`, hint);
}

export function stillPlanning(run: Run): ReturnType<typeof refuse> {
  const hint = `Run \`weft status ${run.id}\` to see how far it is.`;
  return refuse("not-ready", "The planner has not finished its plan.", hint);
}

function alreadyAccepted(): Decision {
  const hint = "Edit, add or skip single tasks instead.";
  return refuse("wrong-state", "The plan was accepted, and is being built.", hint);
}

function withPlanning(run: Run, decide: (planning: Planning) => Decision): Decision {
  return run.planning ? decide(run.planning) : noPlanner(run);
}

function stopPlanners(run: Run, reason: string): RunEvent[] {
  return unfinishedPlanners(run).map(({ id }) => ({ type: "work-cancelled", work: id, reason }));
}

/** The earlier plan stays until a new one has come, so it can still be approved if none does. */
function approve(run: Run, { stage }: Planning): Decision {
  if (stage === "accepted") return emit();
  if (run.tasks.length === 0) return stillPlanning(run);
  return emit(...stopPlanners(run, "The earlier plan was approved."), { type: "plan-accepted" });
}

function replan(run: Run, { stage, objections }: Planning, objection: string): Decision {
  if (stage === "accepted") return alreadyAccepted();
  if (stage === "writing" && objections.at(-1) === objection) return emit();
  return emit(...stopPlanners(run, "Another plan was asked for."), {
    type: "plan-requested",
    work: nextWorkId(run, "plan"),
    unseen: false,
    objection,
  });
}

function editSpec(run: Run, { stage }: Planning, text: string): Decision {
  if (stage === "accepted") return alreadyAccepted();
  if (stage === "writing") return stillPlanning(run);
  return text === run.inputs.spec?.text ? emit() : emit({ type: "spec-edited", text });
}

export const planningAcceptors: Acceptors<PlanningIntent> = {
  "request-plan": (run, { unseen }) =>
    run.revision > 0 || run.planning
      ? stale("The request")
      : emit({ type: "plan-requested", work: nextWorkId(run, "plan"), unseen, objection: null }),

  "approve-plan": (run) => withPlanning(run, (planning) => approve(run, planning)),

  replan: (run, { objection }) => withPlanning(run, (planning) => replan(run, planning, objection)),

  "edit-spec": (run, { text }) => withPlanning(run, (planning) => editSpec(run, planning, text)),

  "save-plan": (run, { planPath, specPath }) =>
    withPlanning(run, ({ stage }) =>
      stage === "writing" ? stillPlanning(run) : emit({ type: "plan-saved", planPath, specPath }),
    ),
};
