import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { npm } from "./npm.mjs";

// server/store/sqlite-module.ts chooses in the same way, and says why there are two.
const SQLITES = [
  ...(Number(process.versions.napi) >= 10 ? ["better-sqlite3-prebuilt"] : []),
  "better-sqlite3",
];

function readJson(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : null;
}

function matchesLockFile() {
  const { packages } = readJson("package-lock.json");
  const isNeeded = (path, { optional, devOptional }) =>
    path === `node_modules/${SQLITES[0]}` || (path !== "" && !optional && !devOptional);
  return Object.entries(packages)
    .filter(([path, entry]) => isNeeded(path, entry))
    .every(([path, { version }]) => readJson(`${path}/package.json`)?.version === version);
}

/** Installs the locked packages if any is missing or stale. It compiles nothing. */
export async function installPackages() {
  if (matchesLockFile()) return;
  console.error("Installing dependencies…");
  // `ci` would throw away a native module that took minutes to compile.
  const command = existsSync("node_modules") ? ["install", "--no-save"] : ["ci"];
  const flags = ["--include=dev", "--include=optional", "--ignore-scripts"];
  await npm(...command, ...flags, "--no-audit", "--no-fund");
}

function succeeds(code) {
  return spawnSync(process.execPath, ["--input-type=commonjs", "-e", code]).status === 0;
}

const NATIVE_CHECKS = {
  "better-sqlite3": () => SQLITES.some((name) => succeeds(`new (require("${name}"))(":memory:")`)),
  "node-pty": () => succeeds('require("node-pty")'),
};

/** Fetches or compiles each native module that this Node cannot load. */
export async function installNativeModules() {
  for (const [name, loads] of Object.entries(NATIVE_CHECKS)) {
    if (loads()) continue;
    console.error(
      `Setting up ${name}. Without a prebuilt binary it is compiled, once, in a few minutes…`,
    );
    // Unlike `npm rebuild`, this never skips the script, and never hides its failure.
    await npm("run", "install", "--prefix", `node_modules/${name}`).catch(() => {
      throw new Error(
        `${name} could be neither downloaded nor compiled. Install python3, make and a C++ compiler. With Node 22.14 or newer, most systems need none.`,
      );
    });
  }
}
