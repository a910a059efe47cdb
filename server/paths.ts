import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import envPaths from "env-paths";

/** The user's data folder: worktrees, workspaces and the manager's state. */
export function dataFolder(): string {
  return path.resolve(process.env.WEFT_HOME || envPaths("weft", { suffix: "" }).data);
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
