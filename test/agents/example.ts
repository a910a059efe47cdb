import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { shipped } from "@/server/paths";

export function weft(args, { cwd, env, behind = [] }) {
  const [program, ...rest] = [...behind, process.execPath, shipped("dist", "cli.js"), ...args];
  return execa(program, rest, { cwd, env, extendEnv: false, reject: false });
}

const AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];

/** Runs Weft in a real agent's isolation, and as an ordinary user if one can reach the project. */
export async function weftBeside({ folder, isolation }, args, { cwd, env, behind = [] }) {
  const [setpriv, ...flags] = AS_NOBODY;
  const trial = [...flags, process.execPath, shipped("dist", "cli.js"), "--version"];
  if (spawnSync(setpriv, trial).status !== 0)
    return weft(args, { cwd, env, behind: [...isolation, ...behind] });
  execFileSync("chown", ["-R", "65534:65534", folder]);
  const result = await weft(args, { cwd, env, behind: [...isolation, ...AS_NOBODY, ...behind] });
  execFileSync("chown", ["-R", "0:0", folder]);
  return result;
}

/** All that the example promises, whichever agent built it. */
export function expectExampleApplied(folder, status) {
  const git = (...args) => execFileSync("git", args, { cwd: folder, encoding: "utf8" });
  const roles = (id) => status.tasks[id - 1].attempts.map((attempt) => attempt.role);

  expect(status).toMatchObject({ state: "done", applied: true, notices: [] });
  const landed = git("log", "--format=%(trailers:key=Weft-Task,valueonly)", "main").match(/^\d$/gm);
  expect(landed.sort()).toEqual(["1", "2", "3", "4", "5", "6"]);
  expect(git("status", "--porcelain")).toBe("");

  expect([...roles(2), ...roles(3)].sort()).toEqual(["resolver", "worker", "worker"]);
  expect(roles(4)).toEqual(["worker", "worker"]);
  expect(status.tasks[3].attempts[0].error).toContain("The gate failed");
  expect(status.findings).toMatchObject([
    { source: "proof", state: "fixed", detail: expect.stringMatching(/Task 4.*is skipped/) },
    { source: "proof", state: "fixed", title: "The old tests fail on the result" },
    { source: "reviewer", severity: "major", state: "fixed", file: "src/home.js", line: 7 },
    { source: "reviewer", severity: "minor", state: "open", file: "src/top.js" },
  ]);
  expect(readFileSync(path.join(folder, "src/home.js"), "utf8")).toContain("escapeHtml(link.url)");
  expect(readFileSync(path.join(folder, "test/links.test.js"), "utf8")).not.toContain("skip");
  expect(status.proof).toMatchObject({ weakened: [], newTests: "fail-without" });

  expect(status.cases.map(({ result }) => result)).toEqual(["pass", "pass", "pass", "pass"]);
  const tester = status.steps.findLast(({ kind }) => kind === "test").attempts.at(-1);
  const evidence = path.join(folder, ".git/weft/runs", status.id, tester.id, "evidence");
  expect(readFileSync(path.join(evidence, "visits.txt"), "utf8")).toContain('"visits":2');
}
