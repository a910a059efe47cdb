import { type Dirent, readdirSync, statSync } from "node:fs";
import path from "node:path";

/** None if the folder is not there. Asking first would not do, as other runs remove theirs. */
function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}

export function namesIn(folder: string): string[] {
  return entriesIn(folder).map(({ name }) => name);
}

export function foldersIn(parent: string): string[] {
  return entriesIn(parent)
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => path.join(parent, name));
}

/** When it was last changed. One that has just gone counts as changed now. */
export function changedAt(folder: string): number {
  return statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
}
