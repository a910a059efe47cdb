import { type Estimate, estimateOf, type Intended } from "@/lib/view/estimate";
import type { Repository } from "@/server/git/repository";
import { runLogs } from "@/server/store/store";

/** Older runs say less about today's project and models. */
const MOST_EARLIER_RUNS = 20;

export function estimatePlan(repository: Repository | null, intended: Intended): Estimate {
  const logs = repository ? runLogs(repository).slice(0, MOST_EARLIER_RUNS) : [];
  return estimateOf(
    intended,
    logs.map((log) => log.read()),
  );
}
