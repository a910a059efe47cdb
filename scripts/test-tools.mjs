// Installs the system's programs that the tests need, where it can.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import which from "which";
import { installPackages } from "./apt.mjs";
import { findBrowser } from "./browser.mjs";

// The tests that need one of these fail, and say so, if it could not be installed.
const PACKAGES = { "git-lfs": "git-lfs", "ssh-keygen": "openssh-client", openssl: "openssl" };
if (process.platform === "linux") PACKAGES.bwrap = "bubblewrap";
if (!which.sync("valkey-server", { nothrow: true })) PACKAGES["redis-server"] = "redis-server";
const missing = Object.keys(PACKAGES)
  .filter((program) => !which.sync(program, { nothrow: true }))
  .map((program) => PACKAGES[program]);

// The test on a folder that ignores case is skipped without these, and says so.
if (
  existsSync("/dev/fuse") &&
  spawnSync("/usr/bin/python3", ["-c", "import fusepy"]).status !== 0
) {
  missing.push("python3-fusepy", "fuse3");
}
if (missing.length > 0) await installPackages(...missing);

export const browser = await findBrowser();
