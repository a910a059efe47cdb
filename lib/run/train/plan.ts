import type { TaskId } from "@/lib/plan/plan";
import type { Failure } from "@/lib/run/attempts/failure";
import type { RunEvent } from "@/lib/run/events";
import { limitOf } from "@/lib/run/fleet/fleet";
import {
  currentRound,
  gateCommandsOf,
  holdOf,
  isHeldOutside,
  tipOf,
  workOf,
} from "@/lib/run/queries";
import type { Effect } from "@/lib/run/schedule";
import type { Car, GateId, GatePurpose, GateResult, Run, Sha, Work } from "@/lib/run/state";

export interface WantedGate {
  purpose: GatePurpose;
  work: TaskId | null;
  commit: Sha;
  commands: string[];
}

/** "due" when there is no gate yet, or only one that was dropped. */
export function gateState(
  run: Run,
  id: GateId | null,
): { kind: "due" } | { kind: "running" } | Exclude<GateResult, { kind: "dropped" }> {
  const gate = id === null ? undefined : run.gates.get(id);
  if (!gate || gate.result?.kind === "dropped") return { kind: "due" };
  return gate.result ?? { kind: "running" };
}

export function startGates(run: Run, wanted: WantedGate[]): RunEvent[] {
  const free = Math.max(0, limitOf(run, "gateConcurrency") - run.liveGates.length);
  return wanted.slice(0, free).map((gate, index) => ({
    type: "gate-started",
    gate: `g${run.gates.size + index + 1}`,
    ...gate,
  }));
}

/** Ends the gates whose answer nobody waits for any more. */
export function dropStaleGates(run: Run): RunEvent[] {
  const awaited = [...run.train.map((car) => car.gate), currentRound(run)?.gate, run.foreign?.gate];
  return run.liveGates
    .filter((gate) => !awaited.includes(gate))
    .map((gate) => ({ type: "gate-ended", gate, result: { kind: "dropped" } }));
}

/** Commits that someone else put on the branch pass the gate before anything builds on them. */
export function gateForeignCommits(run: Run): RunEvent[] {
  if (!run.foreign) return [];
  const commands = run.settings.validate;
  const { kind } = gateState(run, run.foreign.gate);
  if (kind === "passed" || commands.length === 0) return [{ type: "branch-cleared" }];
  if (kind !== "due") return [];
  return startGates(run, [{ purpose: "branch", work: null, commit: run.tip, commands }]);
}

export interface TrainPlan {
  ejections: RunEvent[];
  gates: WantedGate[];
  effects: Effect[];
}

/**
 * Walks one destination's cars, each built on the last sound one ahead. A car that conflicts or
 * fails is passed over, and is blamed only when it was built on the landed tip itself.
 */
function walk(run: Run, tip: Sha, cars: Car[], plan: TrainPlan): void {
  let onto = tip;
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
    const commands = gateCommandsOf(run, work);
    const gate = commands.length > 0 ? gateState(run, car.gate) : ({ kind: "off" } as const);
    if (gate.kind === "failed") {
      const { command, cause, tail } = gate;
      const failure = { reason: "gate-failed", command, cause, tail } as const;
      const edits = { base: onto, head: build.commit, files: work.saved.files };
      if (onto === tip) plan.ejections.push({ ...ejection, failure, edits });
      continue;
    }
    if (gate.kind === "due") {
      plan.gates.push({ purpose: "car", work: work.id, commit: build.commit, commands });
    }
    const mayLand = onto === tip && (car.into !== null || !holdOf(run, "branch"));
    if (mayLand && (gate.kind === "passed" || gate.kind === "off")) {
      plan.effects.push({ type: "land", work: work.id });
    }
    onto = build.commit;
  }
}

/** Not while its agent works. A worktree that is held from outside is given them afterwards. */
export function takesSubtasks(run: Run, parent: Work): boolean {
  return parent.phase === "ready" || isHeldOutside(run, parent);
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
