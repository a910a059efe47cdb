import { lstatSync, readFileSync } from "node:fs";
import { matchesAny } from "@/lib/plan/claims";
import type { Edits, Sha } from "@/lib/run/state";
import { LITERAL_PATHS } from "./changes";
import { onDisk } from "./file-names";
import { tryGit, type Worktree } from "./git";

const MOST_SCANNED_BYTES = 5_000_000;
/** Enough to send the agent back. Each takes git a search of the base. */
const MOST_REPORTED = 10;

function textOf(worktree: Worktree, file: string): string | null {
  const location = onDisk(worktree.cwd, file);
  try {
    const stats = lstatSync(location);
    if (!stats.isFile() || stats.size > MOST_SCANNED_BYTES) return null;
    const bytes = readFileSync(location);
    return bytes.includes(0) ? null : bytes.toString("utf8");
  } catch {
    return null; // The edit deleted it.
  }
}

async function holds(
  worktree: Worktree,
  commit: Sha,
  text: string,
  paths: string[],
): Promise<boolean> {
  const input = (text.match(/\S.*\S/g) ?? [text]).join("\n");
  const args = ["grep", "-q", "-F", "--all-match", "-f", "-", commit, "--", ...paths];
  return (await tryGit(worktree, args, { input, env: LITERAL_PATHS })).code === 0;
}

/**
 * Where edits add a key or token, as "src/a.js:3 (github)". One that the base has anywhere is not
 * new, and one that git-crypt encrypts is not in the commit.
 */
export async function addedSecrets(
  worktree: Worktree,
  { base, head, files }: Edits,
  allowFiles: readonly string[],
): Promise<string[]> {
  const added: string[] = [];
  for (const file of files) {
    const text = matchesAny(file, allowFiles) ? null : textOf(worktree, file);
    if (text === null) continue;
    const { secretsInFile } = await import("@/lib/junk/secrets");
    for (const secret of await secretsInFile(file, text)) {
      if (!(await holds(worktree, head, secret.text, [file]))) continue;
      if (await holds(worktree, base, secret.text, [])) continue;
      added.push(`${file}:${secret.line} (${secret.rule})`);
      if (added.length >= MOST_REPORTED) return added;
    }
  }
  return added;
}
