import type { TaskId } from "@/lib/plan/plan";
import { ok, type Result, refuse } from "@/lib/refusal";
import type { Acceptors, Decision } from "./acceptors";
import { type Actor, actorName, type Capacity, capacityOf, forbidden, RIGHTS } from "./actors";
import { type ControlIntent, controlAcceptors } from "./attempts/control";
import { type MessageIntent, messageAcceptors } from "./attempts/messages";
import { type ResultIntent, resultAcceptors } from "./attempts/results";
import { type SteeringIntent, steeringAcceptors } from "./attempts/steering";
import { openContestOf } from "./candidates/queries";
import { type ClientIntent, clientAcceptors } from "./clients/accept";
import { type DeliveryIntent, deliveryAcceptors } from "./delivery/accept";
import { type DrivingIntent, drivingAcceptors } from "./driving/accept";
import type { RunEvent } from "./events";
import { type FleetIntent, fleetAcceptors } from "./fleet/fleet";
import { after } from "./fold";
import { type GraphIntent, graphAcceptors } from "./graph/accept";
import { gateChanges } from "./graph/gate-changes";
import { differs } from "./graph/task-edit";
import { type LockstepIntent, lockstepAcceptors } from "./lockstep/lockstep";
import { type FollowUpIntent, followUpAcceptors } from "./notes/follow-ups";
import { type PlanningIntent, planningAcceptors } from "./planning/accept";
import { type PoolIntent, poolAcceptors } from "./pool/pool";
import { isGateRed, isStandIn } from "./queries";
import { type ReviewIntent, reviewAcceptors } from "./review/accept";
import { type ProofIntent, proofAcceptors } from "./review/proof";
import type { Origin, Run } from "./state";
import { type TrainIntent, trainAcceptors } from "./train/accept";

export type Intent =
  | DrivingIntent
  | PlanningIntent
  | GraphIntent
  | FollowUpIntent
  | ControlIntent
  | ResultIntent
  | SteeringIntent
  | MessageIntent
  | TrainIntent
  | ReviewIntent
  | ProofIntent
  | DeliveryIntent
  | PoolIntent
  | LockstepIntent
  | ClientIntent
  | FleetIntent;

export const ACCEPTORS: Acceptors<Intent> = {
  ...drivingAcceptors,
  ...planningAcceptors,
  ...graphAcceptors,
  ...followUpAcceptors,
  ...controlAcceptors,
  ...resultAcceptors,
  ...steeringAcceptors,
  ...messageAcceptors,
  ...trainAcceptors,
  ...reviewAcceptors,
  ...proofAcceptors,
  ...deliveryAcceptors,
  ...poolAcceptors,
  ...lockstepAcceptors,
  ...clientAcceptors,
  ...fleetAcceptors,
};

function hasRight(actor: Actor, right: string): boolean {
  const rights: Record<string, readonly Capacity[]> = RIGHTS;
  return (rights[right] ?? ["driver"]).includes(capacityOf(actor));
}

/** An agent reaches only the subtasks that were added below its own, and none of the user's plan. */
function isWithinReach(run: Run, actor: Actor, intent: Intent): boolean {
  if (actor.kind !== "agent") return true;
  if (actor.run !== run.id) return false;
  const isOwn = (id: TaskId | null | undefined): boolean => {
    const work = run.work.get(id ?? "");
    if (!work || work.planned || work.joined) return false;
    return work.task.parent === actor.task || isOwn(work.task.parent);
  };
  if (intent.type === "add-tasks") {
    // A task that waits for a person's word costs nothing and lands nothing.
    const waits = intent.control.starts === "manual" && intent.control.lands === "manual";
    return intent.tasks.every(
      ({ parent }) => parent === actor.task || isOwn(parent) || (waits && parent === undefined),
    );
  }
  if ("attempt" in intent) return isOwn(run.attempts.get(intent.attempt)?.work);
  return "work" in intent && isOwn(intent.work);
}

/** What it added would be paid for, and would land, even if its candidate lost. */
function isInContest(run: Run, actor: Actor): boolean {
  const work = actor.kind === "agent" && actor.run === run.id && run.work.get(actor.task ?? "");
  return work ? isStandIn(work) || openContestOf(work) !== null : false;
}

/** The one way in: gives the events that an actor's intent comes to, or a refusal. */
export function accept(run: Run, actor: Actor, intent: Intent, now: number): Decision {
  const mayNot = (what: string): Decision => ({ ok: false, refusal: forbidden(actor, what) });
  const verb = intent.type.replace("-", " the ");
  if (!hasRight(actor, intent.type)) return mayNot(verb);
  if (intent.type === "add-tasks" && isInContest(run, actor)) {
    const message = "This task has several candidates, so none of their agents can add tasks.";
    const hint = 'Build the whole task yourself, and name any other work under "followUps".';
    return refuse("wrong-state", message, hint);
  }
  if (!isWithinReach(run, actor, intent))
    return mayNot("steer a task that is not the agent's own subtask");

  const decide = ACCEPTORS[intent.type] as (run: Run, intent: Intent, now: number) => Decision;
  const decision = decide(run, intent, now);
  if (!decision.ok || actor.kind === "driver") return decision;
  // Work that an agent adds is paid from the budget that the agent is under.
  const events = decision.value.filter(
    ({ type }) => actor.kind !== "agent" || type !== "budget-renewed",
  );
  const approves = events.some(({ type }) => type === "approved");
  if (approves && isGateRed(run) && !hasRight(actor, "approve-red-gate")) {
    return mayNot("approve a result that fails the gate");
  }
  const changes = gateChanges(run, events, intent.type === "add-tasks" ? intent.tasks : []);
  // What is read again from disk is the user's own, unless a flag came with it.
  const flagged = ({ overrides }: Origin): unknown => [
    overrides.validate,
    overrides.reviewers,
    overrides.reviewersFile,
  ];
  const isFromFile =
    "reread" in intent &&
    !differs(flagged(run.origin), flagged(intent.reread?.origin ?? run.origin));
  if (changes.length > 0 && !isFromFile && !hasRight(actor, "change-gate")) {
    return mayNot("change a gate or the reviewers");
  }
  const by = actorName(actor);
  const notices = changes.map(
    ({ what, work }): RunEvent => ({
      type: "noticed",
      text: `${isFromFile ? "An edit on disk" : by} ${what}.`,
      work,
    }),
  );
  return ok([...events, ...notices].map((event) => ({ ...event, by })));
}

/** An intent, or a choice of intents that depends on what the steps before it did. */
export type Step = Intent | ((run: Run) => Result<readonly Step[]>);

/** Accepts every step in turn, or none. */
export function acceptAll(run: Run, actor: Actor, steps: readonly Step[], now: number): Decision {
  const events: RunEvent[] = [];
  let next = run;
  let decided: RunEvent[] = [];
  for (const step of steps) {
    next = after(next, decided, now);
    const chosen = typeof step === "function" ? step(next) : ok([]);
    if (!chosen.ok) return chosen;
    const decision =
      typeof step === "function"
        ? acceptAll(next, actor, chosen.value, now)
        : accept(next, actor, step, now);
    if (!decision.ok) return decision;
    decided = decision.value;
    events.push(...decided);
  }
  return ok(events);
}
