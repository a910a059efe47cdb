import { setTimeout as delay } from "node:timers/promises";
import { type GitPlace, gitFailure, tryGit } from "./git";

const ARGS = ["worktree", "list", "--porcelain", "-z"];
const MOST_TRIES = 20;
const PAUSE_MS = 100;

/** Git gives up on the whole list if another process has only half written a worktree's record. */
export async function worktreeListing(place: GitPlace): Promise<string> {
  for (let tries = 1; ; tries++) {
    const result = await tryGit(place, ARGS);
    if (result.code === 0) return result.stdout;
    if (tries === MOST_TRIES || !result.stderr.includes("commondir")) {
      throw gitFailure(ARGS, result);
    }
    await delay(PAUSE_MS);
  }
}
