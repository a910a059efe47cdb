import type { Sha } from "@/lib/run/state";
import { type GitPlace, git, nulSeparated } from "./git";

export const GITLINK_MODE = "160000";
const ABSENT_MODE = "000000";

/** A file in one version; its mode is all zeros where it does not exist. */
export interface Entry {
  mode: string;
  blob: string;
}

export interface Change {
  path: string;
  before: Entry;
  after: Entry;
}

export function exists(entry: Entry): boolean {
  return entry.mode !== ABSENT_MODE;
}

function parseRaw(output: string): Change[] {
  const fields = nulSeparated(output);
  const changes: Change[] = [];
  for (let index = 0; index + 1 < fields.length; index += 2) {
    const [oldMode = "", mode = "", oldBlob = "", blob = ""] = (fields[index] ?? "")
      .slice(1)
      .split(" ");
    const path = fields[index + 1] ?? "";
    changes.push({ path, before: { mode: oldMode, blob: oldBlob }, after: { mode, blob } });
  }
  return changes;
}

const RAW = ["--raw", "-z", "--no-renames", "--ignore-submodules=none"];

export async function changesBetween(place: GitPlace, from: Sha, to: Sha): Promise<Change[]> {
  return parseRaw(await git(place, ["diff-tree", "-r", ...RAW, from, to]));
}

export async function filesBetween(place: GitPlace, from: Sha, to: Sha): Promise<string[]> {
  return (await changesBetween(place, from, to)).map(({ path }) => path);
}

export async function stagedChanges(place: GitPlace, from: Sha): Promise<Change[]> {
  return parseRaw(await git(place, ["diff-index", "--cached", ...RAW, from]));
}

/** Flags that keep a patch plain, whatever the shared config says. */
export const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];

/** For calls that take file names where git expects patterns. */
export const LITERAL_PATHS = { GIT_LITERAL_PATHSPECS: "1" };
