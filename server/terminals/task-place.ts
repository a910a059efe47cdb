import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import path from "node:path";
import { Refused } from "@/lib/refusal";
import { attemptOf, attemptsOf, nameOf } from "@/lib/run/queries";
import type { Sha, Work } from "@/lib/run/state";
import { shellWord, shortSha } from "@/lib/words";
import { git, type Worktree } from "@/server/git/git";
import { resolveCommit } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { addWorktree, checkOut, removeWorktree } from "@/server/git/worktree";
import { dataFolder } from "@/server/paths";
import type { RunHandle } from "@/server/store/open-run";
import type { TerminalRequest } from "./registry";

export type TaskPlace = Pick<TerminalRequest, "cwd" | "standing" | "cleanUp">;

async function removeIfUntouched(repository: Repository, copy: Worktree, at: Sha): Promise<void> {
  const changes = await git(copy, ["status", "--porcelain", "-unormal", "--ignored"]);
  const isUntouched = changes === "" && (await resolveCommit(copy, "HEAD")) === at;
  if (isUntouched) await removeWorktree(repository, copy.cwd);
}

function notesOn(work: Work, isPersons: boolean): { during: string; after: string } {
  const lost = "What you change here does not reach the run.";
  if (isPersons) {
    return {
      during: `You have this task. When it is done, run \`weft hand-in ${shellWord(work.id)}\` here, or choose Hand in on the run page.`,
      after: `${nameOf(work)} is no longer yours. ${lost} To change it, choose Take over or Reopen on the run page.`,
    };
  }
  return {
    during:
      "This is the agent's own worktree. Edits count as the agent's until its attempt ends; then the folder is reset for other work.",
    after: `The agent's attempt has ended, and this folder is reset for other work. ${lost}`,
  };
}

/**
 * Where to look at a task. A run reuses and resets its worktrees, so once the attempt has ended
 * the person gets a copy of its saved edits, in which nothing they do can be lost.
 */
export async function placeOfTask({ repository, log }: RunHandle, work: Work): Promise<TaskPlace> {
  const run = log.read();
  const attempt = attemptsOf(run, work).findLast(({ placement }) => placement !== null);
  if (!attempt?.placement) {
    const hint = "Wait until it has started.";
    throw new Refused("not-started", `Task ${work.id} has had no worktree yet.`, hint);
  }
  const { worktree, base, head } = attempt.placement;
  if (attempt.endedAt === null && existsSync(worktree)) {
    const { during, after } = notesOn(work, attempt.by === "person");
    return {
      cwd: worktree,
      standing: () =>
        attemptOf(log.read(), attempt.id).endedAt === null
          ? { note: during, lapsed: false }
          : { note: after, lapsed: true },
    };
  }
  const at = attempt.edits?.head ?? head;
  const name = `${run.id}-${attempt.id}-${randomBytes(2).toString("hex")}`;
  const copy = await addWorktree(repository, path.join(dataFolder(), "copies", name), at);
  await checkOut(copy, at, []);
  return {
    cwd: copy.cwd,
    standing: () => ({
      note: `A copy of the task's edits; \`git diff ${shortSha(base)}\` shows them. What you change does not reach the run, and is kept in \`${copy.cwd}\`.`,
    }),
    cleanUp: () => removeIfUntouched(repository, copy, at),
  };
}
