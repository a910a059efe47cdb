import { readFailure } from "@/lib/proof/outcome";
import {
  type Proof,
  type Survey,
  TRIALS,
  type TrialName,
  type TrialOutcome,
} from "@/lib/proof/types";
import { type Acceptors, emit, stale } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { currentRound } from "@/lib/run/queries";
import type { GateResult, Round, Run } from "@/lib/run/state";
import { gateState, startGates } from "@/lib/run/train/gates";
import {
  closeUndone,
  isBaseRed,
  noticeOnce,
  reportOldTests,
  reportWeakened,
} from "./proof-findings";

/** What the driver found in git for the round of that number. */
export type ProofIntent = { type: "record-survey"; round: number; survey: Survey };

const BACK_AS_THEY_WERE = "Weft looked again, and the base's tests are back as they were.";

export const proofAcceptors: Acceptors<ProofIntent> = {
  "record-survey"(run, { round: number, survey }) {
    const round = currentRound(run);
    if (round?.number !== number || !round.awaitsSurvey) return stale(`Round ${number}`);
    const surveyed: RunEvent = { type: "tests-surveyed", survey };
    if (survey.fault) {
      const text = `The changes to tests and gate settings are unchecked: ${survey.fault}`;
      return emit(surveyed, ...noticeOnce(run, text));
    }
    return emit(
      surveyed,
      ...reportWeakened(run, round, survey.weakened),
      ...(survey.trials["old-tests"] ? [] : closeUndone(run, "old-tests", BACK_AS_THEY_WERE)),
    );
  },
};

/** The trial that is running or is next. Where the gate itself fails, neither would say anything. */
export function dueTrial({ proof, gateVerdict }: Round): TrialName | null {
  if (!proof || gateVerdict === "failed") return null;
  return TRIALS.find((name) => proof.trials[name] && !proof.outcomes[name]) ?? null;
}

export function isProving(round: Round): boolean {
  return round.awaitsSurvey || dueTrial(round) !== null;
}

/** All that the reviewer must judge has been raised. */
export function isReadyToJudge(round: Round): boolean {
  return !round.awaitsSurvey && dueTrial(round) !== "old-tests";
}

function outcomeOf(
  run: Run,
  { commands }: Proof,
  trial: TrialName,
  result: Exclude<GateResult, { kind: "dropped" }>,
): TrialOutcome {
  if (result.kind === "passed") return { kind: "passed" };
  return trial === "new-tests" && isBaseRed(run)
    ? { kind: "inconclusive", why: "the gate failed on the base before" }
    : readFailure(result, commands);
}

function whyNotRun(run: Run, { commands }: Proof): string {
  if (commands.length === 0) return "no command of the gate runs tests";
  return run.settings.proof ? "`proof` was off when the round began" : "`proof` is off";
}

/** The trials run one after the other once the gate has passed, so neither is in the other's way. */
export function scheduleTrial(run: Run, round: Round): RunEvent[] {
  const trial = dueTrial(round);
  const { proof } = round;
  if (!trial || !proof) return [];
  const { commit = null, files = [] } = proof.trials[trial] ?? {};
  if (commit === null || !run.settings.proof) {
    return [
      { type: "trial-ended", trial, outcome: { kind: "not-run", why: whyNotRun(run, proof) } },
    ];
  }
  const gate = gateState(run, proof.gates[trial] ?? null);
  if (gate.kind === "running" || round.gateVerdict === null) return [];
  if (gate.kind === "due") {
    const { commands } = proof;
    return startGates(run, [{ purpose: trial, work: null, commit, commands, alone: gate.alone }]);
  }
  const outcome = outcomeOf(run, proof, trial, gate);
  const ended: RunEvent = { type: "trial-ended", trial, outcome };
  if (trial === "new-tests" || outcome.kind === "inconclusive") return [ended];
  return gate.kind === "failed"
    ? [ended, ...reportOldTests(run, round, files, gate)]
    : [ended, ...closeUndone(run, "old-tests", "Weft ran the old tests again, and they pass.")];
}
