import { isReview } from "@/lib/run/attempts/roles";
import { asShown } from "@/lib/run/candidates/progress";
import { withoutVerdict } from "@/lib/run/delivery/referral";
import type { RunEvent } from "@/lib/run/events";
import { awaitsLayout } from "@/lib/run/lockstep/queries";
import { isPlanOpen } from "@/lib/run/planning/queries";
import { isReviewWanted } from "@/lib/run/policy";
import {
  currentRound,
  hasBegun,
  isSettled,
  isStandIn,
  nextFindingId,
  nextWorkId,
  openFindings,
  workWhere,
} from "@/lib/run/queries";
import type { Finding, FindingSource, Round, Run, Work } from "@/lib/run/state";
import { gateState, startGates } from "@/lib/run/train/gates";
import { casesOf } from "./cases";
import { type Check, CODE_REVIEWER, checksOf, judgeOf, workOfCheck } from "./checks";
import { isProving, isReadyToJudge, scheduleTrial } from "./proof";

/** How far the review of the whole has come. */
export type ReviewStage =
  /** Tasks, a fix or a merge have yet to land. */
  | { at: "building" }
  | { at: "round-due" }
  | { at: "gating"; round: Round }
  /** The tests are being tested. */
  | { at: "proving"; round: Round }
  | { at: "reviewing"; round: Round }
  | { at: "fix-due"; findings: Finding[] }
  /** Findings are open and `fixPasses` is spent. */
  | { at: "exhausted"; findings: Finding[] }
  | { at: "person" }
  | { at: "passed" };

const FIX_ORDER: FindingSource[] = ["human", "forge", "gate", "proof", "reviewer", "tester"];

/** The open findings that start a fix: blockers before majors, and people's first. */
export function findingsToFix(run: Run): Finding[] {
  const rank = ({ severity, source }: Finding): number =>
    (severity === "blocker" ? 0 : FIX_ORDER.length) + FIX_ORDER.indexOf(source);
  return openFindings(run)
    .filter((finding) => !finding.held)
    .sort((a, b) => rank(a) - rank(b));
}

export function blockedMustCases(run: Run, round: Round): string[] {
  const musts = casesOf(run)
    .filter(({ priority }) => priority === "must")
    .map(({ id }) => id);
  return round.cases
    .filter(({ id, result }) => result === "blocked" && musts.includes(id))
    .map(({ id }) => id);
}

function needsPerson(run: Run, round: Round): boolean {
  if (run.settings.humanReview || run.awaitsApproval) return true;
  const isUntried = round.couldNotRun !== null || blockedMustCases(run, round).length > 0;
  // The joint round tries the same cases, and may have what they lacked here.
  if (isUntried && !run.origin.isPart) return true;
  return [...run.findings.values()].some(
    ({ source, state, held }) =>
      (held && state === "open") || (source === "human" && state === "fixed"),
  );
}

function hasAgentsWork(run: Run): boolean {
  const wasBuilt = (work: Work): boolean =>
    work.kind !== "plan" && work.phase === "done" && hasBegun(work);
  return workWhere(run, wasBuilt).length > 0;
}

/**
 * A reviewer only reads, so it need not wait for a gate that this commit has passed once already,
 * or for the new tests to be tried on the base.
 */
function checksBesideGate(run: Run, round: Round): Check[] {
  if (!isReadyToJudge(round)) return [];
  const commands = run.settings.validate.join("\0");
  const hasPassed = [...run.gates.values()].some(
    (gate) =>
      gate.commit === round.commit &&
      gate.result?.kind === "passed" &&
      gate.commands.join("\0") === commands,
  );
  return hasPassed && hasAgentsWork(run)
    ? checksOf(run).filter(({ kind }) => kind === "review")
    : [];
}

function needsAgents(run: Run, round: Round): boolean {
  if (round.gateVerdict !== "passed") return false;
  if (checksOf(run).every((check) => workOfCheck(run, round, check)?.phase === "done"))
    return false;
  return hasAgentsWork(run);
}

/** An approval covers the findings that it overrode, and none that was opened since. */
function isApproved(run: Run): boolean {
  const overrode = run.approval?.overrode;
  return overrode !== undefined && openFindings(run).every(({ id }) => overrode.includes(id));
}

function holdsUpReview(run: Run, work: Work): boolean {
  if (isReview(work) || isStandIn(work) || isSettled(work)) return false;
  // An open run is reviewed as it stands: only what is on its way to the branch is waited for.
  if (run.policy.reviews === "on-request" && work.kind === "task") {
    const { phase } = asShown(run, work);
    return phase === "landing" || (phase === "running" && work.control.lands === "auto");
  }
  return true;
}

export function reviewStage(run: Run): ReviewStage {
  for (const work of run.work.values()) if (holdsUpReview(run, work)) return { at: "building" };
  if (run.foreign || isPlanOpen(run) || awaitsLayout(run)) return { at: "building" };
  const round = currentRound(run);
  if (!round) return { at: "round-due" };
  if (!round.gateVerdict) return { at: "gating", round };
  if (isProving(round)) return { at: "proving", round };
  if (needsAgents(run, round)) return { at: "reviewing", round };
  if (isApproved(run)) return { at: "passed" };
  const findings = findingsToFix(run);
  if (findings.length > 0) {
    // What a person sent gets a pass even where `fixPasses` is 0.
    const mayFix =
      run.fixPassesSpent < run.settings.fixPasses || findings.some((found) => found.awaitsFixer);
    return { at: mayFix ? "fix-due" : "exhausted", findings };
  }
  return { at: needsPerson(run, round) ? "person" : "passed" };
}

/** The gate keeps one finding across rounds. */
function concludeGate(run: Run, round: Round): RunEvent[] {
  const commands = run.settings.validate;
  const gate = commands.length > 0 ? gateState(run, round.gate) : ({ kind: "off" } as const);
  if (gate.kind === "running") return [];
  if (gate.kind === "due") {
    const { alone } = gate;
    return startGates(run, [
      { purpose: "final", work: null, commit: round.commit, commands, alone },
    ]);
  }
  const known = [...run.findings.values()].find(
    ({ source, state }) => source === "gate" && state !== "resolved",
  );
  if (gate.kind !== "failed") {
    const passed: RunEvent = { type: "round-gated", verdict: "passed" };
    if (known?.state !== "open") return [passed];
    const evidence = gate.kind === "off" ? "The gate was turned off." : "The gate passed.";
    return [{ type: "finding-judged", finding: known.id, fixed: true, evidence }, passed];
  }
  const detail = `\`${gate.command}\` ${gate.cause}.\n${gate.tail}`;
  const finding: RunEvent = known
    ? { type: "finding-judged", finding: known.id, fixed: false, evidence: detail }
    : {
        type: "finding-raised",
        held: false,
        finding: {
          id: nextFindingId(run),
          source: "gate",
          severity: "blocker",
          title: `The gate fails on the whole: ${gate.command}`,
          detail,
          file: null,
          line: null,
          commit: round.commit,
          caseId: null,
        },
      };
  return [finding, { type: "round-gated", verdict: "failed" }];
}

function assignCheck(run: Run, round: Round, checks: Check[]): RunEvent[] {
  const check = checks.find(
    (each) => (workOfCheck(run, round, each)?.phase ?? "cancelled") === "cancelled",
  );
  if (!check) return [];
  const { id, kind, title, reviewer, own } = check;
  const all = checksOf(run);
  const unjudged = [...run.findings.values()].filter((finding) => finding.unjudged);
  const findings = [...findingsToFix(run), ...unjudged]
    .filter((finding) => judgeOf(all, finding)?.id === id && !finding.awaitsFixer)
    .map((finding) => finding.id);
  return [
    {
      type: "review-assigned",
      work: nextWorkId(run, kind),
      kind,
      check: id,
      findings,
      ...(own && { title }),
      ...(reviewer !== null && reviewer !== CODE_REVIEWER && { reviewer }),
    },
  ];
}

/** A review of a commit that is no longer the result would be paid for and thrown away. */
export function cancelStaleReviews(run: Run): RunEvent[] {
  if (run.rounds.length === 0) return [];
  const round = currentRound(run);
  const isRed = round?.gateVerdict === "failed";
  const wanted = isRed ? [] : checksOf(run).map(({ id }) => round?.checks[id]);
  const isStale = (work: Work): boolean =>
    isReview(work) && !isSettled(work) && !wanted.includes(work.id);
  return workWhere(run, isStale).map(({ id }) => ({
    type: "work-cancelled",
    work: id,
    reason: isRed ? "The gate failed on the whole." : "What it was reviewing has changed.",
  }));
}

/** With no reviewer to judge a fix, its findings go back to the person who raised them. */
function holdUnjudged(run: Run): RunEvent[] {
  const lastFix = workWhere(run, ({ kind }) => kind === "fix").at(-1);
  const checks = checksOf(run);
  return findingsToFix(run)
    .filter((found) => found.source !== "gate" && !judgeOf(checks, found) && !found.awaitsFixer)
    .filter(({ id }) => lastFix?.findings.includes(id))
    .map(({ id }) => withoutVerdict(run, id));
}

export function scheduleReview(run: Run): RunEvent[] {
  if (!isReviewWanted(run)) return [];
  const stage = reviewStage(run);
  switch (stage.at) {
    case "round-due":
      return [...holdUnjudged(run), { type: "round-opened", commit: run.tip, surveys: true }];
    case "gating":
    case "proving": {
      const ofGate = stage.at === "gating" ? concludeGate(run, stage.round) : [];
      if (ofGate.length > 0) return ofGate;
      const ofTrial = scheduleTrial(run, stage.round);
      if (ofTrial.length > 0) return ofTrial;
      return assignCheck(run, stage.round, checksBesideGate(run, stage.round));
    }
    case "reviewing":
      return assignCheck(run, stage.round, checksOf(run));
    case "fix-due": {
      const findings = stage.findings.map(({ id }) => id);
      return [{ type: "fix-assigned", work: nextWorkId(run, "fix"), findings }];
    }
    case "passed":
      return run.policy.reviews === "on-request" ? [{ type: "review-finished" }] : [];
    default:
      return [];
  }
}
