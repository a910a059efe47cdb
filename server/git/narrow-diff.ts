import { appendFileSync, writeFileSync } from "node:fs";
import type { Edits } from "@/lib/run/state";
import { LITERAL_PATHS, PLAIN_DIFF } from "./changes";
import { type GitPlace, git } from "./git";

/** A command line holds only so many names. */
const NAMES_PER_CALL = 500;

/** Writes the diff of these files alone. */
export async function writeDiffOf(place: GitPlace, edits: Edits, output: string): Promise<void> {
  writeFileSync(output, "");
  for (let from = 0; from < edits.files.length; from += NAMES_PER_CALL) {
    const names = edits.files.slice(from, from + NAMES_PER_CALL);
    const args = ["diff", ...PLAIN_DIFF, "-M", edits.base, edits.head, "--", ...names];
    appendFileSync(output, `${await git(place, args, { env: LITERAL_PATHS })}\n`);
  }
}
