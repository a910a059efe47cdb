import { readdirSync, rmdirSync, rmSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Sha } from "@/lib/run/state";
import { type Change, changesBetween, exists, GITLINK_MODE } from "./changes";
import { namesFrom, onDisk, statOf } from "./file-names";
import { type GitOptions, type GitPlace, type GitResult, git, nulSeparated, tryGit } from "./git";
import { type NameKey, nameKeyIn, respellings } from "./letter-case";
import { withIndexOf } from "./spare-index";

const MOST_LOCK_TRIES = 20;

/** Which of these files differ on disk from `commit`. One with two names must differ under both. */
async function differingFrom(
  checkout: GitPlace,
  commit: Sha,
  files: string[],
  oldNames: Map<string, string>,
): Promise<string[]> {
  if (files.length === 0) return [];
  return withIndexOf(checkout, commit, async (spare) => {
    const update = [
      "update-index",
      "--add",
      "--remove",
      "--replace",
      "--info-only",
      "-z",
      "--stdin",
    ];
    await git(spare, update, { input: files.join("\0") });
    const args = ["diff-index", "--cached", "--name-only", "-z", commit];
    const differing = new Set(nulSeparated(await git(spare, args)));
    for (const [newName, oldName] of oldNames) {
      if (!differing.has(newName)) differing.delete(oldName);
      if (!differing.has(oldName)) differing.delete(newName);
    }
    return files.filter((file) => differing.has(file));
  });
}

function pathsInside(checkout: GitPlace, folder: string): string[] {
  if (!statOf(checkout, folder)?.isDirectory()) return [];
  return readdirSync(onDisk(checkout.cwd, folder), "buffer")
    .map((name) => `${folder}/${namesFrom(name)}`)
    .flatMap((each) => [each, ...pathsInside(checkout, each)]);
}

/** The user's files that sit where the result needs a folder, or inside what it makes a file. */
function obstacles(checkout: GitPlace, changes: Change[], keyOf: NameKey): string[] {
  const removed = new Set(
    changes.filter(({ after }) => !exists(after)).map(({ path }) => keyOf(path)),
  );
  const found = new Set<string>();
  for (const { path: file, after } of changes) {
    if (!exists(after) || after.mode === GITLINK_MODE) continue;
    const parts = file.split("/");
    const above = parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
    for (const other of [...above, ...pathsInside(checkout, file)]) {
      const isFile = statOf(checkout, other)?.isDirectory() === false;
      if (isFile && !removed.has(keyOf(other))) found.add(other);
    }
  }
  return [...found];
}

/**
 * Files that a sparse checkout does not show. They are absent, and yet the user did not delete
 * them.
 */
async function leftOutBySparseness(checkout: GitPlace): Promise<Set<string>> {
  const skipped = nulSeparated(await git(checkout, ["ls-files", "-t", "-z"]))
    .filter((line) => line.startsWith("S "))
    .map((line) => line.slice(2));
  return new Set(skipped.filter((file) => statOf(checkout, file) === null));
}

/** An editor that watches the repository holds the index's lock for a moment, now and then. */
async function tryPatiently(
  checkout: GitPlace,
  args: string[],
  options: GitOptions,
): Promise<GitResult> {
  for (let tries = 1; ; tries += 1) {
    const result = await tryGit(checkout, args, options);
    if (tries === MOST_LOCK_TRIES || !result.stderr.includes("index.lock")) return result;
    await delay(100);
  }
}

export interface Overlap {
  changes: Change[];
  /** Files of the user's that the result would overwrite. */
  blocking: string[];
  /** Uncommitted files that are already as the result has them. */
  identical: Change[];
}

/** Compares what is uncommitted in a checkout at `from` with what moving it to `to` would write. */
export async function findOverlap(
  checkout: GitPlace,
  { from, to, ownEarlier }: { from: Sha; to: Sha; ownEarlier: Sha | null },
): Promise<Overlap> {
  const changes = await changesBetween(checkout, from, to);
  const leftOut = await leftOutBySparseness(checkout);
  const files = changes
    .filter(({ before, after }) => before.mode !== GITLINK_MODE && after.mode !== GITLINK_MODE)
    .map(({ path }) => path)
    .filter((file) => !statOf(checkout, file)?.isDirectory() && !leftOut.has(file));
  const keyOf = nameKeyIn(checkout);
  const inTheWay = obstacles(checkout, changes, keyOf);
  if (inTheWay.length > 0) return { changes, blocking: inTheWay, identical: [] };

  const status = nulSeparated(
    await git(checkout, ["status", "--porcelain", "-z", "-uno", "--no-renames"]),
  );
  const staged = (pattern: RegExp): Set<string> =>
    new Set(status.filter((line) => pattern.test(line)).map((line) => line.slice(3)));
  // Staged and then edited again: the index holds a version that exists nowhere else.
  const onlyInIndex = staged(/^\S\S/);
  const oldNames = respellings(changes, keyOf);
  const touched = new Set(await differingFrom(checkout, from, files, oldNames));
  const unlikeResult = new Set(await differingFrom(checkout, to, [...touched], oldNames));
  const identical = changes.filter(({ path }) => touched.has(path) && !unlikeResult.has(path));
  const different = ownEarlier
    ? await differingFrom(checkout, ownEarlier, [...unlikeResult], oldNames)
    : [...unlikeResult];
  const blocking = new Set([
    ...different.map((file) => oldNames.get(file) ?? file),
    ...files.filter((file) => onlyInIndex.has(file)),
  ]);
  return { changes, blocking: [...blocking], identical };
}

/** Git's complaint if the index is locked or has conflicts, either of which stops any fast-forward. */
export async function indexComplaint(checkout: GitPlace): Promise<string | null> {
  const result = await tryPatiently(checkout, ["read-tree", "--dry-run", "-m", "-i", "HEAD"], {});
  return result.code === 0 ? null : result.stderr.trim();
}

/** Fast-forwards the checked-out branch. Returns git's complaint if it would not. */
export async function fastForward(
  checkout: GitPlace,
  to: Sha,
  identical: Change[],
): Promise<string | null> {
  // Git refuses to overwrite even an identical file, unless the index already holds it.
  const removed = identical.filter(({ after }) => !exists(after));
  const written = identical.filter(({ after }) => exists(after));
  for (const [how, changes] of [
    ["--force-remove", removed],
    ["--add", written],
  ] as const) {
    if (changes.length === 0) continue;
    const input = changes.map(({ path }) => path).join("\0");
    const staging = await tryPatiently(checkout, ["update-index", how, "-z", "--stdin"], { input });
    if (staging.code !== 0) return staging.stderr.trim();
  }
  const flags = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
  const result = await tryPatiently(
    checkout,
    ["merge", "-q", ...flags, "--no-verify-signatures", to],
    {
      config: ["maintenance.auto=false"],
    },
  );
  return result.code === 0 ? null : result.stderr.trim();
}

function removeWithEmptyFolders({ cwd }: GitPlace, file: string): void {
  rmSync(onDisk(cwd, file));
  for (let folder = path.dirname(file); folder !== "."; folder = path.dirname(folder)) {
    if (readdirSync(onDisk(cwd, folder)).length > 0) return;
    rmdirSync(onDisk(cwd, folder));
  }
}

/** Writes the result's files into the checkout, leaving its HEAD and index as they are. */
export async function writeUncommitted(
  checkout: GitPlace,
  to: Sha,
  changes: Change[],
): Promise<void> {
  for (const { path: file, after } of changes) {
    const isFile = statOf(checkout, file)?.isDirectory() === false;
    if (!exists(after) && isFile) removeWithEmptyFolders(checkout, file);
  }
  const written = changes.filter(({ after }) => exists(after)).map(({ path }) => path);
  await withIndexOf(checkout, to, (spare) =>
    git(spare, ["checkout-index", "-f", "-z", "--stdin"], { input: written.join("\0") }),
  );
}
