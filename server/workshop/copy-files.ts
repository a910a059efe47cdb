import { existsSync, readFileSync, statSync } from "node:fs";
import { copyFile, cp, mkdir, rm } from "node:fs/promises";
import path from "node:path";
import { onDisk } from "@/server/git/file-names";
import { type GitPlace, git, nulSeparated, tryGit } from "@/server/git/git";

/**
 * The untracked files of the user's checkout that the `copy` patterns name. With the `gitDir` of a
 * bare repository, any folder will do for the checkout.
 */
export async function filesToCopy(
  checkout: string,
  patterns: string[],
  gitDir?: string,
): Promise<string[]> {
  if (patterns.length === 0 || !existsSync(checkout)) return [];
  const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
  const args = ["ls-files", "-z", "--others", "--ignored", ...excludes];
  // `.env` is not meant to match the ones that installed packages bring.
  const wantsPackages = patterns.some((pattern) => pattern.includes("node_modules"));
  return nulSeparated(await git({ cwd: checkout, gitDir }, args)).filter(
    (file) => !file.endsWith("/") && (wantsPackages || !file.split("/").includes("node_modules")),
  );
}

export async function notIgnored(checkout: string, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const input = files.join("\0");
  const { stdout } = await tryGit({ cwd: checkout }, ["check-ignore", "-z", "--stdin"], { input });
  const ignored = new Set(nulSeparated(stdout));
  return files.filter((file) => !ignored.has(file));
}

/** `a/b/c`, `a/b` and `a`. */
function withFolders(file: string): string[] {
  const parts = file.split("/");
  return parts.map((_, index) => parts.slice(0, parts.length - index).join("/"));
}

async function copyOne(file: string, from: string, to: string): Promise<void> {
  // A link may lead to a folder. Only `cp` copies those, and it takes no name that is not UTF-8.
  if (statSync(onDisk(from, file)).isDirectory()) {
    return cp(path.join(from, file), path.join(to, file), { dereference: true, recursive: true });
  }
  await mkdir(onDisk(to, path.dirname(file)), { recursive: true });
  // What an agent left in its place may be a link, which must not be written through.
  await rm(onDisk(to, file), { force: true });
  await copyFile(onDisk(from, file), onDisk(to, file));
}

/** Copies them into a worktree, never over or through what is tracked, and names those it copied. */
export async function copyFiles(
  checkout: string,
  files: string[],
  worktree: GitPlace,
): Promise<string[]> {
  const present = files.filter((file) => existsSync(onDisk(checkout, file)));
  if (present.length === 0) return [];
  const tracked = new Set(nulSeparated(await git(worktree, ["ls-files", "-z"])));
  const trackedFolders = new Set([...tracked].flatMap(withFolders));
  const copied = present.filter(
    (file) => !trackedFolders.has(file) && !withFolders(file).some((each) => tracked.has(each)),
  );
  for (const file of copied) await copyOne(file, checkout, worktree.cwd);
  return copied;
}

/** Beside an attempt's log: the files that it wrote and that cannot land. */
export function keptFolder(logFolder: string): string {
  return path.join(logFolder, "copied");
}

/** A copy is never committed, so one that was edited in the worktree is kept in `folder`. */
export async function keepEditedCopies(
  copied: readonly string[],
  { checkout, worktree, folder }: { checkout: string; worktree: string; folder: string },
): Promise<string[]> {
  const edited = copied.filter((file) => {
    const [original, copy] = [onDisk(checkout, file), onDisk(worktree, file)];
    const [before, after] = [original, copy].map((at) => statSync(at, { throwIfNoEntry: false }));
    if (!before?.isFile() || !after?.isFile() || after.mtimeMs < before.mtimeMs) return false;
    return !readFileSync(original).equals(readFileSync(copy));
  });
  for (const file of edited) await copyOne(file, worktree, folder);
  return edited;
}
