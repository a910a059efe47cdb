import type { FindingSource, Round, Run, Work } from "@/lib/run/state";
import { liveChecks } from "./cases";

/** One agent's look at the result, in each round. */
export interface Check {
  id: string;
  kind: "review" | "test";
  title: string;
  /** It says whether the findings from these sources are fixed. */
  judges: FindingSource[];
}

export const CODE_REVIEW: Check = {
  id: "code",
  kind: "review",
  title: "Code review",
  judges: ["human", "forge", "reviewer"],
};

export const LIVE_TEST: Check = {
  id: "live",
  kind: "test",
  title: "Live test",
  judges: ["tester"],
};

/** With the agents' review off, a live check that a person asked for still gets its tester. */
export function checksOf(run: Run): Check[] {
  if (run.settings.review) return [CODE_REVIEW, LIVE_TEST];
  return liveChecks(run).length > 0 ? [LIVE_TEST] : [];
}

/** The work that a round gave a check to, if it has. */
export function workOfCheck(run: Run, round: Round | null | undefined, check: Check): Work | null {
  return run.work.get(round?.checks[check.id] ?? "") ?? null;
}
