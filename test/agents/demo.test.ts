import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { perform } from "@/server/operations/define";
import { createDemoRepository, startDemo } from "@/server/operations/runs/demo";
import { getWorkspace } from "@/server/workspaces/registry";
import { NEVER, scratch } from "../process/helpers";
import { onlyInLongSuite } from "../rig/long";
import { adoptEnvironment } from "../rig/model/real-agent";
import { expectExampleApplied, weft } from "./example";

/** A machine with Node, git and bubblewrap, but no agent and no git identity. */
function bareMachine() {
  const { cwd } = scratch();
  const bin = path.join(cwd, "bin");
  mkdirSync(bin);
  symlinkSync(process.execPath, path.join(bin, "node"));
  for (const name of ["git", "bwrap"]) symlinkSync(which.sync(name), path.join(bin, name));
  const home = path.join(cwd, "data folder");
  return { cwd, env: { PATH: bin, HOME: cwd, WEFT_HOME: home, WEFT_DEMO_FAST: "1" } };
}

test("weft demo meets a conflict, a gate failure, a cheat and a finding, and ends applied", async () => {
  onlyInLongSuite();
  const machine = bareMachine();
  const { exitCode, stdout, stderr } = await weft(["demo", "--json"], machine);
  expect(exitCode, stderr + stdout).toBe(0);

  const demos = path.join(machine.env.WEFT_HOME, "demos");
  const folder = path.join(demos, readdirSync(demos)[0]);
  expectExampleApplied(folder, JSON.parse(stdout));
  expect(stderr).toContain("The agent is a script");
  expect(stderr).toContain(`cd '${folder}'`);
}, 300_000);

test("start-demo lists a workspace, and its run goes on in the background", async () => {
  const { cwd, env } = bareMachine();
  // With its pauses, the run is still going when it is asked about.
  adoptEnvironment({ ...env, WEFT_DEMO_FAST: "" });
  const { folder, workspace, run } = await perform(
    startDemo,
    {},
    { cwd, actor: { kind: "person" }, signal: NEVER, progress() {} },
  );
  const status = await weft(["status", run, "--json"], { cwd: folder, env });
  await weft(["stop", run], { cwd: folder, env });

  expect(getWorkspace(workspace).path).toBe(folder);
  expect(JSON.parse(status.stdout)).toMatchObject({ id: run, state: "running" });
});

test("each demo gets a plain name of its own", async () => {
  adoptEnvironment(bareMachine().env);
  const folders = await Promise.all([createDemoRepository(), createDemoRepository()]);
  expect(folders.map((folder) => path.basename(folder)).sort()).toEqual([
    "shortlink",
    "shortlink-2",
  ]);
});
