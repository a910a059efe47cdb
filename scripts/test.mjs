import { spawnSync } from "node:child_process";
import { browser } from "./test-tools.mjs";

const { status } = spawnSync(
  process.execPath,
  ["node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2)],
  { stdio: "inherit", env: { ...process.env, WEFT_TEST_BROWSER: browser } },
);
process.exit(status ?? 1);
