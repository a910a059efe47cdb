import { existsSync } from "node:fs";
import { counted, listed } from "@/lib/words";
import { worktreeListing } from "@/server/git/contention";
import { type GitPlace, git, nulSeparated } from "@/server/git/git";
import { checkoutStatus } from "./status";

/** What an installer or a compiler makes again. Any other ignored folder may be someone's work. */
const REMADE = /(^|\/)(node_modules|\.?venv|__pycache__|\.next|\.(pytest|mypy|ruff)_cache)\/$/;

const MOST_NAMED = 20;

/** The ignored files, and the folders that are ignored whole, each with a final slash. */
export async function ignoredPaths(place: GitPlace): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching"];
  const records = nulSeparated(await git(place, args));
  return records.filter((record) => record.startsWith("!! ")).map((record) => record.slice(3));
}

/** The other worktrees, whose index and HEAD are kept in this repository's git folder. */
async function linkedWorktrees(place: GitPlace): Promise<{ cwd: string; head: string }[]> {
  const listing = await worktreeListing(place);
  return [...listing.matchAll(/(?:^|\0\0)worktree ([^\0]+)\0HEAD (\w+)/g)]
    .slice(1)
    .map(([, cwd = "", head = ""]) => ({ cwd, head }));
}

async function changesIn({ cwd }: GitPlace): Promise<string | false> {
  const count = existsSync(cwd) ? (await checkoutStatus({ cwd })).changeCount : 0;
  return count > 0 && `${counted(count, "uncommitted file")} in the linked worktree ${cwd}`;
}

/** All that exists nowhere but in this repository's folder, a line for each kind. */
export async function unpushedWork(place: GitPlace): Promise<string[]> {
  const { changeCount } = await checkoutStatus(place);
  const worktrees = await linkedWorktrees(place);
  const tips = ["--branches", "HEAD", ...worktrees.map(({ head }) => head)];
  const count = ["rev-list", "--count", "--ignore-missing", ...tips, "--not", "--remotes"];
  const commits = Number(await git(place, count));
  const stashes = nulSeparated(await git(place, ["stash", "list", "-z", "--format=%H"]));
  const attempts = await git(place, ["for-each-ref", "--format=%(refname)", "refs/weft"]);
  const ignored = (await ignoredPaths(place)).filter((entry) => !REMADE.test(entry));
  return [
    changeCount > 0 && counted(changeCount, "uncommitted file"),
    ...(await Promise.all(worktrees.map(changesIn))),
    commits > 0 && `${counted(commits, "commit")} on no remote`,
    stashes.length > 0 && counted(stashes.length, "stash", "stashes"),
    attempts !== "" && `The saved edits of ${counted(attempts.split("\n").length, "attempt")}`,
    ignored.length > 0 && `Ignored files: ${listed(ignored, MOST_NAMED)}`,
  ].filter((line) => line !== false);
}
