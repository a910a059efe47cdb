import { readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { execa } from "execa";
import writeFileAtomic from "write-file-atomic";
import { nulSeparated } from "@/server/git/git";

/** What an install consists of. The time of the file that holds it says when it was last sound. */
export interface Seal {
  key: string;
  /** The files and folders that it made, by their paths in the worktree. */
  roots: string[];
  /** Everything in those. */
  names: string[];
}

/** Python writes these as it imports, and makes them again if they are gone. */
const COMPILED = /\/__pycache__(\/|$)/;

async function find(cwd: string, roots: string[], expression: string[]): Promise<string[]> {
  if (roots.length === 0) return [];
  const args = [...roots.map((root) => `./${root}`), "-print0", ...expression];
  const { stdout } = await execa("find", args, { cwd, maxBuffer: 1e9 });
  return nulSeparated(stdout);
}

export function readSeal(file: string): Seal | null {
  try {
    const seal: Seal = JSON.parse(readFileSync(file, "utf8"));
    return Array.isArray(seal.roots) && Array.isArray(seal.names) ? seal : null;
  } catch {
    return null;
  }
}

export async function writeSeal(
  file: string,
  folder: string,
  { key, roots }: Omit<Seal, "names">,
): Promise<void> {
  const seal: Seal = { key, roots, names: await find(folder, roots, []) };
  await writeFileAtomic(file, JSON.stringify(seal), { fsync: false });
}

/** The paths that were added since, or null if any that was sealed has changed or gone. */
export async function addedSince(
  file: string,
  seal: Seal,
  folder: string,
): Promise<string[] | null> {
  // No program can set a ctime back. But a file that is linked from a package store gets a new
  // one with every other install, so there the mtime decides.
  const isNewer = ["(", "-links", "1", "-cnewer", file, "-o", "-links", "+1", "-newer", file, ")"];
  const found = await find(folder, seal.roots, ["!", "-type", "d", ...isNewer, "-print0"]).catch(
    () => null,
  );
  if (!found) return null;
  // What has changed is printed twice.
  const changed = new Set(found.filter((name, index) => name === found[index - 1]));
  const present = new Set(found);
  const isSpoiled = (name: string): boolean => changed.has(name) || !present.has(name);
  if (seal.names.some((name) => isSpoiled(name) && !COMPILED.test(name))) return null;
  const sealed = new Set(seal.names);
  const isAdded = (name: string): boolean =>
    present.has(name) && (changed.has(name) || !sealed.has(name));
  return [...present].filter((name) => isAdded(name) && !isAdded(path.dirname(name)));
}

/** Takes away whatever was added to a sealed install. False if that does not make it as it was. */
export async function restoreSealed(file: string, seal: Seal, folder: string): Promise<boolean> {
  const added = await addedSince(file, seal, folder);
  if (!added) return false;
  const removals = added.map((name) => rm(path.join(folder, name), { recursive: true }));
  return (await Promise.allSettled(removals)).every(({ status }) => status === "fulfilled");
}
