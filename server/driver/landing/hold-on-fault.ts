import { refusalOf } from "@/lib/refusal";
import type { RunLog } from "@/server/store/run-log";
import { send } from "@/server/store/send";

/** Git's trouble with a branch is not the agents', so it holds the run and they work on. False if so. */
export async function holdOnFault(
  log: RunLog,
  kind: "branch" | "apply",
  action: () => Promise<unknown>,
): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    const { code, message, hint } = refusalOf(error);
    if (code !== "git-failed" && code !== "git-timed-out") throw error;
    send(log, { type: "place-hold", hold: { kind, message, hint, isFault: true } });
    return false;
  }
}
