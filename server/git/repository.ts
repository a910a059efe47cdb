import { existsSync } from "node:fs";
import { Refused } from "@/lib/refusal";
import { type GitPlace, tryGit } from "./git";
import { lenderOf } from "./private/marker";

/** A checkout: `cwd` is its root. All checkouts of one repository share `commonDir`. */
export interface Repository extends GitPlace {
  commonDir: string;
}

/** Inside a job's worktree this is the user's repository too, and not the job's own git folder. */
export async function openRepository(folder: string): Promise<Repository> {
  const found = await tryGit({ cwd: folder }, [
    "rev-parse",
    "--path-format=absolute",
    "--show-toplevel",
    "--git-common-dir",
  ]);
  const [root, commonDir] = found.stdout.split("\n");
  if (found.code === 0 && root && commonDir)
    return { cwd: root, commonDir, ...lenderOf(commonDir) };
  if (found.stderr.includes("not a git repository")) {
    throw new Refused(
      "not-a-repository",
      `${folder} is not in a git repository.`,
      "Go to your project's folder, or run `git init` and make a first commit.",
    );
  }
  throw new Refused(
    "not-a-repository",
    `git cannot open ${folder}: ${found.stderr.trim()}`,
    "Run Weft inside a checkout where `git status` works.",
  );
}

/** The same repository from another of its checkouts, if that is still there. */
export function seenFrom(repository: Repository, checkout: string | undefined): Repository {
  const isThere = checkout && existsSync(checkout);
  return isThere ? { cwd: checkout, commonDir: repository.commonDir } : repository;
}
