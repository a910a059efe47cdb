import { readFileSync } from "node:fs";
import path from "node:path";

/** In a job's git folder, it names the record that the user's repository has of that worktree. */
export const MARKER = "weft-worktree";

/** Where a job's git folder came from. Null for any other git folder. */
export function lenderOf(gitFolder: string): { gitDir: string; commonDir: string } | null {
  try {
    const gitDir = readFileSync(path.join(gitFolder, MARKER), "utf8");
    return { gitDir, commonDir: commonDirOf(gitDir) };
  } catch {
    return null;
  }
}

export function commonDirOf(linkedGitDir: string): string {
  return path.resolve(linkedGitDir, "..", "..");
}
