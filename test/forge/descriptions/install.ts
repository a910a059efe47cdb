import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const OPENAPI = "@octokit/openapi@24.0.0";
const PACKAGES = ["@octokit/graphql-schema@16.0.0", "ajv@8.20.0"];

export const OPENAPI_FILE = "package/generated/api.github.com.json";

const CACHE = fileURLToPath(new URL("../../../.cache/forges", import.meta.url));

/** Returns the folder that holds GitHub's descriptions, pinned, installing them first if need be. */
export function installDescriptions(): string {
  const versions = [OPENAPI, ...PACKAGES].map((each) => each.split("@").at(-1));
  const folder = path.join(CACHE, versions.join("-"));
  if (existsSync(folder)) return folder;
  mkdirSync(CACHE, { recursive: true });
  // Renamed into place, so that an interrupted install is never taken for a whole one.
  const cwd = mkdtempSync(`${folder}-partial-`);
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd, encoding: "utf8" }).trim();
  try {
    writeFileSync(path.join(cwd, "package.json"), "{}");
    run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", ...PACKAGES);
    // Unpacked it is 400 MB, of which one file is needed.
    const tarball = run("npm", "pack", "--loglevel=error", OPENAPI);
    run("tar", "-xzf", tarball, OPENAPI_FILE);
    rmSync(path.join(cwd, tarball));
    renameSync(cwd, folder);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
  return folder;
}
