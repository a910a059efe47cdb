import type { Refusal } from "@/lib/refusal";
import { listed, shellWord } from "@/lib/words";
import { isStartable } from "./attempts/starts";
import { claimHolders, startBlocker } from "./graph/file-claims";
import { dependenciesOf, destinationOf, nameOf, pendingMerge } from "./queries";
import type { Run, Work } from "./state";

function notReady(work: Work, why: string, hint: string): Refusal {
  return { code: "not-ready", message: `${nameOf(work)} ${why}.`, hint };
}

/** Why nothing may start on the run's branch as it is. */
export function branchObstacle(run: Run): Refusal | null {
  const merge = pendingMerge(run);
  if (!merge && !run.foreign) return null;
  const message =
    merge?.question ?? `Commits on ${run.target} or ${run.branch} have yet to pass the gate.`;
  return { code: "not-ready", message, hint: `Run \`weft status ${run.id}\` to see more.` };
}

/** Why pending work may not start, while `holders` have their file claims. */
export function startObstacle(run: Run, work: Work, holders = claimHolders(run)): Refusal | null {
  const unmet = dependenciesOf(run, work).filter(({ phase }) => phase !== "done");
  if (unmet.length > 0) {
    const hint = "Land those first. `weft task claimable` lists what can start now.";
    return notReady(work, `waits for ${listed(unmet.map(({ id }) => id))}`, hint);
  }
  if (!isStartable(run, work)) {
    const parent = destinationOf(run, work);
    return parent === null
      ? notReady(work, "has spent its attempts", `Run \`weft task retry ${shellWord(work.id)}\`.`)
      : notReady(
          work,
          `starts from the edits of task ${parent}, which has none to give yet`,
          "Start that task, or let its agent finish.",
        );
  }
  const underWay = holders.filter(({ phase }) => phase !== "pending");
  const blocker = startBlocker(run, work, underWay);
  if (!blocker) return null;
  const message = `${nameOf(work)} needs files that ${nameOf(blocker)} holds.`;
  return { code: "claimed", message, hint: "Try again once that one has landed." };
}

/** The tasks that wait for someone outside to start them, and could start now. */
export function claimableWork(run: Run): Work[] {
  const holders = claimHolders(run);
  return [...run.work.values()].filter(
    (work) =>
      work.phase === "pending" &&
      work.control.starts === "manual" &&
      startObstacle(run, work, holders) === null,
  );
}
