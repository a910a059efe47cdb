import type { Edits, GateResult, Sha } from "@/lib/run/state";
import { checkWhole, takeCommits } from "@/server/git/bundle";
import { filesBetween } from "@/server/git/changes";
import { git } from "@/server/git/git";
import { setRef } from "@/server/git/refs";
import type { Repository } from "@/server/git/repository";
import type { SentEdits } from "./protocol";

const SHA = /^([0-9a-f]{40}|[0-9a-f]{64})$/;

/** Puts a worker's edits on a ref, if they are whole, well-formed and one commit on `base`. */
export async function acceptEdits(
  repository: Repository,
  { head, aside }: Pick<SentEdits, "head" | "aside">,
  bundle: Buffer,
  { base, ref }: { base: Sha; ref: string },
): Promise<Edits> {
  const commits = aside === null ? [head] : [head, aside];
  if (!commits.every((commit) => SHA.test(commit))) throw new Error("It names no commit.");
  await takeCommits(repository, bundle, { strict: true });
  await checkWhole(repository, commits, base);
  if ((await git(repository, ["rev-parse", `${head}^@`])) !== base) {
    throw new Error("Its commit is not on the one that it was given.");
  }
  await setRef(repository, ref, head);
  if (aside !== null) await setRef(repository, `${ref}-aside`, aside);
  // Changed files come from our git, never from the worker's word.
  return { base, head, files: await filesBetween(repository, base, head) };
}

/** A verdict counts only for the tree that it names. */
export async function checkVerdict(
  repository: Repository,
  commit: Sha,
  result: GateResult,
): Promise<void> {
  if (result.kind === "dropped") return;
  if (result.tree === (await git(repository, ["rev-parse", `${commit}^{tree}`]))) return;
  throw new Error("Its gate ran on other files than those of the commit.");
}
