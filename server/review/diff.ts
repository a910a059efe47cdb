import {
  type ChangedFile,
  type DiffFile,
  looksGenerated,
  MOST_LINES_AT_ONCE,
  whyFolded,
} from "@/lib/review/files";
import type { Span } from "@/lib/review/scope";
import { workWhere } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { type GitPlace, git } from "@/server/git/git";
import { blobSizes, changedFiles, hunksOf } from "./changed-files";

/** By the user's own `.gitattributes`, not the result's, so that no agent can fold its code away. */
async function generatedPaths(place: GitPlace, paths: string[]): Promise<Set<string>> {
  const args = ["check-attr", "-z", "--stdin", "linguist-generated"];
  const fields = (await git(place, args, { input: paths.join("\0") })).split("\0");
  return new Set(
    paths.filter((path, index) => {
      const value = fields[index * 3 + 2] ?? "";
      return value === "unspecified" ? looksGenerated(path) : ["set", "true"].includes(value);
    }),
  );
}

/** Leaves out the files that only a merge of the target brought in. */
async function ownChanges(place: GitPlace, run: Run, span: Span): Promise<ChangedFile[]> {
  const files = await changedFiles(place, span);
  if (run.diffBase === run.base || span.from === run.diffBase) return files;
  const whole = await changedFiles(place, { from: run.diffBase, to: run.tip });
  const own = new Set([
    ...whole.flatMap(({ path, oldPath }) => [path, oldPath]),
    ...workWhere(run, ({ kind }) => kind !== "merge" && kind !== "candidate").flatMap(
      ({ saved }) => saved?.files ?? [],
    ),
  ]);
  return files.filter(({ path }) => own.has(path));
}

/** The changed files, with the hunks of those that are not folded. */
export async function diffFiles(place: GitPlace, run: Run, span: Span): Promise<DiffFile[]> {
  const changed = await ownChanges(place, run, span);
  if (changed.length === 0) return [];
  const [sizes, generated] = await Promise.all([
    blobSizes(
      place,
      changed.flatMap(({ oldBlob, blob }) => [oldBlob, blob]),
    ),
    generatedPaths(
      place,
      changed.map(({ path }) => path),
    ),
  ]);
  let lines = 0;
  const files = changed.map((file) => {
    const [oldBytes, bytes] = [sizes.get(file.oldBlob) ?? 0, sizes.get(file.blob) ?? 0];
    const facts = { bytes: Math.max(oldBytes, bytes), generated: generated.has(file.path) };
    const size = file.additions + file.deletions;
    const isPastBudget = size > 0 && lines > MOST_LINES_AT_ONCE;
    const folded = whyFolded(file, facts) ?? (isPastBudget ? "large" : null);
    if (!folded) lines += size;
    return { ...file, oldBytes, bytes, folded };
  });
  const hunks = await hunksOf(
    place,
    span,
    files.filter(({ folded }) => !folded),
  );
  return files.map((file) => ({ ...file, hunks: hunks.get(file.path) ?? null }));
}
