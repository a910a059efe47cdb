import { mkdirSync, readFileSync, readlinkSync, realpathSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { nulSeparated } from "@/server/git/git";
import { discardFolder } from "@/server/git/worktree";
import { isVirtualEnvironment } from "../python-overlay";

/** Shares blocks where the file system can. Never a hard link, through which a write would spread. */
const COPY = process.platform === "darwin" ? ["-cRpP"] : ["-a", "--reflink=auto"];

/** These name their folder only for a debugger or a traceback. */
const HARMLESS_BINARY = /\.(pyc|node|o|a)$/;

/** The dependency folder that a path lies in: `node_modules`, a virtual environment or `vendor`. */
export function dependencyFolderOf(
  worktree: string,
  file: string,
): { root: string; kind: "node_modules" | "venv" | "vendor" } | null {
  let root = "";
  for (const name of file.split("/").filter(Boolean)) {
    root = path.join(root, name);
    if (name === "node_modules") return { root, kind: name };
    if (isVirtualEnvironment(path.join(worktree, root))) return { root, kind: "venv" };
    if (/(^|\/)vendor\/bundle$/.test(root)) return { root, kind: "vendor" };
  }
  return /(^|\/)vendor$/.test(root) ? { root, kind: "vendor" } : null;
}

export async function copyRoots(
  { from, to, roots }: { from: string; to: string; roots: string[] },
  signal: AbortSignal,
): Promise<void> {
  for (const root of roots) {
    const copy = path.join(to, root);
    mkdirSync(path.dirname(copy), { recursive: true });
    await discardFolder(copy);
    await execa("cp", [...COPY, path.join(from, root), copy], { cancelSignal: signal });
  }
}

/**
 * The text files of an install that name its worktree, as pnpm's launchers and a virtual
 * environment's scripts do. Null if anything else names it, since only such text can be corrected.
 */
export async function filesNaming(worktree: string, roots: string[]): Promise<string[] | null> {
  if (roots.length === 0) return [];
  const own = realpathSync(worktree);
  const options = { cwd: worktree, reject: false, env: { LC_ALL: "C" } };
  const places = roots.map((root) => `./${root}`);
  const [links, naming] = await Promise.all([
    execa("find", [...places, "-type", "l", "-print0"], options),
    execa("grep", ["-rlF", "--null", "-e", own, "-e", worktree, ...places], options),
  ]);
  if (links.failed || (naming.failed && naming.exitCode !== 1)) return null;
  const leadsBack = (link: string): boolean =>
    [own, worktree].some((each) => readlinkSync(path.join(worktree, link)).startsWith(each));
  if (nulSeparated(links.stdout).some(leadsBack)) return null;
  const files = nulSeparated(naming.stdout).map((file) => path.normalize(file));
  const texts = files.filter((file) => !HARMLESS_BINARY.test(file));
  const isCorrectable = (file: string): boolean =>
    dependencyFolderOf(worktree, file) !== null &&
    !readFileSync(path.join(worktree, file)).includes(0);
  return texts.every(isCorrectable) ? texts : null;
}

/** Makes copied files name the worktree that they are in now, instead of the one they came from. */
export function correctPaths(worktree: string, files: string[], formerPaths: string[]): void {
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  const former = new RegExp(
    formerPaths.map((each) => asBytes(each).replace(/\W/g, "\\$&")).join("|"),
    "g",
  );
  const own = asBytes(realpathSync(worktree));
  for (const file of files.map((each) => path.join(worktree, each))) {
    writeFileSync(
      file,
      readFileSync(file, "latin1").replace(former, () => own),
      "latin1",
    );
  }
}
