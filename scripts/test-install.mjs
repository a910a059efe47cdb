// Runs test/install in full, with the oldest tools that Weft supports and with the newest.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import which from "which";
import { run } from "./npm.mjs";

const TOOLCHAINS = {
  oldest: { node: 20, npm: "11", others: [] },
  newest: { node: 26, npm: "latest", others: ["git"] },
};

function isInUse({ node, npm }) {
  const npmVersion = execFileSync("npm", ["--version"], { encoding: "utf8" });
  return process.versions.node.startsWith(`${node}.`) && npmVersion.startsWith(`${npm}.`);
}

/** A PATH that leads to these tools. They come from conda-forge, into the git-ignored .cache. */
async function pathTo(toolchain) {
  if (isInUse(toolchain)) return process.env.PATH;
  const { node, npm, others } = toolchain;
  const prefix = path.resolve(".cache", `node-${node}`);
  const PATH = `${prefix}/bin:${process.env.PATH}`;
  if (!existsSync(`${prefix}/bin/npm`)) {
    if (!which.sync("micromamba", { nothrow: true })) {
      throw new Error(`Install micromamba, which fetches Node ${node} from conda-forge.`);
    }
    const packages = [`nodejs=${node}`, ...others];
    await run("micromamba", ["create", "-qy", "-p", prefix, "-c", "conda-forge", ...packages]);
  }
  await run("npm", ["install", "--global", "--prefix", prefix, `npm@${npm}`], { PATH });
  return PATH;
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TOOLCHAINS);
for (const name of chosen) {
  const PATH = await pathTo(TOOLCHAINS[name]);
  await run("sh", ["-c", 'echo "Node $(node -v), npm $(npm -v), $(git --version)"'], { PATH });
  await run(process.execPath, ["node_modules/vitest/vitest.mjs", "run", "test/install"], {
    WEFT_TEST_INSTALL: "all",
    WEFT_TEST_INSTALL_PATH: PATH,
  }).catch(() => {
    process.exitCode = 1;
  });
}
