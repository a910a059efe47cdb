import type { RunState } from "@/lib/run/standing";
import type { RunStatus } from "@/lib/view/status";
import { EXIT, type JsonOption, present } from "./edge";
import { colorsFor } from "./views/style";
import { summaryText } from "./views/summary";

const EXIT_CODES: Record<RunState, number> = {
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

export function endWithOutcome(options: JsonOption, status: RunStatus): void {
  presentStatus(options, status);
  process.exitCode = EXIT_CODES[status.state];
}
