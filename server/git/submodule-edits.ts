import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import type { Sha } from "@/lib/run/state";
import { namesIn } from "@/server/files/folders";
import { type Change, GITLINK_MODE, PLAIN_DIFF } from "./changes";
import { type GitPlace, git, type Worktree } from "./git";
import { commitTree } from "./merge";
import { setRef } from "./refs";
import { withIndexCopy } from "./spare-index";
import { tryAdd } from "./staging";
import {
  cloneIn,
  hasSubmodules,
  keptInside,
  type Submodule,
  sourceOf,
  submodulesIn,
  usersCheckouts,
} from "./submodules";

const PATCH_NAME = "submodules.patch";

/** Whether a change points a submodule at a commit that the user has, as a merge of theirs may. */
export async function isKnownPointer(worktree: GitPlace, change: Change): Promise<boolean> {
  const submodule = { path: change.path, commit: change.after.blob };
  return typeof (await sourceOf(await usersCheckouts(worktree), submodule)) !== "string";
}

/** A commit made inside a submodule dies with the worktree, so nothing may point at it. */
async function restorePointers(worktree: Worktree, changes: Change[]): Promise<Change[]> {
  const remaining: Change[] = [];
  for (const change of changes) {
    const { path: file, before, after } = change;
    if (after.mode !== GITLINK_MODE || (await isKnownPointer(worktree, change))) {
      remaining.push(change);
    } else {
      const input = `${before.mode} ${before.blob}\t${file}\0`;
      await git(worktree, ["update-index", "-z", "--index-info"], { input });
    }
  }
  return remaining;
}

/** Writes how a submodule differs from its commit, in paths of the outer repository. */
async function writePatch(
  worktree: Worktree,
  { path: folder, commit }: Submodule,
  { clone, keep, output }: { clone: Worktree | null; keep: readonly string[]; output: string },
): Promise<void> {
  const spared = keptInside(folder, keep).map((file) => `:(exclude,literal)${file}`);
  const prefixes = [`--src-prefix=a/${folder}/`, `--dst-prefix=b/${folder}/`];
  const flags = ["--cached", "--binary", "--no-renames", "--ignore-submodules=all"];
  const diff = ["diff", ...PLAIN_DIFF, ...prefixes, ...flags, `--output=${output}`];
  const write = async (staging: Worktree, since: Sha[]): Promise<void> => {
    await tryAdd(staging, ["add", "-A", "--ignore-errors", "--", ".", ...spared]);
    await git(staging, [...diff, ...since]);
  };
  if (clone) return withIndexCopy(clone, (copy) => write(copy, [commit]));
  // Files may have been written into the empty folder of one that is not checked out.
  const standIn = { cwd: path.join(worktree.cwd, folder), gitDir: `${output}.git` };
  await git(standIn, ["init", "-q"]);
  await write(standIn, []);
  rmSync(standIn.gitDir, { recursive: true, force: true });
}

export interface SubmoduleEdits {
  /** The staged changes that remain. */
  changes: Change[];
  edited: string[];
  remarks: string[];
}

/** Edits inside a submodule cannot land. They are kept as one patch, on a ref beside the attempt's. */
export async function setSubmoduleEditsAside(
  worktree: Worktree,
  staged: Change[],
  { ref, keep }: { ref: string | null; keep: readonly string[] },
): Promise<SubmoduleEdits> {
  if (!hasSubmodules(worktree)) return { changes: staged, edited: [], remarks: [] };
  const changes = await restorePointers(worktree, staged);
  if (ref === null) return { changes, edited: [], remarks: [] };
  const whole = path.join(worktree.gitDir, PATCH_NAME);
  const output = `${whole}.part`;
  rmSync(whole, { force: true });

  const edited: string[] = [];
  const queue = await submodulesIn(worktree, await git(worktree, ["write-tree"]));
  for (const submodule of queue) {
    if (namesIn(path.join(worktree.cwd, submodule.path)).length === 0) continue;
    const clone = await cloneIn(worktree, submodule);
    await writePatch(worktree, submodule, { clone, keep, output });
    const patch = readFileSync(output);
    if (patch.length > 0) {
      edited.push(submodule.path);
      appendFileSync(whole, patch);
    }
    if (clone) queue.push(...(await submodulesIn(clone, submodule.commit, submodule.path)));
  }
  if (!existsSync(whole)) return { changes, edited, remarks: [] };

  const blob: Sha = await git(worktree, ["hash-object", "-w", "--no-filters", whole]);
  const tree = await git(worktree, ["mktree"], { input: `100644 blob ${blob}\t${PATCH_NAME}\n` });
  const aside = `${ref}-submodules`;
  await setRef(worktree, aside, await commitTree(worktree, tree, [], "Edits inside submodules"));
  const remark = `its edits inside ${edited.join(", ")} cannot land. \`git show ${aside}:${PATCH_NAME} | git apply\` puts them in your checkout.`;
  return { changes, edited, remarks: [remark] };
}
