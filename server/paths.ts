import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import envPaths from "env-paths";

/** The user's data folder: workspaces, kept installs and the manager's state. */
export function dataFolder(): string {
  return path.resolve(process.env.WEFT_HOME || envPaths("weft", { suffix: "" }).data);
}

/** Set for every job, and named after the folder, so that a job's own tests can have another. */
export function dataFolderVariable(): string {
  const folder = existsSync(dataFolder()) ? realpathSync(dataFolder()) : dataFolder();
  return `WEFT_DATA_${createHash("sha256").update(folder).digest("hex").slice(0, 12)}`;
}

/** Makefiles and node-gyp fail under a space, and Express serves no file under a dot folder. */
export function isAwkwardPath(folder: string): boolean {
  return /\s|\/\./.test(folder);
}

/** The folders that may hold runs' worktrees. New ones are made in the first. */
export function worktreeRoots(): [string, ...string[]] {
  const inData = path.join(dataFolder(), "worktrees");
  if (process.env.WEFT_HOME || !isAwkwardPath(inData)) return [inData];
  return [path.join(os.homedir(), "weft-worktrees"), inData];
}

/** The installed package's root, found the same way from the bundle and from source. */
function packageRoot(): string {
  let folder = path.dirname(fileURLToPath(import.meta.url));
  while (!existsSync(path.join(folder, "weft.schema.json"))) folder = path.dirname(folder);
  return folder;
}

/** A file that ships in the package, such as `dist/cli.js`. */
export function shipped(...parts: string[]): string {
  return path.join(packageRoot(), ...parts);
}

/** Where forge tokens, and the manager's password and sessions, are kept. */
export function tokenFolder(owner: "credentials" | "manager"): string {
  return path.join(dataFolder(), owner);
}
