import { existsSync, lstatSync } from "node:fs";
import { copyFile, cp, mkdir, rm } from "node:fs/promises";
import path from "node:path";
import { type Junk, junkAmong } from "@/lib/junk/junk";
import type { Sha } from "@/lib/run/state";
import { onDisk } from "./file-names";
import { git, nulSeparated, tryGit, type Worktree } from "./git";

/** How junk and secrets are told from an attempt's work. */
export interface Sieve {
  allowFiles: readonly string[];
  /** The commits that the attempt started from. Nothing that they have is junk. */
  known: readonly [base: Sha, head: Sha];
  /** Where junk is kept. Null for a passing look, which keeps nothing and seeks no secrets. */
  keptIn: string | null;
}

const COPIES_AT_ONCE = 32;

async function trackedIn(worktree: Worktree, commit: Sha, paths: string[]): Promise<string[]> {
  const input = paths.map((each) => `${commit}:${each}\n`).join("");
  const output = await git(worktree, ["cat-file", "--batch-check=%(objecttype)"], { input });
  const kinds = output.split("\n");
  return paths.filter((_, index) => kinds[index] === "blob" || kinds[index] === "tree");
}

/** Whoever set up LFS or git-crypt for a file means to commit it. */
async function filtered(worktree: Worktree, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const args = ["check-attr", "-z", "--stdin", "filter"];
  const words = nulSeparated(await git(worktree, args, { input: files.join("\0") }));
  return files.filter((_, index) => !/^(unspecified|unset)$/.test(words[3 * index + 2] ?? ""));
}

/** What the commit has elsewhere, by its name or its content, and the worktree no longer has there. */
async function moved(worktree: Worktree, commit: Sha, suspects: Junk[]): Promise<string[]> {
  const listing = nulSeparated(await git(worktree, ["ls-tree", "-r", "-t", "-z", commit]));
  const gone = listing
    .map((entry) => ({ id: entry.split(/[ \t]/)[2], file: entry.slice(entry.indexOf("\t") + 1) }))
    .filter(({ file }) => !existsSync(onDisk(worktree.cwd, file)));
  const found: string[] = [];
  for (const junk of gone.length > 0 ? suspects : []) {
    const hash = ["hash-object", "--no-filters", "--", junk.path];
    const blob = junk.kind === "dependencies" ? null : (await tryGit(worktree, hash)).stdout.trim();
    const name = path.basename(junk.path);
    if (gone.some(({ id, file }) => id === blob || path.basename(file) === name))
      found.push(junk.path);
  }
  return found;
}

/** A file that was ignored from the start is among the edits only by `git add --force`. */
async function forced(worktree: Worktree, base: Sha, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const sameRules = ["diff-index", "--cached", "--quiet", base, "--", ":(glob)**/.gitignore"];
  if ((await tryGit(worktree, sameRules)).code !== 0) return [];
  const args = ["check-ignore", "-z", "--no-index", "--stdin"];
  return nulSeparated((await tryGit(worktree, args, { input: files.join("\0") })).stdout);
}

function sizeOf(worktree: Worktree, file: string): number {
  try {
    return lstatSync(onDisk(worktree.cwd, file)).size;
  } catch {
    return 0; // Git will say what is wrong with it.
  }
}

/** The junk among a worktree's new files. */
export async function findJunk(
  worktree: Worktree,
  files: readonly string[],
  { allowFiles, known }: Sieve,
): Promise<Junk[]> {
  const sized = files.map((file) => ({ path: file, bytes: sizeOf(worktree, file) }));
  const suspects = junkAmong(sized, allowFiles);
  if (suspects.length === 0) return [];
  const named = (kind: Junk["kind"]): string[] =>
    suspects.filter((junk) => junk.kind === kind).map((junk) => junk.path);
  const spared = [
    ...(await filtered(worktree, [...named("env"), ...named("huge")])),
    ...(await forced(worktree, known[0], named("env"))),
    ...(await moved(worktree, known[0], suspects)),
  ];
  const paths = suspects.map((junk) => junk.path).filter((each) => !each.includes("\n"));
  for (const commit of new Set(known)) spared.push(...(await trackedIn(worktree, commit, paths)));
  return suspects.filter((junk) => !spared.includes(junk.path));
}

/**
 * The untracked junk that `git add` can pass over whole, so that it never fills the object store.
 * What the agent staged, or shares a folder with something else, is found once it is staged.
 */
export async function untrackedJunk(
  worktree: Worktree,
  sieve: Sieve,
  isWefts: (file: string) => boolean,
): Promise<Junk[]> {
  const args = ["ls-files", "-z", "--others", "--exclude-standard"];
  const untracked = nulSeparated(await git(worktree, args));
  const junk = await findJunk(worktree, untracked, sieve);
  const plain = new Set(junk.flatMap(({ files }) => files).filter((file) => !isWefts(file)));
  const others = untracked.filter((file) => !plain.has(file));
  return junk.filter((each) => !others.some((file) => `${file}/`.startsWith(`${each.path}/`)));
}

async function keepOne(file: string, from: string, to: string): Promise<void> {
  await mkdir(onDisk(to, path.dirname(file)), { recursive: true, mode: 0o700 });
  await rm(onDisk(to, file), { recursive: true, force: true });
  // Only `cp` copies a link or a repository, and it takes no name that is not UTF-8.
  if (lstatSync(onDisk(from, file)).isFile()) return copyFile(onDisk(from, file), onDisk(to, file));
  await cp(path.join(from, file), path.join(to, file), { recursive: true, verbatimSymlinks: true });
}

export async function keepJunk(
  worktree: Worktree,
  junk: readonly Junk[],
  folder: string,
): Promise<void> {
  const files = junk.flatMap((each) => each.files);
  for (let start = 0; start < files.length; start += COPIES_AT_ONCE) {
    const batch = files.slice(start, start + COPIES_AT_ONCE);
    await Promise.all(batch.map((file) => keepOne(file, worktree.cwd, folder)));
  }
}
