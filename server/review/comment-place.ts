import path from "node:path";
import { nearest } from "@/lib/nearest";
import { Refused } from "@/lib/refusal";
import { MOST_SHOWN_BYTES } from "@/lib/review/files";
import { type Lines, linesOf } from "@/lib/review/hunks";
import { shownCommits } from "@/lib/review/scope";
import { isJointRound } from "@/lib/run/lockstep/queries";
import { REPOS } from "@/lib/run/lockstep/types";
import type { CommentPlace } from "@/lib/run/review/accept";
import type { Run, Sha } from "@/lib/run/state";
import { counted, shortSha } from "@/lib/words";
import type { Repository } from "@/server/git/repository";
import { blobAt, blobText, changedFiles } from "./changed-files";

export interface GivenPlace {
  file?: string;
  line?: number;
  endLine?: number;
  oldSide?: boolean;
  commit?: string;
}

/** The run's commit that a full or shortened id names. */
export function shownCommit(run: Run, given: string): Sha {
  const commit = [...shownCommits(run)].find((each) => each.startsWith(given));
  if (commit) return commit;
  const hint = `Its result is ${shortSha(run.tip)}; \`weft review show\` shows it.`;
  throw new Refused("unknown-commit", `${shortSha(given)} is no commit of run ${run.id}.`, hint);
}

function badPlace(message: string, hint: string): Refused {
  return new Refused("bad-comment", message, hint);
}

/** The path from the repository's root, trying it as typed and then from the working folder. */
async function findFile(
  repository: Repository,
  run: Run,
  given: { file: string; commit: Sha; cwd: string },
): Promise<string> {
  const names = [repository.cwd, given.cwd].map((folder) =>
    path.relative(repository.cwd, path.resolve(folder, given.file)),
  );
  if (isJointRound(run)) names.push(path.join(REPOS, given.file));
  for (const name of names) if (await blobAt(repository, given.commit, name)) return name;
  // A deleted file or a submodule has no blob, and can still be commented on.
  const span = { from: run.diffBase, to: given.commit };
  const changed = (await changedFiles(repository, span)).map((file) => file.path);
  const name = names.find((each) => changed.includes(each));
  if (name) return name;
  const close = nearest(given.file, changed);
  throw badPlace(
    `There is no file ${given.file} in ${shortSha(given.commit)}.`,
    close.edits <= 3
      ? `Did you mean ${close.word}?`
      : "Run `weft review show` to see the changed files.",
  );
}

async function quoteOf(
  repository: Repository,
  at: { commit: Sha; file: string },
  { first, last }: Lines,
): Promise<string> {
  const blob = await blobAt(repository, at.commit, at.file);
  const text = blob && blob.bytes <= MOST_SHOWN_BYTES ? await blobText(repository, blob.id) : null;
  if (text === null || text.includes("\0")) {
    const message = `${at.file} is deleted, binary or too big, so it has no lines to comment on.`;
    throw badPlace(message, "Comment on the whole file, or on a deleted line with --old.");
  }
  const lines = linesOf(text);
  if (last > lines.length) {
    const message = `${at.file} has ${counted(lines.length, "line")}, so there is no line ${last}.`;
    throw badPlace(message, "Run `weft review diff` to see the line numbers.");
  }
  return lines.slice(first - 1, last).join("\n");
}

/** Checks a comment's place against git, and takes the text of its lines. */
export async function commentPlace(
  repository: Repository,
  run: Run,
  given: GivenPlace,
  cwd: string,
): Promise<CommentPlace> {
  const { line: first, endLine: last = first, oldSide } = given;
  const usual = oldSide ? run.diffBase : run.tip;
  const commit = given.commit ? shownCommit(run, given.commit) : usual;
  if (first === undefined && (last !== undefined || oldSide)) {
    throw badPlace("The comment names no line to start at.", "Add --line N.");
  }
  if (given.file === undefined) {
    if (first !== undefined) throw badPlace("A line needs its file.", "Add --file FILE.");
    return { commit, file: null, line: null };
  }
  const file = await findFile(repository, run, { file: given.file, commit, cwd });
  if (first === undefined || last === undefined) return { commit, file, line: null };
  if (last < first) {
    throw badPlace(`The range ${first}-${last} runs backwards.`, `Write it as ${last}-${first}.`);
  }
  const quote = await quoteOf(repository, { commit, file }, { first, last });
  const endLine = last > first ? last : undefined;
  return { commit, file, line: first, endLine, oldSide: oldSide || undefined, quote };
}
