import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";

const COMMIT = "64c47bb";

/** The first release's command: the one that WEFT_BENCH_EARLIER names, or a build from history. */
export function earlierRelease() {
  const name = `Weft at ${COMMIT}`;
  if (process.env.WEFT_BENCH_EARLIER)
    return { name, cli: path.resolve(process.env.WEFT_BENCH_EARLIER) };
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), "weft-earlier-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const archive = execFileSync("git", ["archive", COMMIT], { maxBuffer: 2 ** 28 });
  execFileSync("tar", ["xf", "-"], { cwd: folder, input: archive });
  symlinkSync(path.resolve("node_modules"), path.join(folder, "node_modules"));
  execFileSync(process.execPath, ["scripts/build-server.mjs"], { cwd: folder });
  return { name, cli: path.join(folder, "dist", "cli.js") };
}
