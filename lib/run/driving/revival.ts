import type { RunEvent } from "@/lib/run/events";
import type { Run } from "@/lib/run/state";

/** How often a run whose process died is given another, with nobody asking. */
export const MOST_RESTARTS = 3;

export const KEEPS_DYING = {
  code: "keeps-dying",
  message: `The run's process ended unasked ${MOST_RESTARTS + 1} times.`,
  hint: "Look at the run, and at the machine's memory and disk.",
};

/** A run that a person stopped, or whose driver gave up, gets no other. Nor does one that keeps dying. */
export function revival(run: Run): RunEvent[] {
  if (run.stopRequested || run.driverFault !== null) return [];
  if (run.revivals < MOST_RESTARTS) return [{ type: "driver-revived" }];
  return [{ type: "driver-failed", message: `${KEEPS_DYING.message} ${KEEPS_DYING.hint}` }];
}
