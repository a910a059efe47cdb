import { standing } from "@/lib/run/standing";
import type { Run } from "@/lib/run/state";
import { counted } from "@/lib/words";
import { runBranch } from "@/server/driver/start/create-run";
import { foldersIn } from "@/server/files/folders";
import { git } from "@/server/git/git";
import { branchRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import { worktreesFolder } from "@/server/store/files";
import { observe } from "@/server/store/open-run";
import { runLogs } from "@/server/store/store";
import { whyNeeded } from "./leftovers";

/** Fewer branches and worktrees than this are not worth a word. */
const PILE = 5;

async function branches(repository: Repository, ...filters: string[]): Promise<Set<string>> {
  const args = ["for-each-ref", "--format=%(refname:lstrip=2)", ...filters, branchRef("")];
  return new Set((await git(repository, args)).split("\n"));
}

/** What `weft clean` would remove, once that is a lot. It measures no folder, so it is quick. */
export async function pileRemark(repository: Repository): Promise<string | null> {
  const logs = runLogs(repository);
  if (logs.length === 0) return null;
  const existing = await branches(repository);
  const worktreesOf = (id: string): string[] => foldersIn(worktreesFolder(repository, id));
  const done: Run[] = [];
  let worktrees = 0;
  for (const log of logs) {
    if (!existing.has(runBranch(log.id)) && worktreesOf(log.id).length === 0) continue;
    const { run, observed } = observe({ repository, log });
    const { state } = standing(run, observed);
    if (state === "running" || state === "waiting") continue;
    worktrees += worktreesOf(run.id).filter((folder) => whyNeeded(run, folder) === null).length;
    const isProposed = run.pullRequest !== null && !run.pullRequest.ended;
    const hasTarget = run.target !== run.branch && existing.has(run.target);
    if (state === "done" && hasTarget && !isProposed) done.push(run);
  }
  if (done.length + worktrees < PILE) return null;

  const merged = [...new Set(done.map(({ target }) => `--merged=${branchRef(target)}`))];
  const delivered = await branches(repository, ...merged);
  const spent = done.filter(({ branch }) => delivered.has(branch)).length;
  if (spent + worktrees < PILE) return null;
  const parts = [
    ...(spent > 0 ? [counted(spent, "merged branch", "merged branches")] : []),
    ...(worktrees > 0 ? [counted(worktrees, "worktree")] : []),
  ];
  return `Earlier runs have left ${parts.join(" and ")} behind. \`weft clean\` removes them, and keeps all unfinished work.`;
}
