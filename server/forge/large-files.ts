import { existsSync } from "node:fs";
import path from "node:path";
import type { Sha } from "@/lib/run/state";
import { git, tryGit } from "@/server/git/git";
import type { Repository } from "@/server/git/repository";

/** The repository keeps its Git LFS files on a server other than its forge, where no token goes. */
export async function hasOwnLfsServer(repository: Repository, commit: Sha): Promise<boolean> {
  const key = ["--get-regexp", "^(lfs\\.|remote\\..*\\.lfs)(push)?url$"];
  const inFile = await tryGit(repository, ["config", `--blob=${commit}:.lfsconfig`, ...key]);
  return inFile.code === 0 || (await tryGit(repository, ["config", ...key])).code === 0;
}

/** The Git LFS files on this machine that pushing a commit would bring to a remote. */
export async function largeFilesOf(
  repository: Repository,
  commit: Sha,
  remote: string,
): Promise<{ storage: string; ids: string[] }> {
  const chosen = (await tryGit(repository, ["config", "--type=path", "lfs.storage"])).stdout.trim();
  const storage = path.resolve(repository.commonDir, chosen || "lfs");
  if (!existsSync(storage) || (await hasOwnLfsServer(repository, commit))) {
    return { storage, ids: [] };
  }
  // `git lfs push` would find these by signing in a second time, and the token is given only once.
  const asText = ["--text", "--no-textconv", "--no-ext-diff", "--no-color", "--no-renames"];
  const changes = await git(repository, [
    "log",
    ...["--format=", "--patch", "--diff-merges=first-parent", ...asText, "-G^oid sha256:"],
    ...[commit, "--not", `--remotes=${remote}`, "--"],
  ]);
  const named = [...changes.matchAll(/^\+oid sha256:([0-9a-f]{64})$/gm)].map(([, id = ""]) => id);
  // One that is not here came with someone else's commit, so the forge has it.
  const isHere = (id: string): boolean =>
    existsSync(path.join(storage, "objects", id.slice(0, 2), id.slice(2, 4), id));
  return { storage, ids: [...new Set(named)].filter(isHere) };
}
