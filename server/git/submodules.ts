import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import path from "node:path";
import { type Refusal, Refused } from "@/lib/refusal";
import type { Sha } from "@/lib/run/state";
import { namesIn } from "@/server/files/folders";
import { worktreeRoots } from "@/server/paths";
import { GITLINK_MODE } from "./changes";
import { worktreeListing } from "./contention";
import { type GitPlace, git, nulSeparated, tryGit, type Worktree } from "./git";
import { NO_PUSHING } from "./private/config";
import { disarmedSubmodule } from "./private/submodule";

export interface Submodule {
  /** From the root of the outermost repository. */
  path: string;
  commit: Sha;
}

export function hasSubmodules({ cwd }: GitPlace): boolean {
  return existsSync(path.join(cwd, ".gitmodules"));
}

/** Names the git folder, so that git never takes the repository around it for this one. */
function submoduleAt(root: string, submodule: string): Worktree {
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

async function holds(place: Worktree, commit: Sha): Promise<boolean> {
  return (await tryGit(place, ["cat-file", "-e", `${commit}^{commit}`])).code === 0;
}

/** The worktree's clone of a submodule, if that has the submodule's commit. */
export async function cloneIn(worktree: Worktree, submodule: Submodule): Promise<Worktree | null> {
  const clone = await disarmedSubmodule(worktree, submodule.path);
  return clone && (await holds(clone, submodule.commit)) ? clone : null;
}

/** The folders of the user's own checkouts of this repository. */
export async function usersCheckouts(place: GitPlace): Promise<string[]> {
  const ours = worktreeRoots()
    .filter((root) => existsSync(root))
    .map((root) => realpathSync(root) + path.sep);
  const listed = nulSeparated(await worktreeListing(place))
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
  worktree: Worktree,
  commit: Sha,
  keep: readonly string[],
  reset: (place: Worktree, commit: Sha, keep: string[]) => Promise<void>,
): Promise<void> {
  const checkouts = await usersCheckouts(worktree);
  const queue = await submodulesIn(worktree, commit);
  for (const submodule of queue) {
    const clone = await cloneIn(worktree, submodule);
    const place = clone ?? submoduleAt(worktree.cwd, submodule.path);
    const kept = keptInside(submodule.path, keep);
    if (!clone) {
      const source = await sourceOf(checkouts, submodule);
      if (source === "stale") {
        const { code, message, hint } = staleSubmodule(submodule);
        throw new Refused(code, message, hint);
      }
      if (source === "absent") {
        for (const name of namesIn(place.cwd).filter((each) => !kept.includes(each))) {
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

/** What is untracked or modified inside the worktree's submodules, such as by setup. */
export async function statusOfSubmodules(
  worktree: Worktree,
  commit: Sha,
): Promise<Record<"untracked" | "modified", string[]>> {
  const untracked: string[] = [];
  const modified: string[] = [];
  const queue = hasSubmodules(worktree) ? await submodulesIn(worktree, commit) : [];
  for (const submodule of queue) {
    const inside = (name: string): string => `${submodule.path}/${name}`;
    const clone = await cloneIn(worktree, submodule);
    if (!clone) {
      untracked.push(...namesIn(path.join(worktree.cwd, submodule.path)).map(inside));
      continue;
    }
    const args = ["ls-files", "-z", "-t", "--modified", "--others", "--directory"];
    for (const line of nulSeparated(await git(clone, args))) {
      (line.startsWith("?") ? untracked : modified).push(inside(line.slice(2)));
    }
    queue.push(...(await submodulesIn(clone, submodule.commit, submodule.path)));
  }
  return { untracked, modified };
}
