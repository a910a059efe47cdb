import { shellWord, shortSha } from "@/lib/words";
import { explain } from "./attempts/failure";
import type { RunEvent } from "./events";
import { attemptOf, pendingMerge, workOf } from "./queries";
import type { Effect } from "./schedule";
import type { Run } from "./state";

/** An agent changes what the user committed only when someone says so. */
export function askAboutRedTarget(run: Run): RunEvent[] {
  const merge = run.kind === "open" ? pendingMerge(run) : null;
  if (merge?.phase !== "pending" || merge.setback?.reason !== "gate-failed") return [];
  if (merge.attempts.length + merge.answers.length > 0) return [];
  const question = [
    `${run.target} has moved to ${shortSha(merge.subject ?? "")}, which does not pass the gate, so no task starts or lands.`,
    `Commit a fix; or have an agent repair it with \`weft answer ${shellWord(merge.id)} "Fix it" --run ${run.id}\`; or set allowRedBase in weft.json.`,
    explain(merge.setback),
  ].join("\n");
  return [{ type: "work-blocked", work: merge.id, question }];
}

export function claimsToRevoke(run: Run): Effect[] {
  return run.liveAttempts
    .map((id) => attemptOf(run, id))
    .filter(({ id, holder, work }) => holder !== null && workOf(run, work).current !== id)
    .map(({ id }) => ({ type: "revoke", attempt: id }));
}
