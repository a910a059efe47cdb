import { currentRound } from "@/lib/run/queries";
import { isDismissed, isJustified } from "@/lib/run/review/outcome";
import { dueTrial } from "@/lib/run/review/proof";
import type { Round, Run } from "@/lib/run/state";
import { counted } from "@/lib/words";
import type { GraphNode } from "./graph";
import { proofNotes, unreviewedChanges } from "./proof";

type Face = Pick<GraphNode, "state" | "detail"> & { since?: number };

const DOING = { "old-tests": "Running the old tests", "new-tests": "Trying the new tests" };

function underWay(run: Run, round: Round): Face | null {
  if (round.awaitsSurvey) return { state: "running", detail: "Reading the tests" };
  const trial = dueTrial(round);
  if (!trial) return null;
  const gate = run.gates.get(round.proof?.gates[trial] ?? "");
  if (gate && !gate.result)
    return { state: "running", detail: DOING[trial], since: gate.startedAt };
  return {
    state: "pending",
    detail: round.gateVerdict ? "Waits for a free gate" : "Waits for the gate",
  };
}

export function proofFace(run: Run): Face {
  const round = currentRound(run);
  if (!round) return { state: "pending", detail: "Tests the tests" };
  const moving = underWay(run, round);
  if (moving) return moving;

  const findings = [...run.findings.values()].filter(({ source }) => source === "proof");
  const open = findings.filter(({ state }) => state === "open");
  const toFix = open.filter(({ unjudged }) => !unjudged).length;
  if (toFix > 0) return { state: "failed", detail: `${counted(toFix, "finding")} to fix` };
  if (open.length > 0 || unreviewedChanges(run).length > 0) {
    return { state: "partial", detail: "Test changes are unjudged" };
  }
  if (findings.some(isDismissed))
    return { state: "partial", detail: "Test changes were dismissed" };

  const { proof } = round;
  if (proof?.fault !== undefined) return { state: "partial", detail: "Unchecked" };
  if (proof?.outcomes["new-tests"]?.kind === "passed") {
    return { state: "partial", detail: "No test shows the change" };
  }
  if (findings.some(isJustified)) return { state: "done", detail: "Test changes are justified" };
  const isPartial = proofNotes(proof).some(({ tone }) => tone === "plain");
  return isPartial
    ? { state: "partial", detail: "None weakened; some untried" }
    : { state: "done", detail: "No test was weakened" };
}
