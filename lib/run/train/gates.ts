import type { TaskId } from "@/lib/plan/plan";
import type { RunEvent } from "@/lib/run/events";
import { limitOf } from "@/lib/run/fleet/fleet";
import { differs } from "@/lib/run/graph/task-edit";
import { commitCheckOf, gateCommandsOf } from "@/lib/run/policy";
import { currentRound, isHeldOutside, isSettled, workOf, workUnderWay } from "@/lib/run/queries";
import type { Car, GateId, GatePurpose, GateResult, Run, Sha, Work } from "@/lib/run/state";

export interface WantedGate {
  purpose: GatePurpose;
  work: TaskId | null;
  commit: Sha;
  commands: string[];
  commitCheck?: string;
  alone?: true;
}

export type GateState =
  | { kind: "due"; alone?: true }
  | { kind: "running"; alone?: true }
  | Exclude<GateResult, { kind: "dropped" }>;

/** "due" when there is no gate yet, or only one that was dropped or that failed beside others. */
export function gateState(run: Run, id: GateId | null): GateState {
  const gate = id === null ? undefined : run.gates.get(id);
  if (!gate || gate.result?.kind === "dropped") return { kind: "due" };
  if (gate.result?.kind === "failed" && gate.result.beside) return { kind: "due", alone: true };
  return gate.result ?? { kind: "running", alone: gate.alone };
}

/** A candidate's gate, unless that was for other edits or other commands. */
export function gateOfCandidate(run: Run, work: Work): GateId | null {
  const gate = run.gates.get(work.candidate?.gate ?? "");
  if (!gate || gate.commit !== work.saved?.head) return null;
  return isSettled(work) || !differs(gate.commands, gateCommandsOf(run, work)) ? gate.id : null;
}

/** It failed beside others, and has yet to be judged alone. */
export function isInDoubt(gate: GateState): boolean {
  return "alone" in gate && gate.alone === true;
}

/** One that must run alone waits for the others to end, and holds back those that have not begun. */
export function startGates(run: Run, wanted: WantedGate[]): RunEvent[] {
  const alone = wanted.find((gate) => gate.alone);
  const own = alone ? 1 : limitOf(run, "gateConcurrency");
  const most = Math.min(own, run.ceilings.gates?.most ?? own);
  const free = Math.max(0, most - run.liveGates.length);
  return (alone ? [alone] : wanted).slice(0, free).map((gate, index) => ({
    type: "gate-started",
    gate: `g${run.gates.size + index + 1}`,
    ...gate,
  }));
}

/** Ends the gates whose answer nobody waits for any more. */
export function dropStaleGates(run: Run): RunEvent[] {
  const round = currentRound(run);
  const trials = run.settings.proof ? Object.values(round?.proof?.gates ?? {}) : [];
  const ofCandidates = workUnderWay(run).flatMap((work) =>
    work.phase === "ready" ? (gateOfCandidate(run, work) ?? []) : [],
  );
  const awaited = [
    ...run.train.map((car) => car.gate),
    ...ofCandidates,
    round?.gate,
    ...trials,
    run.foreign?.gate,
  ];
  return run.liveGates
    .filter((gate) => !awaited.includes(gate))
    .map((gate) => ({ type: "gate-ended", gate, result: { kind: "dropped" } }));
}

/** Commits that someone else put on the branch pass the gate before anything builds on them. */
export function gateForeignCommits(run: Run): RunEvent[] {
  if (!run.foreign) return [];
  const commands = run.settings.validate;
  const gate = gateState(run, run.foreign.gate);
  if (gate.kind === "passed" || commands.length === 0) return [{ type: "branch-cleared" }];
  if (gate.kind !== "due") return [];
  const { alone } = gate;
  return startGates(run, [{ purpose: "branch", work: null, commit: run.tip, commands, alone }]);
}

/** Not while its agent works. A worktree that is held from outside is given them afterwards. */
export function takesSubtasks(run: Run, parent: Work): boolean {
  return parent.phase === "ready" || isHeldOutside(run, parent);
}

export function hasEditsToLand(work: Work): boolean {
  return work.kind === "merge" || (work.saved?.files.length ?? 0) > 0;
}

export function isGated(run: Run, work: Work): boolean {
  return gateCommandsOf(run, work).length > 0 || commitCheckOf(run, work) !== undefined;
}

function occupiesGate(run: Run, { work, into, build, gate }: Car): boolean {
  // A car that stands still until its parent's agent is done must hold nobody back.
  if (into !== null && !takesSubtasks(run, workOf(run, into))) return false;
  if ((build && build.kind !== "commit") || !isGated(run, workOf(run, work))) return false;
  const state = gateState(run, gate);
  return state.kind === "running" || (state.kind === "due" && !state.alone);
}

/** How many more cars could go to a gate at once. */
export function freeGates(run: Run): number {
  const occupied = run.train.filter((car) => occupiesGate(run, car)).length;
  return limitOf(run, "gateConcurrency") - occupied;
}

/** Test runners wait in watch mode without `CI`, but some projects pass only without it. */
export function gatesSetCi(run: Run): boolean {
  const first = run.gates.get("g1");
  return first?.purpose !== "base" || first.result?.kind !== "passed" || first.result.ci === true;
}
