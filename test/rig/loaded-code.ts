import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Rig } from "./rig";
import { readIn } from "./steered";

/** The text of every built file that a command loads. It names the sources that went into it. */
export async function codeLoadedBy(rig: Rig, ...args: string[]): Promise<string> {
  const coverage = mkdtempSync(path.join(rig.folder, "coverage-"));
  await rig.spawn(args, { env: { NODE_V8_COVERAGE: coverage } }).ended;
  return readdirSync(coverage)
    .flatMap((file) => JSON.parse(readIn(coverage, file)).result)
    .filter(({ url }) => url.includes("/dist/"))
    .map(({ url }) => readFileSync(new URL(url), "utf8"))
    .join();
}
