import { existsSync, readFileSync } from "node:fs";
import { chromium } from "playwright-core";
import which from "which";
import { installPackages } from "./apt.mjs";
import { run } from "./npm.mjs";

const NAMES = ["chromium", "google-chrome", "google-chrome-stable", "chromium-browser"];

function onPath() {
  return NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
}

async function fromDebian() {
  // Ubuntu has apt-get too, but its package is only a pointer to a snap.
  const isDebian =
    existsSync("/etc/os-release") &&
    /^ID="?debian\b/m.test(readFileSync("/etc/os-release", "utf8"));
  if (isDebian) await installPackages("chromium", "chromium-headless-shell", "fonts-dejavu-core");
  return onPath();
}

async function fromPlaywright() {
  if (!existsSync(chromium.executablePath())) {
    console.error("Downloading Playwright's Chromium for the browser tests…");
    const libraries = process.getuid?.() === 0 ? ["--with-deps"] : [];
    await run(process.execPath, [
      "node_modules/playwright-core/cli.js",
      "install",
      "--no-shell",
      ...libraries,
      "chromium",
    ]);
  }
  return chromium.executablePath();
}

/** The path of a Chromium for the tests, which is installed if there is none. */
export async function findBrowser() {
  return process.env.WEFT_TEST_BROWSER || onPath() || (await fromDebian()) || fromPlaywright();
}
