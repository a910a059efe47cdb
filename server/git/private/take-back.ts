import { cpSync, existsSync, lstatSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { refusalOf } from "@/lib/refusal";
import type { Sha } from "@/lib/run/state";
import { listed } from "@/lib/words";
import { exists, GITLINK_MODE, stagedChanges } from "@/server/git/changes";
import { gitAmongOthers } from "@/server/git/contention";
import { statOf } from "@/server/git/file-names";
import { git, tryGit, type Worktree } from "@/server/git/git";
import { setRef } from "@/server/git/refs";
import { AS_LENT, copyEntries, jobsView } from "./folder";
import { commonDirOf } from "./marker";

/** The job's git folder, with the config it was given, so that nothing it set there runs. */
export function disarmed(worktree: Worktree): Worktree | null {
  const own = jobsView(worktree);
  const config = path.join(worktree.gitDir, AS_LENT.config);
  if (!own || !existsSync(config)) return null;
  for (const name of ["config", "commondir"]) {
    rmSync(path.join(own.gitDir, name), { recursive: true, force: true });
  }
  cpSync(config, path.join(own.gitDir, "config"));
  return own;
}

/** Brings objects that the job made into the user's repository, with the LFS files they name. */
export async function fetchFromJob(
  worktree: Worktree,
  own: Worktree,
  ids: readonly string[],
): Promise<void> {
  if (own.gitDir === worktree.gitDir || ids.length === 0) return;
  const flags = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  await gitAmongOthers(worktree, ["fetch", "-q", ...flags, "--stdin", own.gitDir], {
    input: ids.join("\n"),
    config: ["protocol.version=2", "protocol.file.allow=always", "fetch.writeCommitGraph=false"],
  });
  const large = path.join(own.gitDir, "lfs", "objects");
  const store = path.join(commonDirOf(worktree.gitDir), "lfs", "objects");
  const filter = (_from: string, to: string): boolean =>
    !lstatSync(to, { throwIfNoEntry: false })?.isFile();
  if (existsSync(large)) cpSync(large, store, { recursive: true, filter });
}

/**
 * Takes over the job's index, which says what it added by force or stopped tracking. Whatever it
 * staged is read from the files again, through the user's own filters.
 */
export async function takeIndex(worktree: Worktree, own: Worktree, base: Sha): Promise<void> {
  const index = path.join(own.gitDir, "index");
  if (!lstatSync(index, { throwIfNoEntry: false })?.isFile()) return;
  const lent = path.join(worktree.gitDir, "index");
  if (existsSync(lent) && readFileSync(index).equals(readFileSync(lent))) return;
  // Weft's own index serves where the job's cannot be read.
  const changes = await stagedChanges({ ...worktree, index }, base).catch((error: unknown) => {
    if (refusalOf(error).code !== "git-failed") throw error;
    return null;
  });
  if (!changes) return;
  const staged = changes.filter(({ after }) => exists(after) && after.mode !== GITLINK_MODE);
  const present = staged.filter((change) => statOf(worktree, change.path));
  // A sparse checkout has such files only in the index.
  const absent = staged.filter((change) => !statOf(worktree, change.path));
  await fetchFromJob(
    worktree,
    own,
    absent.map(({ after }) => after.blob),
  );
  if (present.length > 0) {
    const empty = await git(worktree, ["hash-object", "-w", "--stdin"], { input: "" });
    const entries = present.map(({ path: file, before, after }) => {
      const blob = before.mode === after.mode ? before.blob : empty;
      return `${after.mode} ${blob}\t${file}\0`;
    });
    rmSync(`${index}.lock`, { force: true });
    const input = entries.join("");
    await git({ ...worktree, index }, ["update-index", "-z", "--index-info"], { input });
  }
  copyEntries(own.gitDir, worktree.gitDir, ["index"]);
}

/** Whether the job changed which files are checked out, which a reset by its index would not undo. */
export function changedSparseness({ cwd, gitDir }: Worktree): boolean {
  const [lent, found] = [gitDir, path.join(cwd, ".git")].map((folder) => {
    const file = path.join(folder, "info", "sparse-checkout");
    return existsSync(file) ? readFileSync(file, "utf8") : null;
  });
  return found !== null && found !== lent;
}

/** Puts the job's stash entries and unmerged branches on refs, as its git folder is thrown away. */
export async function keepSideWork(
  worktree: Worktree,
  own: Worktree,
  ref: string,
): Promise<string[]> {
  const lent = readFileSync(path.join(worktree.gitDir, AS_LENT.refs), "utf8");
  const format = "--format=%(objectname) %(refname)";
  const { stdout } = await tryGit(own, ["for-each-ref", format, "refs/heads", "refs/stash"]);
  const borrowed = new Set(lent.split("\n").map((line) => line.split(" ")[0]));
  const found: Sha[] = [];
  for (const [commit = "", name] of stdout.split("\n").map((line) => line.split(" "))) {
    if (name === "refs/stash") {
      found.push(...(await git(own, ["rev-list", "--walk-reflogs", name])).split("\n"));
    } else if (name && !borrowed.has(commit)) {
      const isMerged = await tryGit(own, ["merge-base", "--is-ancestor", commit, "HEAD"]);
      if (isMerged.code !== 0) found.push(commit);
    }
  }
  const commits = found.filter(Boolean);
  await fetchFromJob(worktree, own, commits);
  const refs = commits.map((_, index) => `${ref}-side-${index + 1}`);
  for (const [index, commit] of commits.entries())
    await setRef(worktree, refs[index] ?? "", commit);
  if (refs.length === 0) return [];
  return [
    `what it left in a stash or on another branch does not land, and is kept on ${listed(refs)}.`,
  ];
}
