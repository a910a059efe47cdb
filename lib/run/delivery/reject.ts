import { refuse } from "@/lib/refusal";
import { type Decision, emit } from "@/lib/run/acceptors";
import type { RunEvent } from "@/lib/run/events";
import { after } from "@/lib/run/fold";
import { appliesEachLanding, isUngated } from "@/lib/run/policy";
import { currentRound, isSettled, openFindings, workOf, workWhere } from "@/lib/run/queries";
import { reportOldTests, reportWeakened } from "@/lib/run/review/proof-findings";
import { reviewStage } from "@/lib/run/review/rounds";
import type { Run, Sha, Work } from "@/lib/run/state";
import { counted, shortSha } from "@/lib/words";

/** The work that has landed on top of a commit; null if other commits are among it. */
function landedSince(run: Run, commit: Sha): Work[] | null {
  const landed: Work[] = [];
  let tip = run.tip;
  for (const landing of run.landings.toReversed()) {
    if (tip === commit || landing.commit !== tip) break;
    landed.push(workOf(run, landing.work));
    tip = landing.parent;
  }
  return tip === commit ? landed : null;
}

/** What a pull request's feedback has led to since the last apply; null if it cannot be undone. */
function workSinceApply(run: Run): Work[] | null {
  if (!run.pullRequest || !run.applied || appliesEachLanding(run)) return null;
  const landed = run.foreign || run.announced ? null : landedSince(run, run.applied.commit);
  if (!landed || (landed.length === 0 && reviewStage(run).at === "passed")) return null;
  const work = [...landed, ...workWhere(run, (each) => !isSettled(each))];
  return work.some(({ kind }) => kind === "task") ? null : work;
}

export function isRejectable(run: Run): boolean {
  return workSinceApply(run) !== null;
}

/** The round that let a commit be applied, unless the gate has changed since. */
function roundBefore(run: Run, { commit, at }: { commit: Sha; at: number }): number | null {
  const passed = [...run.gates.values()].some(
    (gate) =>
      gate.commit === commit &&
      gate.result?.kind === "passed" &&
      run.settings.validate.every((command) => gate.commands.includes(command)),
  );
  const round = run.rounds.findLast(({ startedAt }) => startedAt <= at);
  return round?.gateVerdict === "passed" && (passed || isUngated(run)) ? round.number : null;
}

function settleFindings(run: Run, work: Work[], appliedAt: number): RunEvent[] {
  const worked = work.filter(({ kind }) => kind === "fix").flatMap(({ findings }) => findings);
  const open = openFindings(run);
  return [...run.findings.values()]
    .filter((found) => found.state !== "resolved")
    .filter((found) => open.includes(found) || worked.includes(found.id))
    .flatMap(({ id: finding, source, state, raisedAt }): RunEvent[] => {
      const evidence = "The commit that fixed it was rejected.";
      const undone: RunEvent[] =
        state === "fixed" ? [{ type: "finding-judged", finding, fixed: false, evidence }] : [];
      const isOfFeedback = source === "forge" || raisedAt > appliedAt;
      return isOfFeedback ? [...undone, { type: "finding-resolved", finding }] : undone;
    });
}

/** The proof's findings follow the latest round, so those of the round that speaks again are told anew. */
function proofAsBefore(run: Run): RunEvent[] {
  const round = currentRound(run);
  if (!round?.proof) return [];
  const { weakened, trials, gates, outcomes } = round.proof;
  const events = reportWeakened(run, round, weakened);
  const gate = run.gates.get(gates["old-tests"] ?? "")?.result;
  if (outcomes["old-tests"]?.kind !== "failed" || gate?.kind !== "failed") return events;
  return [
    ...events,
    ...reportOldTests(after(run, events), round, trials["old-tests"]?.files ?? [], gate),
  ];
}

/** Goes back to the result that was applied. `diffBase` is where that one's diff begins. */
export function rejectFeedback(run: Run, diffBase: Sha): Decision {
  const work = workSinceApply(run);
  if (!work || !run.applied) {
    const message = `Run ${run.id} holds no work on a pull request's feedback that could be rejected.`;
    return refuse("wrong-state", message, "Run `weft status` to see where it stands.");
  }
  const { commit, at } = run.applied;
  const commits = counted(work.filter((each) => each.commit).length, "commit");
  const text = `The work on the pull request's feedback was rejected, with ${commits} up to ${shortSha(run.tip)}. The result is ${shortSha(commit)} again.`;
  const events: RunEvent[] = [
    ...work.map(({ id }): RunEvent => ({ type: "work-cancelled", work: id, reason: "Rejected." })),
    ...settleFindings(run, work, at),
    { type: "result-withdrawn", tip: commit, diffBase, round: roundBefore(run, run.applied) },
    { type: "noticed", text, work: null },
  ];
  events.push(...proofAsBefore(after(run, events)));
  // The person has just chosen this commit, and is not asked about it again.
  const restored = after(run, events);
  if (!["person", "exhausted", "fix-due"].includes(reviewStage(restored).at))
    return emit(...events);
  const overrode = openFindings(restored).map(({ id }) => id);
  return emit(...events, { type: "approved", commit, overrode });
}
