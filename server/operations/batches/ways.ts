import type { StartedItem } from "@/lib/batch/carry-out";
import type { Batch, Delivery } from "@/lib/batch/state";
import type { Context } from "@/server/operations/define";
import type { BatchHandle } from "@/server/store/open-batch";
import { deliverProject } from "./project/deliver";
import { startProjectRun } from "./project/start-runs";
import { type ItemStart, startJoint, tidy } from "./together";

/** What a way of delivery does, beside running its items. Each may be asked again after a kill. */
export interface WayEffects {
  /** Makes the joint run, or any run of a project, unless that exists, and sees that it has a process. */
  start(handle: BatchHandle, item: StartedItem, start: ItemStart, context: Context): Promise<void>;
  /** Does a step that the way's `stepDue` has named. */
  deliver(handle: BatchHandle, step: string, context: Context): Promise<void>;
}

const WAY_EFFECTS: Record<Exclude<Delivery["way"], "apart">, WayEffects> = {
  together: { start: startJoint, deliver: tidy },
  project: { start: startProjectRun, deliver: deliverProject },
};

export function wayEffectsOf({ id, delivery }: Batch): WayEffects {
  if (delivery.way === "apart") throw new Error(`${id} has no joint run.`);
  return WAY_EFFECTS[delivery.way];
}
