import { createReadStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import type { Sha } from "@/lib/run/state";
import { type GitOptions, type GitPlace, git, type Worktree } from "@/server/git/git";
import { withIndexCopy } from "@/server/git/spare-index";
import { tryAdd } from "@/server/git/staging";

const MOST_BYTES = 5_000_000;

/** The user's git config must neither run a program nor change the form of the patch. */
const DIFF = [
  "diff",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--find-renames",
  "--submodule=short",
  "--ignore-submodules=dirty",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];
const DIFF_CONFIG = ["core.bigFileThreshold=2m", "diff.suppressBlankEmpty=false"];

export interface Patch {
  patch: string;
  /** The last files were left out to keep it within the limit. */
  truncated: boolean;
}

async function withScratch<Value>(use: (folder: string) => Promise<Value>): Promise<Value> {
  const folder = await mkdtemp(path.join(tmpdir(), "weft-diff-"));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Through a file, so that a huge diff never sits in memory. */
function diff(place: GitPlace, commits: Sha[], options: GitOptions): Promise<Patch> {
  return withScratch(async (scratch) => {
    const file = path.join(scratch, "patch");
    await git(place, [...DIFF, `--output=${file}`, "--end-of-options", ...commits, "--"], {
      ...options,
      config: DIFF_CONFIG,
    });
    const bytes = await buffer(createReadStream(file, { end: MOST_BYTES }));
    const truncated = bytes.length > MOST_BYTES;
    const end = truncated ? bytes.lastIndexOf("\ndiff --git ") + 1 : bytes.length;
    return { patch: bytes.toString("utf8", 0, end), truncated };
  });
}

export function patchBetween(
  place: GitPlace,
  base: Sha,
  head: Sha,
  signal: AbortSignal,
): Promise<Patch> {
  return diff(place, [base, head], { signal });
}

/** What a worktree holds now, new files too. */
export function patchSoFar(worktree: Worktree, base: Sha, signal: AbortSignal): Promise<Patch> {
  return withIndexCopy(worktree, async (copy) => {
    await tryAdd(copy, ["add", "--intent-to-add", "--ignore-removal", "--", "."], {
      signal,
      config: ["core.splitIndex=false"],
    });
    return diff(copy, [base], { signal });
  });
}
