import { setTimeout as delay } from "node:timers/promises";
import { refusalOf } from "@/lib/refusal";
import { type GitOptions, type GitPlace, git } from "./git";

const MOST_TRIES = 20;
const PAUSE_MS = 100;

/** What git says when it meets a worktree that another process is making, or a ref that one moves. */
const ANOTHER_AT_WORK = /commondir|bad object worktrees\/|cannot lock ref/;

/** For a call that can be repeated, and that other runs of the repository may get in the way of. */
export async function gitAmongOthers(
  place: GitPlace,
  args: readonly string[],
  options: GitOptions = {},
): Promise<string> {
  for (let tries = 1; ; tries++) {
    try {
      return await git(place, args, options);
    } catch (error) {
      if (tries === MOST_TRIES || !ANOTHER_AT_WORK.test(refusalOf(error).message)) throw error;
    }
    await delay(PAUSE_MS);
  }
}

export function worktreeListing(place: GitPlace): Promise<string> {
  return gitAmongOthers(place, ["worktree", "list", "--porcelain", "-z"]);
}
