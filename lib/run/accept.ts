import { type DriverIntent, driverAcceptors } from "./accept-driver";
import { type OutsideIntent, outsideAcceptors } from "./accept-outside";
import { type SteeringIntent, steeringAcceptors } from "./accept-steering";
import { type TakeoverIntent, takeoverAcceptors } from "./accept-takeover";
import { type Acceptors, type Decision, emit } from "./acceptors";
import { type PullRequestIntent, pullRequestAcceptors } from "./delivery/feedback";
import type { RunEvent } from "./events";
import { type FleetIntent, fleetAcceptors } from "./fleet/fleet";
import { fold, record } from "./fold";
import { type EditIntent, editAcceptors } from "./graph/edit";
import { type ReviewIntent, reviewAcceptors } from "./review/accept";
import type { Run } from "./state";

export type Intent =
  | DriverIntent
  | SteeringIntent
  | EditIntent
  | ReviewIntent
  | PullRequestIntent
  | OutsideIntent
  | FleetIntent
  | TakeoverIntent;

const acceptors: Acceptors<Intent> = {
  ...driverAcceptors,
  ...steeringAcceptors,
  ...editAcceptors,
  ...reviewAcceptors,
  ...pullRequestAcceptors,
  ...outsideAcceptors,
  ...fleetAcceptors,
  ...takeoverAcceptors,
};

/** Gives the events that an intent comes to, or a refusal. */
export function accept(run: Run, intent: Intent, now: number): Decision {
  const decide = acceptors[intent.type] as (run: Run, intent: Intent, now: number) => Decision;
  return decide(run, intent, now);
}

/** An intent, or a decision that depends on what the steps before it did. */
export type Step = Intent | ((run: Run) => Decision);

/** Accepts every step in turn, or none. */
export function acceptAll(run: Run, steps: readonly Step[], now: number): Decision {
  const events: RunEvent[] = [];
  let next = run;
  for (const step of steps) {
    const decision = typeof step === "function" ? step(next) : accept(next, step, now);
    if (!decision.ok) return decision;
    events.push(...decision.value);
    next = fold(next, record(next, decision.value, now));
  }
  return emit(...events);
}
