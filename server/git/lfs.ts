import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, rename } from "node:fs/promises";
import path from "node:path";
import type { Sha } from "@/lib/run/state";
import { LITERAL_PATHS } from "./changes";
import { type GitPlace, git, nulSeparated, tryGit } from "./git";
import type { Merged } from "./merge";
import { withIndexOf } from "./spare-index";

export type LfsState =
  | { kind: "unused" | "not-installed" | "not-set-up" | "pointers-only" }
  /** `missing` are the files whose content this clone has not downloaded. */
  | { kind: "ready"; missing: string[] };

async function configOf(place: GitPlace, key: string): Promise<string> {
  return (await tryGit(place, ["config", key])).stdout.trim();
}

async function storeOf(place: GitPlace): Promise<string> {
  return /^LocalMediaDir=(.*)$/m.exec(await git(place, ["lfs", "env"]))?.[1] ?? "";
}

function objectIn(store: string, id: string): string {
  return path.join(store, id.slice(0, 2), id.slice(2, 4), id);
}

async function pointersIn(
  place: GitPlace,
  commit: Sha,
  filters: string[] = [],
): Promise<{ id: string; file: string }[]> {
  const listing = await git(place, ["lfs", "ls-files", "--long", ...filters, commit]);
  return [...listing.matchAll(/^(\w{64}) . (.*)$/gm)].map(([, id = "", file = ""]) => ({
    id,
    file,
  }));
}

async function namesLfs(place: GitPlace, commit: Sha): Promise<boolean> {
  const grep = ["grep", "-q", "filter=lfs", commit, "--", ":(top,glob)**/.gitattributes"];
  return (await tryGit(place, grep)).code === 0;
}

/** Gives another repository the content of a commit's large files, of those below `folder`. */
export async function copyLfsObjects(
  from: GitPlace,
  to: GitPlace,
  commit: Sha,
  folder = "",
): Promise<void> {
  if (!(await namesLfs(from, commit)) || (await tryGit(from, ["lfs", "version"])).code !== 0)
    return;
  const [theirs, ours] = [await storeOf(from), await storeOf(to)];
  for (const { id, file } of await pointersIn(from, commit)) {
    const [source, copy] = [objectIn(theirs, id), objectIn(ours, id)];
    if (!file.startsWith(folder) || existsSync(copy) || !existsSync(source)) continue;
    await mkdir(path.dirname(copy), { recursive: true });
    // A kill must not leave half a file under its final name.
    await copyFile(source, `${copy}.part`, constants.COPYFILE_FICLONE);
    await rename(`${copy}.part`, copy);
  }
}

/** The files that a checkout would have to download. */
async function missingObjects(place: GitPlace, commit: Sha): Promise<string[]> {
  const store = await storeOf(place);
  const filters: string[] = [];
  for (const filter of ["include", "exclude"]) {
    const patterns = await configOf(place, `lfs.fetch${filter}`);
    if (patterns) filters.push(`--${filter}=${patterns}`);
  }
  const pointers = await pointersIn(place, commit, filters);
  return pointers.flatMap(({ id, file }) => (existsSync(objectIn(store, id)) ? [] : file));
}

export async function lfsState(checkout: GitPlace, commit: Sha): Promise<LfsState> {
  if (!(await namesLfs(checkout, commit))) return { kind: "unused" };
  if ((await git(checkout, ["ls-files", ":(attr:filter=lfs)"])) === "") return { kind: "unused" };
  if ((await tryGit(checkout, ["lfs", "version"])).code !== 0) return { kind: "not-installed" };
  const filter =
    (await configOf(checkout, "filter.lfs.process")) ||
    (await configOf(checkout, "filter.lfs.smudge"));
  if (!filter) return { kind: "not-set-up" };
  if (filter.includes("--skip") || /^(1|true)$/i.test(process.env.GIT_LFS_SKIP_SMUDGE ?? "")) {
    return { kind: "pointers-only" };
  }
  return { kind: "ready", missing: await missingObjects(checkout, commit) };
}

/**
 * Git merges two LFS pointers as text, which gives a pointer to nothing. Such a file keeps the
 * landed side, as any other binary file in conflict does.
 */
export async function withWholePointers(
  place: GitPlace,
  { tree, conflicts }: Merged,
  onto: Sha,
): Promise<string> {
  if (conflicts.length === 0) return tree;
  const grep = [
    "grep",
    "-l",
    "-z",
    "--all-match",
    "-e",
    "^version https://git-lfs",
    "-e",
    "^<<<<<<< ",
  ];
  const found = await tryGit(place, [...grep, tree, "--", ...conflicts], { env: LITERAL_PATHS });
  const pointers = nulSeparated(found.stdout).map((name) => name.slice(tree.length + 1));
  if (pointers.length === 0) return tree;

  const landed = ["ls-tree", "-z", onto, "--", ...pointers];
  const input = await git(place, landed, { env: LITERAL_PATHS });
  return withIndexOf(place, tree, async (spare) => {
    await git(spare, ["update-index", "-z", "--index-info"], { input });
    return git(spare, ["write-tree"]);
  });
}
