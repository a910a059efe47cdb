import { refusalOf } from "@/lib/refusal";
import type { RunLog } from "@/server/store/run-log";
import { send } from "@/server/store/send";
import { jobFault } from "@/server/workshop/faults";

/**
 * Git's trouble with a branch is not the agents', so it holds the run and they work on. False if
 * so.
 */
export async function holdOnFault(
  log: RunLog,
  kind: "branch" | "apply",
  action: () => Promise<unknown>,
): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    const hold = { kind, message: jobFault(error), hint: refusalOf(error).hint };
    send(log, { type: "place-hold", hold: { ...hold, isFault: true } });
    return false;
  }
}
