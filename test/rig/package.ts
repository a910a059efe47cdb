import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

/** Packs and installs the built product inside `folder`, as a user's shell would. */
export function packagingIn(folder: string) {
  const prebuilds = path.join(folder, "prebuilds");
  /** Without what `npm test` adds for its scripts, and with SQLite's binary at hand. */
  const env = {
    ...Object.fromEntries(
      Object.entries(process.env).filter(
        ([name]) =>
          !/^(npm_(package_|lifecycle_|execpath|node_execpath)|WEFT_TEST_INSTALL|npm_config_\w*prefix$|NODE_ENV$|VITEST)/.test(
            name,
          ),
      ),
    ),
    PATH: process.env.WEFT_TEST_INSTALL_PATH ?? process.env.PATH,
    npm_config_better_sqlite3_local_prebuilds: prebuilds,
    npm_config_prefer_offline: "true",
    // No install may need a compiler.
    CC: "false",
    CXX: "false",
  };

  async function run(program, args, options = {}) {
    return (await promisify(execFile)(program, args, { env, maxBuffer: 2 ** 26, ...options }))
      .stdout;
  }

  async function pack(): Promise<{ filename: string; files: { path: string }[] }> {
    // The checkout's own binary stands in for the download, so that nothing is compiled again.
    const sqlite = path.resolve("node_modules/better-sqlite3");
    const { version } = JSON.parse(readFileSync(path.join(sqlite, "package.json"), "utf8"));
    const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
    mkdirSync(prebuilds);
    const binary = "build/Release/better_sqlite3.node";
    if (existsSync(path.join(sqlite, binary))) {
      await run("tar", ["-czf", path.join(prebuilds, name), "-C", sqlite, binary]);
    }
    // The package is built already, and other tests are running from it.
    const args = ["pack", "--json", "--ignore-scripts", "--pack-destination", folder];
    // npm 11 prints a list, and npm 12 an object by name.
    return Object.values(JSON.parse(await run("npm", args)))[0];
  }

  return { env, run, pack };
}
