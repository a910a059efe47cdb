import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import { faultText } from "@/lib/plan/reading";
import { perform } from "@/server/operations/define";
import { checkPlan } from "@/server/operations/runs/plans";

/** A temporary folder with these files. What is not text or bytes is saved as JSON. */
export function folderWith(files = {}) {
  const root = realpathSync(mkdtempSync(path.join(tmpdir(), "weft-plan-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    writeFileSync(path.join(root, name), isRaw ? content : JSON.stringify(content, null, 2));
  }
  return root;
}

export function repositoryWith(files = {}) {
  const root = folderWith(files);
  execFileSync("git", ["init", "--quiet"], { cwd: root });
  return root;
}

export const contextIn = (cwd) => ({
  cwd,
  actor: { kind: "person" },
  signal: new AbortController().signal,
  progress() {},
});

/** Checks the plan at `plan`, by default the first file. Faults are given as their lines. */
export async function check(files, { plan = Object.keys(files)[0], ...selection } = {}) {
  const result = await perform(checkPlan, { plan, ...selection }, contextIn(folderWith(files)));
  return {
    ...result,
    faults: result.faults.map(faultText),
    /** Each task's dependencies by its id, which ends in ✓ when it is done. */
    graph: Object.fromEntries(
      result.tasks.map(({ id, done, dependencies }) => [done ? `${id}✓` : id, dependencies]),
    ),
    task: (id) => result.tasks.find((task) => task.id === id),
    notes: result.warnings.join("\n"),
  };
}

export function weft(cwd, args, nodeFlags = []) {
  const cli = path.resolve("dist/cli.js");
  return spawnSync(process.execPath, [...nodeFlags, cli, ...args], {
    cwd,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
}
