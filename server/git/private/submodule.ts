import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { tryGit, type Worktree } from "@/server/git/git";
import { configText, resolvedSettings } from "./config";

/** These say how a repository is stored and where it came from. None of them names a program. */
const HARMLESS = [
  /^core\.(repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode)$/,
  /^core\.(autocrlf|eol|sparsecheckout|sparsecheckoutcone)$/,
  /^extensions\.(objectformat|partialclone|refstorage)$/,
  /^remote\..*\.(url|promisor|partialclonefilter)$/,
];

const SHARED = ["objects", "refs", "packed-refs", "reftable", "shallow", "info"];

/**
 * A submodule in a worktree, as Weft may run git there: with none of the programs that a job may
 * have named in its config. Null if it has no git folder, or points at one that is somebody else's.
 */
export async function disarmedSubmodule(
  worktree: Worktree,
  folder: string,
): Promise<Worktree | null> {
  const cwd = path.join(worktree.cwd, folder);
  const pointer = path.join(cwd, ".git");
  if (!existsSync(pointer)) return null;
  const found = await tryGit({ cwd, gitDir: pointer }, ["rev-parse", "--absolute-git-dir"]);
  const gitDir = found.stdout.trimEnd();
  const homes = [worktree.cwd, worktree.gitDir].map((home) => realpathSync(home) + path.sep);
  if (!homes.some((home) => gitDir.startsWith(home))) return null;

  const name = createHash("sha256").update(folder).digest("hex").slice(0, 12);
  const configDir = path.join(worktree.gitDir, "submodule-configs", name);
  const settings = (await resolvedSettings({ cwd, gitDir })).filter(
    ({ key, isOuter }) => !isOuter && HARMLESS.some((pattern) => pattern.test(key)),
  );
  rmSync(configDir, { recursive: true, force: true });
  mkdirSync(configDir, { recursive: true });
  writeFileSync(path.join(configDir, "config"), configText(settings));
  for (const entry of SHARED) symlinkSync(path.join(gitDir, entry), path.join(configDir, entry));
  return { cwd, gitDir, configDir };
}
