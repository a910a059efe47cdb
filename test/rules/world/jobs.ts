// What agents and gates do.
import { lettersFor } from "@/lib/run/attempts/messages";
import { isAttemptWanted } from "@/lib/run/queries";
import { verdict } from "../candidate-histories";
import { agentEnding, saying } from "../model";
import { randomTasks } from "../random-runs";
import type { World } from "./world";

function review(world: World, attempt) {
  const { findings } = world.run.work.get(attempt.work);
  const severity = world.random.pick(["blocker", "major", "minor"]);
  const result = world.goesWrong(0.25) ? world.random.pick(["fail", "blocked"]) : "pass";
  const report = {
    findings: world.goesWrong(0.3) ? [{ severity, title: `Fault ${attempt.id}` }] : [],
    verdicts: findings
      .filter((id) => !(world.run.findings.get(id).unjudged && world.random.chance(0.2)))
      .map((id) => ({ id, fixed: !world.goesWrong(0.3) })),
    cases: world.run.inputs.cases.map(({ id }) => ({ id, result, evidence: "Tried." })),
  };
  if (attempt.role === "tester" && world.goesWrong(0.1)) return saying({ couldNotRun: true });
  if (!world.goesWrong(0.15)) return saying(report);
  world.nonsense.add(attempt.id);
  return saying(world.random.pick([{ ...report, findings: "none" }, { issues: [] }, {}]));
}

function notes(world: World, { id, rewords }) {
  if (rewords) return { commitMessage: `Say it as ${id}` };
  if (!world.goesWrong(0.3)) return {};
  return {
    summary: `Did ${id}.`,
    decisions: [`As in ${id}.`],
    followUps: [{ title: id }],
    commitMessage: id,
  };
}

/** Its tasks also set what a planner may not. */
function plan(world: World) {
  const tasks = randomTasks(world.random);
  if (world.goesWrong(0.2)) tasks[0].dependencies = ["unknown"];
  return saying({ spec: "# Spec", tasks });
}

function anyEnding(world: World, attempt) {
  if (!world.goesWrong(0.25)) {
    if (attempt.role === "planner") return plan(world);
    if (attempt.role === "judge") return verdict(world);
    return ["reviewer", "tester"].includes(attempt.role)
      ? review(world, attempt)
      : saying(notes(world, attempt), { inputTokens: 1, outputTokens: 1, costUsd: 1 });
  }
  world.nonsense.add(attempt.id);
  return world.random.pick([
    agentEnding({ kind: "crashed", message: "exited with code 1" }),
    agentEnding({ kind: "finished", text: "Looks good to me." }),
    agentEnding({ kind: "idle", seconds: 9, spoke: false }),
    agentEnding({ kind: "usage-limit", message: "Limit.", resetsAt: world.model.now + 5000 }),
    agentEnding({ kind: "overloaded", message: "Busy." }),
    agentEnding({ kind: "overloaded", message: "Asleep.", isCutOff: true }),
    agentEnding({ kind: "login", message: "401", fix: "Log in." }),
    agentEnding({ kind: "login", message: "Empty.", fix: "Pay.", isCredit: true }),
    ...Array(2).fill(agentEnding({ kind: "crashed", message: "Strange.", isNew: true })),
    agentEnding({ kind: "looping", calls: "Shell ls" }),
    { kind: "interrupted", why: "Its worker was lost.", isLost: true },
    saying({ status: "needs_help", message: "Which one?" }),
    saying({ status: "error" }),
    { kind: "failed", failure: { reason: "fault", message: "git cannot add a file." } },
  ]);
}

export function finishAttempt(
  world: World,
  id: string,
  ending = anyEnding(world, world.run.attempts.get(id)),
) {
  const { snapshot } = world.found(id);
  const before = world.run;
  world.model.send({ type: "finish-attempt", attempt: id, ending, snapshot });
  const { current } = before.work.get(before.attempts.get(id).work);
  if (current !== id) world.onLateResult(before, world.run);
}

/** Messages usually reach an agent before it ends, and word of that may come twice. */
function endAgent(world: World, attempt) {
  if (!attempt.placement) world.model.send({ type: "place-attempt", ...world.placing(attempt.id) });
  world.model.send({ type: "hand-over-messages", attempt: attempt.id });
  for (const { id: message } of lettersFor(world.run, attempt)) {
    for (let times = world.goesWrong(0.4) ? world.random.pick([0, 2]) : 1; times > 0; times -= 1) {
      world.model.send({ type: "deliver-message", message, attempt: attempt.id });
    }
  }
  finishAttempt(world, attempt.id);
}

/** What can happen to the jobs of Weft's own. One that hangs does nothing until it is stopped. */
export function jobSteps(world: World) {
  const stopped = { kind: "interrupted", why: "Stopped." };
  const unlessHung = (id, finish) =>
    world.hung.has(id) ? [] : [() => (world.goesWrong(0.04) ? world.hung.add(id) : finish())];
  const ofAgents = world.agents.flatMap((attempt) =>
    isAttemptWanted(world.run, attempt) || world.goesWrong(0.5)
      ? unlessHung(attempt.id, () => endAgent(world, attempt))
      : [() => finishAttempt(world, attempt.id, stopped)],
  );
  return [
    ...ofAgents,
    ...world.run.liveGates.flatMap((id) => unlessHung(id, () => finishGate(world, id))),
  ];
}

export function reachTimeLimit(world: World) {
  const [gate] = world.run.liveGates;
  const result = { kind: "failed", command: "check", cause: "ran out of time", tail: "" };
  if (gate) return world.model.send({ type: "finish-gate", gate, result });
  const [{ id }] = world.agents;
  world.nonsense.add(id);
  finishAttempt(world, id, agentEnding({ kind: "timed-out", seconds: 3600 }));
}

function finishGate(world: World, gate: string) {
  const { commitCheck: command } = world.run.gates.get(gate);
  if (command && world.goesWrong(0.4)) {
    const result = { kind: "failed", command, cause: "exited with code 1", tail: "" };
    return world.model.send({ type: "finish-gate", gate, result: { ...result, ofMessage: true } });
  }
  const result = world.goesWrong(0.2)
    ? { kind: "failed", command: "check", cause: "exited with code 1", tail: "" }
    : { kind: "passed", flaky: false, warnings: [] };
  world.model.send({ type: "finish-gate", gate, result });
}
