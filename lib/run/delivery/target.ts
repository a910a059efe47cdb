import { explain } from "@/lib/run/attempts/failure";
import type { RunEvent } from "@/lib/run/events";
import { isOnOffer } from "@/lib/run/lockstep/queries";
import { appliesEachLanding, isGateWaived, isUngated } from "@/lib/run/policy";
import { holdOf, isStuck, pendingMerge, unappliedLandings, workOf } from "@/lib/run/queries";
import { reviewStage } from "@/lib/run/review/rounds";
import type { Landing, Run } from "@/lib/run/state";
import { gateState } from "@/lib/run/train/gates";
import { shellWord, shortSha } from "@/lib/words";

/** An agent changes what the user committed only when someone says so. */
export function askAboutRedTarget(run: Run): RunEvent[] {
  const merge = run.policy.followsTarget ? pendingMerge(run) : null;
  if (merge?.phase !== "pending" || merge.setback?.reason !== "gate-failed") return [];
  if (merge.attempts.length + merge.answers.length > 0) return [];
  const question = [
    `${run.target} has moved to ${shortSha(merge.subject ?? "")}, which does not pass the gate, so no task starts or lands.`,
    `Commit a fix; or have an agent repair it with \`weft answer ${shellWord(merge.id)} "Fix it" --run ${run.id}\`; or set allowRedBase in weft.json.`,
    explain(merge.setback),
  ].join("\n");
  return [{ type: "work-blocked", work: merge.id, question }];
}

/** A merge that only Weft has seen. A newer one takes its place, so that merges do not pile up. */
export function replaceableMerge(run: Run): Landing | undefined {
  const last = unappliedLandings(run).at(-1);
  if (last?.commit !== run.tip || [run.pullRequest?.pushed, run.applied?.commit].includes(run.tip))
    return undefined;
  const { kind, attempts, pushed, subject, squashOnto } = workOf(run, last.work);
  if (squashOnto) return undefined;
  const isPlain = kind === "merge" && attempts.length === 0 && !pushed && subject !== last.commit;
  const wasShown = [...run.rounds, ...run.humanReviews, ...run.findings.values()].some(
    ({ commit }) => commit === last.commit,
  );
  return isPlain && !wasShown ? last : undefined;
}

function isTipToDeliver(run: Run): boolean {
  const { applied, settings } = run;
  // A result that was left on its branch is applied when a resume asks for that after all.
  return applied?.commit !== run.tip || (applied.mode === "none" && settings.apply !== "none");
}

/** Whether the branch's tip passed the gate as that is now, or a person said that it need not. */
function isTipVouchedFor(run: Run): boolean {
  const last = run.landings.at(-1);
  if (isUngated(run) || (last?.commit === run.tip && isGateWaived(run, workOf(run, last.work))))
    return true;
  return [...run.gates.values()].some(
    ({ commit, result, commands }) =>
      commit === run.tip &&
      result?.kind === "passed" &&
      run.settings.validate.every((command) => commands.includes(command)),
  );
}

export function isApplyDue(run: Run): boolean {
  if (!isTipToDeliver(run) || holdOf(run, "apply") || isOnOffer(run)) return false;
  if (!appliesEachLanding(run)) return reviewStage(run).at === "passed";
  return run.landings.length > 0 && !run.foreign && !pendingMerge(run);
}

/** No round comes before such an apply, so a tip that missed the gate is sent to it here. */
export function doubtUngatedTip(run: Run): RunEvent[] {
  const isDoubtful = appliesEachLanding(run) && isApplyDue(run) && !isTipVouchedFor(run);
  return isDoubtful ? [{ type: "branch-doubted" }] : [];
}

/** What keeps any commit from reaching the target until a person acts. */
export function landingObstacle(run: Run): string | null {
  if (run.targetUnchecked) return null;
  const hold = holdOf(run, "apply") ?? holdOf(run, "branch");
  if (hold) return `${hold.message} ${hold.hint}`;
  const merge = pendingMerge(run);
  if (merge && isStuck(merge)) {
    const cause = merge.setback ? explain(merge.setback) : "";
    return merge.question ?? `${run.target} could not be merged in. ${cause}`;
  }
  const isRed = run.foreign !== null && gateState(run, run.foreign.gate).kind === "failed";
  return isRed ? `The newest commits on ${run.branch} fail the gate.` : null;
}
