import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { oneTask } from "../repositories/helpers";
import { type Rig, writesOwnFile } from "../rig/rig";

const linesOf = (rig: Rig, name: string) => rig.read(`../home/${name}`)?.trim().split("\n") ?? [];

test("a gate sees what a fresh clone and setup would give, and nothing that an agent left", async () => {
  const scripts = {
    preinstall: "echo $npm_command >>~/npm",
    prepare: "mkdir -p dist && cp src/* dist",
  };
  const manifest = { name: "app", scripts, dependencies: { library: "file:library.tar" } };
  const rig = await oneTask({
    tasks: { a: [], b: ["a"] },
    files: { ".gitignore": "node_modules/\ndist/\n*.log\n", "src/old": "old" },
    config: { setup: "npm ci --offline --no-audit && ls src >sources.log", validate: "steered" },
  });
  rig.env.npm_config_update_notifier = "false";
  rig.write({ "../package/package.json": '{"name":"library","version":"1.0.0"}' });
  rig.write({ "../package/index.js": "as published" });
  execFileSync("tar", ["cf", "library.tar", "-C", "..", "package"], { cwd: rig.root });
  const packages = {
    "": manifest,
    "node_modules/library": { version: "1.0.0", resolved: "file:library.tar" },
  };
  rig.git("add", "library.tar");
  rig.commit({
    "package.json": JSON.stringify(manifest),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
  });

  const views = [];
  const look = (job) => {
    const list = (folder) => readdirSync(path.join(job.cwd, folder)).filter((it) => it[0] !== ".");
    const [installed, built] = [list("node_modules"), list("dist")];
    const [library, listed, left] = [
      "node_modules/library/index.js",
      "sources.log",
      "left.log",
    ].map((file) => job.read(file));
    views.push({ installed, library, built, listed, left });
    job.write({ "node_modules/extra/index.js": "", "dist/extra": "", "left.log": "" });
  };
  rig.on.worker = (agent) => {
    look(agent);
    agent.write({ "node_modules/library/index.js": "patched by hand" });
    return agent.task === "a"
      ? agent.finish({ "src/old": null, "src/new": "" })
      : writesOwnFile(agent);
  };
  rig.on.gate = (gate) => {
    look(gate);
    // The tests that a gate runs are an agent's too.
    if (gate.task === "a") gate.write({ "node_modules/library/index.js": null });
    return gate.exit(0);
  };
  expect((await rig.run()).code).toBe(0);

  const fresh = (source) => ({
    installed: ["library"],
    library: "as published",
    built: [source],
    listed: `${source}\n`,
    left: null,
  });
  expect(views).toEqual(["old", "old", "new", "new", "new", "new"].map(fresh));
  expect(linesOf(rig, "npm").filter((command) => command === "ci")).toHaveLength(1);
  const folders = (role) => rig.seen.filter((job) => job.role === role).map(({ cwd }) => cwd);
  expect(folders("gate").filter((folder) => folders("worker").includes(folder))).toEqual([]);
});

test("setup runs once for each state of its inputs, also across runs, and a damaged or deleted copy is harmless", async () => {
  const setup = [
    "cat lock >>~/installs",
    "mkdir -p node_modules/x && cp lock node_modules/x/version && pwd >node_modules/x/launcher",
  ];
  const validate =
    'cmp lock node_modules/x/version && test "$(cat node_modules/x/launcher)" = "$PWD"';
  const rig = await oneTask({
    tasks: { a: [], b: [], bump: ["a"] },
    files: { ".gitignore": "node_modules/\n", lock: "1\n" },
    config: { setup, setupInputs: ["lock"], validate, attempts: 1 },
  });
  const launchers = [];
  rig.on.worker = (agent) => {
    launchers.push(agent.read("node_modules/x/launcher") === `${agent.cwd}\n`);
    return agent.task === "bump" ? agent.finish({ lock: "2\n" }) : writesOwnFile(agent);
  };
  const runOnce = async (task: string) => {
    rig.write({ tasks: null });
    rig.plan({ [task]: [] });
    expect((await rig.run()).code).toBe(0);
    return linesOf(rig, "installs").join("");
  };
  const kept = (name: string) =>
    (readdirSync(`${rig.env.WEFT_HOME}/installs`, { recursive: true }) as string[])
      .filter((file) => file.endsWith(name))
      .map((file) => `${rig.env.WEFT_HOME}/installs/${file}`);

  expect((await rig.run()).code).toBe(0);
  expect(await runOnce("again")).toBe("12");

  for (const file of [...kept("version"), ...kept(".lock")]) writeFileSync(file, "damaged\n");
  expect(await runOnce("after-damage")).toBe("122");
  expect(launchers).not.toContain(false);

  const { stdout } = await rig.weft("clean");
  expect(stdout).toMatch(/kept for the next run\n +removed +installs .* \d+ kB/);
  rig.env.WEFT_INSTALLS_MB = "0.001";
  expect(await runOnce("past-the-limit")).toBe("12222");
  expect(kept("version")).toEqual([]);
});

test("what setup made is not copied if it names its worktree outside a folder of dependencies", async () => {
  const rig = await oneTask({
    files: { ".gitignore": "build/\n" },
    config: {
      setup: "pwd >>~/setups && mkdir build && pwd >build/config",
      setupInputs: [],
      validate: 'test "$(cat build/config)" = "$PWD"',
    },
  });
  expect((await rig.run()).code).toBe(0);
  expect(linesOf(rig, "setups").map((folder) => path.basename(folder))).toEqual([
    "gate-1",
    "slot-1",
  ]);
});
