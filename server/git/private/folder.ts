// A job's worktree has two git folders. Weft uses the user's record of it as a linked worktree,
// from outside. The job sees a `.git` of its own, which is made anew at each reset.
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Sha } from "@/lib/run/state";
import { tryGit, type Worktree } from "@/server/git/git";
import { carriedSettings, configText, type ResolvedSetting } from "./config";
import { commonDirOf, lenderOf, MARKER } from "./marker";
import { lendRefs } from "./refs";

/** In Weft's git folder: the job's config and refs as they were handed out. */
export const AS_LENT = { config: "job-config", refs: "job-refs" };

const FOLDERS = ["objects/info", "objects/pack", "refs/heads", "refs/tags", "hooks", "info"];
const OF_REPOSITORY = ["shallow", "info/exclude", "info/attributes"];
const OF_WORKTREE = ["info/sparse-checkout", "git-crypt"];

/** The worktree as its job sees it; null if it has no git folder of its own, or no longer. */
export function jobsView({ cwd }: Worktree): Worktree | null {
  const gitDir = path.join(cwd, ".git");
  const isFolder = lstatSync(gitDir, { throwIfNoEntry: false })?.isDirectory();
  return isFolder && lenderOf(gitDir) ? { cwd, gitDir } : null;
}

/** Copies, and never links: the job may write to them. Git needs an index's time kept. */
export function copyEntries(from: string, to: string, names: readonly string[]): void {
  for (const name of names.filter((each) => existsSync(path.join(from, each)))) {
    rmSync(path.join(to, name), { recursive: true, force: true });
    const options = { recursive: true, dereference: true, preserveTimestamps: true };
    cpSync(path.join(from, name), path.join(to, name), options);
  }
}

/** With `core.splitIndex` an index is several files. */
export function copyIndex(from: Worktree, to: Worktree): void {
  const parts = readdirSync(from.gitDir).filter((name) => name.startsWith("sharedindex."));
  copyEntries(from.gitDir, to.gitDir, ["index", ...parts]);
}

/** `git submodule update` keeps its clones inside the git folder. Each moves into its checkout. */
async function embedSubmodules(cwd: string, folder: string): Promise<void> {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  const config = path.join(folder, "config");
  if (!existsSync(path.join(folder, "HEAD")) || !existsSync(config)) {
    for (const name of readdirSync(folder)) await embedSubmodules(cwd, path.join(folder, name));
    return;
  }
  await embedSubmodules(cwd, path.join(folder, "modules"));
  const { stdout } = await tryGit({ cwd: "/" }, ["config", "--file", config, "core.worktree"]);
  const pointer = path.resolve(folder, stdout.trimEnd(), ".git");
  const isPointer = lstatSync(pointer, { throwIfNoEntry: false })?.isFile();
  if (!isPointer || !pointer.startsWith(path.join(cwd, path.sep))) return;
  await tryGit({ cwd: "/" }, ["config", "--file", config, "--unset", "core.worktree"]);
  rmSync(pointer);
  renameSync(folder, pointer);
}

/** Removes whatever is at `.git`, but for the submodules that setup cloned into it. */
export async function removeGitFolder(worktree: Worktree): Promise<void> {
  const gitDir = path.join(worktree.cwd, ".git");
  if (jobsView(worktree)) await embedSubmodules(worktree.cwd, path.join(gitDir, "modules"));
  rmSync(gitDir, { recursive: true, force: true });
}

/** Makes it an ordinary linked worktree, as a person expects. */
export function link({ cwd, gitDir }: Worktree): void {
  rmSync(path.join(cwd, ".git"), { recursive: true, force: true });
  writeFileSync(path.join(cwd, ".git"), `gitdir: ${gitDir}\n`);
}

/**
 * Cuts a folder's tie to the user's repository. A job's git folder stays, for its commits and
 * stash.
 */
export function disown(folder: string): void {
  const gitDir = path.join(folder, ".git");
  const isFolder = lstatSync(gitDir, { throwIfNoEntry: false })?.isDirectory();
  rmSync(isFolder ? path.join(gitDir, MARKER) : gitDir, { force: true });
}

/** The job's commits meet the user's hooks, and what it installs replaces only the copies. */
function lendHooks(own: Worktree, commonDir: string, hooksPath = ""): { isRedirected: boolean } {
  const named = hooksPath.replace(/^~(?=\/)/, os.homedir());
  const isRedirected = path.isAbsolute(named);
  const from = isRedirected ? named : path.join(commonDir, "hooks");
  const isFolder = existsSync(path.join(from, path.sep));
  const hooks = (isFolder ? readdirSync(from) : []).filter((name) => !name.endsWith(".sample"));
  copyEntries(from, path.join(own.gitDir, "hooks"), hooks);
  return { isRedirected };
}

/** Gives the job's git folder Weft's index, with `head` for its HEAD. */
export function showToJob(worktree: Worktree, head: Sha): void {
  const own = jobsView(worktree);
  if (!own) return;
  // The job may have left a link there.
  rmSync(path.join(own.gitDir, "HEAD"), { force: true });
  writeFileSync(path.join(own.gitDir, "HEAD"), `${head}\n`, { flag: "wx" });
  copyIndex(worktree, own);
}

/** The commit or the branch that the job's HEAD names. No git runs, as the job owns its config. */
export function jobsHead(worktree: Worktree): string | null {
  const file = path.join(worktree.cwd, ".git", "HEAD");
  const isPlain = jobsView(worktree) && lstatSync(file, { throwIfNoEntry: false })?.isFile();
  return isPlain ? readFileSync(file, "utf8").trim() : null;
}

/** Gives a worktree at `head` a new git folder, which borrows the user's objects and cannot push. */
export async function lendGitFolder(
  worktree: Worktree,
  head: Sha,
  resolved: ResolvedSetting[],
): Promise<void> {
  await removeGitFolder(worktree);
  const commonDir = commonDirOf(worktree.gitDir);
  const own = { cwd: worktree.cwd, gitDir: path.join(worktree.cwd, ".git") };
  const write = (name: string, text: string): void =>
    writeFileSync(path.join(own.gitDir, name), text);
  for (const name of FOLDERS) mkdirSync(path.join(own.gitDir, name), { recursive: true });
  write("HEAD", `${head}\n`);
  // Git LFS looks for its objects beside these too.
  write("objects/info/alternates", `${path.join(commonDir, "objects")}\n`);
  copyEntries(commonDir, own.gitDir, OF_REPOSITORY);
  copyEntries(worktree.gitDir, own.gitDir, OF_WORKTREE);
  copyIndex(worktree, own);

  const settings = carriedSettings(resolved);
  const hooksPath = resolved.findLast(({ key }) => key === "core.hookspath")?.value;
  if (lendHooks(own, commonDir, hooksPath).isRedirected) {
    settings.push({ key: "core.hooksPath", value: path.join(own.gitDir, "hooks") });
  }
  const config = configText(settings);
  write("config", config);
  writeFileSync(path.join(worktree.gitDir, AS_LENT.config), config);
  writeFileSync(path.join(worktree.gitDir, AS_LENT.refs), await lendRefs(worktree, own));
  write(MARKER, worktree.gitDir);
}
