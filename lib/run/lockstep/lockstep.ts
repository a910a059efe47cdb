import { type Acceptors, emit, stale } from "@/lib/run/acceptors";
import { isApplyDue } from "@/lib/run/delivery/target";
import type { Reducers } from "@/lib/run/draft";
import { differs } from "@/lib/run/graph/task-edit";
import { holdOf } from "@/lib/run/queries";
import { reviewStage } from "@/lib/run/review/rounds";
import type { Run, Sha } from "@/lib/run/state";
import { isOnOffer, isWithheld } from "./queries";
import type { Companions, Layout, Lockstep, LockstepEvent } from "./types";

/** The first is from the run's own driver, and the others from its batch. */
export type LockstepIntent =
  | { type: "offer-result"; commit: Sha }
  | { type: "clear-apply"; commit: Sha }
  | { type: "confirm-layout"; layout: Layout; diffBase: Sha }
  | { type: "deliver-project"; companions: Companions };

/** Nothing is left to do or to mend, and the run waits only for the rest of its project. */
export function waitsForProject(run: Run): boolean {
  return (
    isOnOffer(run) && !run.dropped && !holdOf(run, "apply") && reviewStage(run).at === "passed"
  );
}

export const lockstepAcceptors: Acceptors<LockstepIntent> = {
  "offer-result"(run, { commit }) {
    if (commit !== run.tip) return stale("The result");
    return isWithheld(run) && isApplyDue(run) ? emit({ type: "result-offered", commit }) : emit();
  },

  "clear-apply"(run, { commit }) {
    if (commit !== run.tip) return stale("The result");
    return waitsForProject(run) ? emit({ type: "apply-cleared", commit }) : emit();
  },

  "confirm-layout"(run, { layout, diffBase }) {
    if (layout.commit !== run.tip) return stale("The layout");
    return run.origin.project ? emit({ type: "layout-confirmed", layout, diffBase }) : emit();
  },

  "deliver-project": (run, { companions }) =>
    run.origin.project && differs(run.lockstep.companions, companions)
      ? emit({ type: "project-delivered", companions })
      : emit(),
};

function change(run: Run, fields: Partial<Lockstep>): void {
  run.lockstep = { ...run.lockstep, ...fields };
}

const CLEARANCE_MS = 30_000;

/** A driver that comes after a kill or a hold leaves the apply to the batch, which looks again. */
export function takeClearance(run: Run, at: number): void {
  const { cleared, clearance } = run.lockstep;
  if (clearance === null || run.applied?.commit === cleared) return;
  change(run, { clearance: clearance !== "in-use" && at <= clearance.startBy ? "in-use" : null });
}

export const lockstepReducers: Reducers<LockstepEvent> = {
  "result-offered": ({ run }, { commit }) =>
    change(run, { offered: commit, offers: run.lockstep.offers + 1 }),
  "apply-cleared": ({ run }, { commit, at }) =>
    change(run, { cleared: commit, clearance: { startBy: at + CLEARANCE_MS } }),
  "layout-confirmed"({ run }, { layout, diffBase }) {
    change(run, { layout });
    run.diffBase = diffBase;
  },
  "project-delivered": ({ run }, { companions }) => change(run, { companions }),
};
