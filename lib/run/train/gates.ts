import type { TaskId } from "@/lib/plan/plan";
import type { RunEvent } from "@/lib/run/events";
import { limitOf } from "@/lib/run/fleet/fleet";
import { gateCommandsOf } from "@/lib/run/policy";
import { currentRound, isHeldOutside, workOf } from "@/lib/run/queries";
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

/** Not while its agent works. A worktree that is held from outside is given them afterwards. */
export function takesSubtasks(run: Run, parent: Work): boolean {
  return parent.phase === "ready" || isHeldOutside(run, parent);
}

export function hasEditsToLand(work: Work): boolean {
  return work.kind === "merge" || (work.saved?.files.length ?? 0) > 0;
}

export function isGated(run: Run, work: Work): boolean {
  return gateCommandsOf(run, work).length > 0;
}

function occupiesGate(run: Run, { work, into, build, gate }: Car): boolean {
  // A car that stands still until its parent's agent is done must hold nobody back.
  if (into !== null && !takesSubtasks(run, workOf(run, into))) return false;
  if ((build && build.kind !== "commit") || !isGated(run, workOf(run, work))) return false;
  return ["due", "running"].includes(gateState(run, gate).kind);
}

/** How many more cars could go to a gate at once. */
export function freeGates(run: Run): number {
  const occupied = run.train.filter((car) => occupiesGate(run, car)).length;
  return limitOf(run, "gateConcurrency") - occupied;
}
