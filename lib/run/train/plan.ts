import type { TaskId } from "@/lib/plan/plan";
import type { Failure } from "@/lib/run/attempts/failure";
import type { RunEvent } from "@/lib/run/events";
import { commitCheckOf, gateCommandsOf } from "@/lib/run/policy";
import { holdOf, tipOf, workOf } from "@/lib/run/queries";
import type { Car, Run, Sha } from "@/lib/run/state";
import { gateState, isGated, isInDoubt, takesSubtasks, type WantedGate } from "./gates";
import { rejection } from "./rewording";

export type TrainEffect =
  { type: "build"; work: TaskId; onto: Sha } | { type: "land"; work: TaskId };

export interface TrainPlan {
  ejections: RunEvent[];
  gates: WantedGate[];
  effects: TrainEffect[];
}

/**
 * Walks one destination's cars, each built on the last sound one ahead. A car that conflicts or
 * fails is passed over, and is blamed only when it was built on the landed tip itself. If it
 * failed there beside other gates, it is first tried alone, and none behind it lands meanwhile.
 */
function walk(run: Run, tip: Sha, cars: Car[], plan: TrainPlan): void {
  let onto = tip;
  let isHeld = false;
  for (const car of cars) {
    const work = workOf(run, car.work);
    const { build } = car;
    if (build?.onto !== onto || !work.saved) {
      if (!holdOf(run, "signing")) plan.effects.push({ type: "build", work: work.id, onto });
      return;
    }
    const ejection = { type: "car-ejected", work: work.id } as const;
    if (build.kind !== "commit") {
      const failure: Failure =
        build.kind === "conflict"
          ? { reason: "conflict", paths: build.paths }
          : { reason: "fault", message: build.message };
      if (onto === tip) plan.ejections.push({ ...ejection, failure, edits: work.saved });
      continue;
    }
    const gate = isGated(run, work) ? gateState(run, car.gate) : ({ kind: "off" } as const);
    if (gate.kind === "failed" && gate.ofMessage) {
      const { command, cause, tail } = gate;
      const failure = { reason: "message-rejected", command, cause, tail } as const;
      if (onto === tip) plan.ejections.push(rejection(run, work, failure));
      continue;
    }
    if (gate.kind === "failed") {
      const { command, cause, tail } = gate;
      const failure = { reason: "gate-failed", command, cause, tail } as const;
      const edits = { base: onto, head: build.commit, files: work.saved.files };
      if (onto === tip) plan.ejections.push({ ...ejection, failure, edits });
      continue;
    }
    const wanted: WantedGate = {
      purpose: "car",
      work: work.id,
      commit: build.commit,
      commands: gateCommandsOf(run, work),
      commitCheck: commitCheckOf(run, work),
    };
    if (gate.kind !== "off" && isInDoubt(gate)) {
      if (onto === tip && gate.kind === "due") plan.gates.push({ ...wanted, alone: true });
      isHeld ||= onto === tip;
      continue;
    }
    if (gate.kind === "due") plan.gates.push(wanted);
    const mayLand = onto === tip && !isHeld && (car.into !== null || !holdOf(run, "branch"));
    if (mayLand && (gate.kind === "passed" || gate.kind === "off")) {
      plan.effects.push({ type: "land", work: work.id });
    }
    onto = build.commit;
  }
}

export function planTrain(run: Run): TrainPlan {
  const plan: TrainPlan = { ejections: [], gates: [], effects: [] };
  if (run.foreign) return plan;
  for (const into of new Set(run.train.map((car) => car.into))) {
    const tip = tipOf(run, into);
    if (tip === null || (into !== null && !takesSubtasks(run, workOf(run, into)))) continue;
    const cars = run.train.filter((car) => car.into === into);
    walk(run, tip, cars, plan);
  }
  return plan;
}
