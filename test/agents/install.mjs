// Installs the real agent CLIs that the tests drive, pinned, into the git-ignored .cache/agents.
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGES = {
  claude: ["@anthropic-ai/claude-code@2.1.358"],
  codex: ["@openai/codex@0.177.3"],
  opencode: ["opencode-ai@1.19.5"],
  // Qwen Code needs Node 22; this package puts one beside it.
  qwen: ["@qwen-code/qwen-code@0.24.4", "node@22"],
  gemini: ["@google/gemini-cli@0.72.0"],
  copilot: ["@github/copilot@1.0.102"],
};

const CACHE = fileURLToPath(new URL("../../.cache/agents", import.meta.url));

/** Returns the folder that holds the CLI's program, installing it first if need be. */
export function installAgent(name) {
  const packages = PACKAGES[name];
  const folder = path.join(CACHE, `${name}-${packages[0].split("@").at(-1)}`);
  if (!existsSync(folder)) {
    mkdirSync(CACHE, { recursive: true });
    // Renamed into place, so that an interrupted install is never taken for a whole one.
    const partial = mkdtempSync(`${folder}-partial-`);
    try {
      console.error(`Installing ${packages.join(" and ")} into .cache/agents`);
      // Some of them put their program in place with an install script, which npm 12 must be told to run.
      const allowScripts = Object.fromEntries(
        packages.map((each) => [each.slice(0, each.lastIndexOf("@")), true]),
      );
      writeFileSync(path.join(partial, "package.json"), JSON.stringify({ allowScripts }));
      const flags = ["--prefix", partial, "--no-audit", "--no-fund", "--loglevel=error"];
      execFileSync("npm", ["install", ...flags, ...packages], { stdio: ["ignore", 2, 2] });
      // Tests that run as root start the CLI as an ordinary user.
      chmodSync(partial, 0o755);
      if (!existsSync(folder)) renameSync(partial, folder);
    } finally {
      rmSync(partial, { recursive: true, force: true });
    }
  }
  return path.join(folder, "node_modules", ".bin");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PACKAGES);
  for (const name of names) installAgent(name);
}
