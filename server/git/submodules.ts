import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import path from "node:path";
import { type Refusal, Refused } from "@/lib/refusal";
import type { Sha } from "@/lib/run/state";
import { worktreeRoots } from "@/server/paths";
import { GITLINK_MODE } from "./changes";
import { type GitPlace, git, nulSeparated, tryGit, type Worktree } from "./git";
import { NO_PUSHING } from "./private/config";

export interface Submodule {
  /** From the root of the outermost repository. */
  path: string;
  commit: Sha;
}

export function hasSubmodules({ cwd }: GitPlace): boolean {
  return existsSync(path.join(cwd, ".gitmodules"));
}

/** Names the git folder, so that git never takes the repository around it for this one. */
export function submoduleAt(root: string, submodule: string): Worktree {
  const cwd = path.join(root, submodule);
  return { cwd, gitDir: path.join(cwd, ".git") };
}

export async function submodulesIn(
  place: GitPlace,
  treeish: string,
  inside = "",
): Promise<Submodule[]> {
  const entries = nulSeparated(await git(place, ["ls-tree", "-r", "-d", "-z", treeish]));
  return entries.flatMap((entry) => {
    const [, mode, commit = "", file = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
    return mode === GITLINK_MODE ? [{ path: path.join(inside, file), commit }] : [];
  });
}

export async function holds(place: Worktree, commit: Sha): Promise<boolean> {
  if (!existsSync(place.gitDir)) return false;
  return (await tryGit(place, ["cat-file", "-e", `${commit}^{commit}`])).code === 0;
}

/** The folders of the user's own checkouts of this repository. */
export async function usersCheckouts(place: GitPlace): Promise<string[]> {
  const ours = worktreeRoots()
    .filter((root) => existsSync(root))
    .map((root) => realpathSync(root) + path.sep);
  const listed = nulSeparated(await git(place, ["worktree", "list", "--porcelain", "-z"]))
    .filter((field) => field.startsWith("worktree "))
    .map((field) => field.slice("worktree ".length))
    .filter((folder) => !ours.some((root) => folder.startsWith(root)));
  // A repository that is itself a submodule is listed by its git folder.
  const [main = "", ...linked] = listed;
  const root = await tryGit({ cwd: main, isGitFolder: true }, ["rev-parse", "--show-toplevel"]);
  return [root.stdout.trimEnd() || main, ...linked];
}

/** The user's clone of a submodule that has its commit. "stale" if they have one without it. */
export async function sourceOf(
  checkouts: readonly string[],
  submodule: Submodule,
): Promise<Worktree | "absent" | "stale"> {
  const clones = checkouts
    .map((checkout) => submoduleAt(checkout, submodule.path))
    .filter(({ gitDir }) => existsSync(gitDir));
  for (const clone of clones) if (await holds(clone, submodule.commit)) return clone;
  return clones.length > 0 ? "stale" : "absent";
}

export function staleSubmodule({ path: folder, commit }: Submodule): Refusal {
  return {
    code: "stale-submodule",
    message: `Your clone of the submodule ${folder} lacks its commit ${commit.slice(0, 8)}.`,
    hint: "Run `git submodule update --init --recursive`.",
  };
}

/** The kept paths that lie in a submodule, as it names them. */
export function keptInside(submodule: string, keep: readonly string[]): string[] {
  return keep.flatMap((file) =>
    file.startsWith(`${submodule}/`) ? file.slice(submodule.length + 1) : [],
  );
}

/** Borrows the objects of the user's clone: no network, and nothing written to shared config. */
async function borrow(source: GitPlace, place: Worktree, commit: Sha): Promise<void> {
  rmSync(place.cwd, { recursive: true, force: true });
  mkdirSync(place.cwd, { recursive: true });
  const flags = ["-q", "--shared", "--no-checkout", `--config=${NO_PUSHING.key}=`];
  await git({ cwd: place.cwd }, ["clone", ...flags, source.cwd, "."]);
  // Git does not share the objects of a shallow clone.
  if (await holds(place, commit)) return;
  await git(place, [
    "fetch",
    "-q",
    "--update-shallow",
    "--no-recurse-submodules",
    "origin",
    commit,
  ]);
}

/**
 * Puts each submodule of `commit` in the worktree with `reset`. One that the user has not checked
 * out stays empty, as it is for them.
 */
export async function fillSubmodules(
  worktree: GitPlace,
  commit: Sha,
  keep: readonly string[],
  reset: (place: Worktree, commit: Sha, keep: string[]) => Promise<void>,
): Promise<void> {
  const checkouts = await usersCheckouts(worktree);
  const queue = await submodulesIn(worktree, commit);
  for (const submodule of queue) {
    const place = submoduleAt(worktree.cwd, submodule.path);
    const kept = keptInside(submodule.path, keep);
    if (!(await holds(place, submodule.commit))) {
      const source = await sourceOf(checkouts, submodule);
      if (source === "stale") {
        const { code, message, hint } = staleSubmodule(submodule);
        throw new Refused(code, message, hint);
      }
      if (source === "absent") {
        for (const name of entriesOf(place.cwd).filter((each) => !kept.includes(each))) {
          rmSync(path.join(place.cwd, name), { recursive: true, force: true });
        }
        continue;
      }
      await borrow(source, place, submodule.commit);
    }
    await reset(place, submodule.commit, kept);
    queue.push(...(await submodulesIn(place, submodule.commit, submodule.path)));
  }
}

export function entriesOf(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** What is untracked inside the worktree's submodules, such as what setup built there. */
export async function untrackedInSubmodules(worktree: GitPlace, commit: Sha): Promise<string[]> {
  if (!hasSubmodules(worktree)) return [];
  const found: string[] = [];
  const queue = await submodulesIn(worktree, commit);
  for (const submodule of queue) {
    const place = submoduleAt(worktree.cwd, submodule.path);
    const isFilled = await holds(place, submodule.commit);
    const names = isFilled
      ? nulSeparated(await git(place, ["ls-files", "-z", "--others", "--directory"]))
      : entriesOf(place.cwd);
    found.push(...names.map((name) => `${submodule.path}/${name}`));
    if (isFilled) queue.push(...(await submodulesIn(place, submodule.commit, submodule.path)));
  }
  return found;
}
