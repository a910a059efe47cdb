import { MOST_LOST_WORKERS } from "@/lib/run/attempts/accidents";
import type { RunEvent } from "@/lib/run/events";
import { limitOf } from "@/lib/run/fleet/fleet";
import type { Gate, GateResult, Run } from "@/lib/run/state";

const TAKING_TURNS =
  "A gate failed beside other gates and passed alone, so gates take turns from now on. Your checks may share a port, a database or too little memory. Set `gateConcurrency` to 1 to have this from the start.";

function hadCompany(run: Run, gate: Gate): boolean {
  // One that was dropped as this one started may have held a port for a moment longer. Under a
  // limit of one, the driver waits until its processes are gone.
  const lingered = ({ endedAt, result }: Gate): boolean =>
    endedAt === gate.startedAt && result?.kind === "dropped" && limitOf(run, "gateConcurrency") > 1;
  return [...run.gates.values()].some(
    (other) => other.worker === gate.worker && (gate.company.includes(other.id) || lingered(other)),
  );
}

/** A commit whose gate keeps losing its worker fails, or it would be sent to one for ever. */
function afterLosses(run: Run, gate: Gate, result: GateResult): GateResult {
  const isLost = (each: GateResult | null): boolean =>
    each?.kind === "dropped" && !!each.lostWorker;
  if (!isLost(result)) return result;
  const earlier = [...run.gates.values()].filter(
    (other) => other.commit === gate.commit && isLost(other.result),
  );
  if (earlier.length < MOST_LOST_WORKERS) return result;
  const cause = "keeps losing its remote worker, and may be what brings the machine down";
  return { kind: "failed", command: gate.commands.join(" && "), cause, tail: "" };
}

/** A failure beside other gates blames nobody yet. If it then passes alone, gates take turns. */
export function gateEnding(run: Run, gate: Gate, reported: GateResult): RunEvent[] {
  const result = afterLosses(run, gate, reported);
  const ended = { type: "gate-ended", gate: gate.id } as const;
  if (result.kind === "failed" && !result.ofMessage && !gate.alone && hadCompany(run, gate)) {
    return [{ ...ended, result: { ...result, beside: true } }];
  }
  if (result.kind !== "passed" || !gate.alone || run.gatesTakeTurns) return [{ ...ended, result }];
  return [
    { ...ended, result },
    { type: "gates-serialized" },
    { type: "noticed", text: TAKING_TURNS, work: null },
  ];
}
