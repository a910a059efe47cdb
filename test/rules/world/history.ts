// One history: chance picks each step until the run has finished.
import { isPublishable } from "@/lib/run/delivery/pull-request";
import { NO_CEILINGS } from "@/lib/run/pool/types";
import { pendingMerge } from "@/lib/run/queries";
import { effectsOf, schedule } from "@/lib/run/schedule";
import { standing } from "@/lib/run/standing";
import { ACTORS, REQUESTS } from "../intents";
import { perform, restartDriver, takeUpTarget } from "./driver";
import { jobSteps, reachTimeLimit } from "./jobs";
import { follow, getFeedback, meddle, sendAnything } from "./people";
import type { World } from "./world";

/** One thing happens. False once nothing is left to do. */
function step(world: World) {
  world.model.now += 1 + world.random.below(100);
  if (world.goesWrong(0.12)) meddle(world);
  if (world.goesWrong(0.3))
    sendAnything(world, world.random.pick(Object.keys(REQUESTS)), world.random.pick(ACTORS));
  if (world.run.pullRequest && world.goesWrong(0.1))
    sendAnything(world, "reject-feedback", { kind: "person" });
  if (world.run.stopRequested) restartDriver(world);
  if (world.run.policy.followsTarget && !pendingMerge(world.run)) takeUpTarget(world);
  world.model.send({ type: "advance" });
  const isMoving = !world.run.dropped;
  if (isMoving) world.onDecided();
  const effects = isMoving ? effectsOf(world.run) : [];
  const possible = [
    ...effects.slice(0, 1).map((effect) => () => perform(world, effect)),
    ...jobSteps(world),
  ];
  if (possible.length === 0 && world.agents.length + world.run.liveGates.length > 0) {
    possible.push(() => reachTimeLimit(world));
  }
  if (possible.length > 0) {
    world.random.pick(possible)();
    return true;
  }
  world.onRest();
  const stands = standing(world.run, { now: world.model.now, driverAlive: true });
  const { wakeAt } = schedule(world.run, world.model.now);
  if (stands.state === "done" || stands.waitingFor === "tasks") {
    if (isPublishable(world.run) && world.goesWrong(0.1)) getFeedback(world);
    // People come back to a run that is over.
    return world.goesWrong(0.8);
  }
  if (stands.waitingFor === "limit")
    world.model.send({ type: "see-ceilings", ceilings: NO_CEILINGS });
  else if (wakeAt !== null) world.model.now = wakeAt;
  else follow(world, stands);
  return true;
}

/** Trouble for a while, then calm, in which the run must finish. Everyone tries one intent. */
export function play(world: World, intentOfAll: string) {
  for (let steps = 0; step(world); steps += 1) {
    if (steps === 2) for (const actor of ACTORS) sendAnything(world, intentOfAll, actor);
    if (steps === 90) world.trouble = 0;
    if (steps > 1000) throw new Error("The run never finished.");
  }
  if (world.random.chance(0.1)) for (let looks = 0; looks < 4; looks += 1) playFeedback(world);
}

/** Most runs finish in the calm, so a pull request gets some trouble of its own. */
function playFeedback(world: World) {
  if (!isPublishable(world.run)) return;
  getFeedback(world);
  world.trouble = 0.6;
  for (let steps = 0; step(world); steps += 1) {
    if (steps === 12) world.trouble = 0;
    if (steps > 1000) throw new Error("The work on the pull request never finished.");
  }
}
