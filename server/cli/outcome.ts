import type { RunState } from "@/lib/run/standing";
import type { RunStatus } from "@/lib/view/status";
import { reportOf } from "@/server/inspect/report";
import { type RunHandle, statusOf } from "@/server/store/open-run";
import { EXIT, type JsonOption, present } from "./edge";
import { reportText } from "./views/report";
import { colorsFor } from "./views/style";
import { summaryText } from "./views/summary";

export const EXIT_CODES: Record<RunState, number> = {
  done: EXIT.done,
  failed: EXIT.failed,
  waiting: EXIT.waiting,
  interrupted: EXIT.interrupted,
  // Only whoever stopped following a run leaves it running.
  running: EXIT.interrupted,
};

export function presentStatus(options: JsonOption, status: RunStatus): void {
  present(options, status, (value) => summaryText(colorsFor(process.stdout), value));
}

/** A person gets the run's report, or the plan that waits for them, and a script its status. */
export async function endWithOutcome(options: JsonOption, handle: RunHandle): Promise<void> {
  const status = statusOf(handle);
  process.exitCode = EXIT_CODES[status.state];
  if (options.json) return presentStatus(options, status);
  if (status.waitingFor === "plan") {
    const { proposalText } = await import("./views/planners-plan");
    const text = await proposalText(handle.log.read(), status);
    return present(options, status, () => text);
  }
  const report = await reportOf(handle);
  present(options, report, () => reportText(colorsFor(process.stdout), report, status));
}
