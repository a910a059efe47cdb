import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished, vi } from "vitest";
import which from "which";
import { installingFigures } from "../installing";
import { nodePackages } from "../node-packages";
import { row } from "../row";

const PNPM = {
  setup: "pnpm install --frozen-lockfile",
  lock: "pnpm install --lockfile-only",
  lockFile: "pnpm-lock.yaml",
};

function providePnpm() {
  const folder = mkdtempSync(path.join(tmpdir(), "weft-pnpm-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  execFileSync("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund", "pnpm@10"]);
  vi.stubEnv("PATH", `${folder}/node_modules/.bin:${process.env.PATH}`);
}

row("install-pnpm", () => {
  if (!which.sync("pnpm", { nothrow: true })) providePnpm();
  return installingFigures(nodePackages(10, PNPM), { name: "pnpm, 26 MB", tasks: 8, seconds: 12 });
});
