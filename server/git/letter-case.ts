import { existsSync } from "node:fs";
import path from "node:path";
import { type Change, exists } from "./changes";
import type { GitPlace } from "./git";

/** Gives the same text for all names that reach the same file. */
export type NameKey = (file: string) => string;

/** Asks the disk, since `core.ignoreCase` only says what the disk was when the repository was made. */
export function nameKeyIn({ cwd }: GitPlace): NameKey {
  const ignoresCase = existsSync(path.join(cwd, ".GIT"));
  return ignoresCase ? (file) => file.normalize().toLowerCase() : (file) => file;
}

/** The renames that this disk cannot see, as a map from each new name to the old one. */
export function respellings(changes: Change[], keyOf: NameKey): Map<string, string> {
  const removed = new Map(
    changes.filter(({ after }) => !exists(after)).map(({ path }) => [keyOf(path), path]),
  );
  const found = new Map<string, string>();
  for (const { path: file, before } of changes) {
    const oldName = removed.get(keyOf(file));
    if (!exists(before) && oldName !== undefined) found.set(file, oldName);
  }
  return found;
}
