import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { oneTask, writeScript } from "../repositories/helpers";
import { taskIn, writesOwnFile } from "../rig/rig";

const OWN_PACKAGE = path.resolve(import.meta.dirname, "../..");

test("nothing in a job's environment leads to the user's checkout, Weft's tools or a shared build", async () => {
  const rig = await oneTask({
    files: { ".gitignore": "CLAUDE.local.md\n.claude/\nnode_modules/\n" },
    config: { validate: "steered" },
  });
  const instructions = { "CLAUDE.local.md": "Be brief.", ".claude/rules/style.md": "Tabs." };
  const others = { ".claude/settings.local.json": "{}", "node_modules/x/CLAUDE.local.md": "No." };
  rig.write({ ...instructions, ...others });
  const found = new Map();
  const look = (job) =>
    found.set(
      job.role,
      Object.keys({ ...instructions, ...others }).filter((file) => job.read(file)),
    );
  rig.on.gate = (gate) => look(gate) && gate.exit(0);
  rig.on.worker = (agent) => look(agent) && writesOwnFile(agent);
  const env = {
    PATH: `${OWN_PACKAGE}/node_modules/.bin:${rig.root}/bin:${rig.env.PATH}`,
    DATABASE_URL: `sqlite:///${rig.root}/dev.db`,
    NEIGHBOUR: `${rig.root}-docs`,
    CARGO_TARGET_DIR: path.join(rig.folder, "target"),
    npm_execpath: "npm-cli.js",
    npm_package_name: "weft",
    npm_config_registry: "http://127.0.0.1:1/",
  };
  const { code, stderr } = await rig.spawn(["tasks"], { env }).ended;

  expect(code).toBe(0);
  expect(stderr).toMatch(/lead to its own files.*: PATH, DATABASE_URL, CARGO_TARGET_DIR/);
  expect(rig.seen.map(({ role }) => role)).toContain("gate");
  for (const job of rig.seen) {
    expect(job.env.PATH.split(":")[0]).toBe(`${job.cwd}/bin`);
    expect(job.env.DATABASE_URL).toBe(`sqlite:///${job.cwd}/dev.db`);
    expect(job.env.CARGO_TARGET_DIR).toContain(`${job.cwd}/`);
    expect(job.env.NEIGHBOUR).toBe(env.NEIGHBOUR);
    expect(Object.keys(job.env).filter((name) => name.startsWith("npm_"))).toEqual([
      "npm_config_registry",
    ]);
  }
  expect(Object.fromEntries(found)).toEqual({ worker: Object.keys(instructions), gate: [] });
  expect(rig.git("show", "--name-only", "--format=")).toBe("a.txt");
});

test("with an editable install activated, the gate tests the task's code, and the user's environment stays as it was", async () => {
  const sitePackages = "import site; print(site.getsitepackages()[0])";
  const rig = await oneTask({
    tasks: { breaks: [], deletes: [], sound: [] },
    files: {
      ".gitignore": ".venv/\n__pycache__/\n",
      "src/calc.py": "ANSWER = 42\n",
      "src/shadowed.py": "",
    },
    config: {
      attempts: 1,
      gateConcurrency: 1,
      setup: `touch "$(python -c '${sitePackages}')/by_setup.py"`,
      validate: "check",
    },
  });
  const venv = path.join(rig.root, ".venv");
  execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
  const site = execFileSync(`${venv}/bin/python`, ["-c", sitePackages], {
    encoding: "utf8",
  }).trim();
  const check = "import by_setup, calc, library, shadowed\nassert calc.ANSWER == library.ANSWER\n";
  writeScript(venv, "bin/check", "");
  rig.write({
    ".venv/bin/check": `#!${venv}/bin/python\n${check}`,
    [path.relative(rig.root, `${site}/library.py`)]: "ANSWER = 42\n",
    [path.relative(rig.root, `${site}/shadowed.py`)]: "raise Exception('an old copy')\n",
    [path.relative(rig.root, `${site}/__editable__.calc-1.pth`)]: `${rig.root}/src\n`,
  });
  const edits = { breaks: { "src/calc.py": "ANSWER = 0\n" }, deletes: { "src/calc.py": null } };
  rig.on.worker = (agent) => agent.finish(edits[agent.task] ?? { "a.txt": "" });
  const env = { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${rig.env.PATH}` };
  const { json } = await rig.spawn(["tasks", "--json"], { env }).ended;

  expect(taskIn(json, "breaks").attempts[0].error).toContain("AssertionError");
  expect(taskIn(json, "deletes").attempts[0].error).toContain("No module named 'calc'");
  expect(taskIn(json, "sound").state).toBe("done");
  expect(readdirSync(site)).not.toContain("by_setup.py");
});

test("by default a worktree's path has no space and no dot folder, and a run that has worktrees keeps them", async () => {
  const rig = await oneTask({ config: { attempts: 1 }, on: { worker: (agent) => agent.exit(1) } });
  const dataFolder = process.platform === "darwin" ? "Library/Application Support" : ".local/share";
  rig.env.WEFT_HOME = path.join(rig.env.HOME, dataFolder, "weft");
  await rig.run();
  delete rig.env.WEFT_HOME;
  await rig.weft("resume");
  rig.plan({ b: [] });
  await rig.run();
  const [first, resumed, later] = rig.seen.map(({ cwd }) => cwd);

  expect(resumed).toBe(first);
  expect(path.relative(rig.env.HOME, later)).toMatch(/^weft-worktrees\/[^. ]+$/);

  // As a start leaves them that was killed before its run was recorded.
  const orphans = [first, later].map((slot) => path.join(slot, "../../killed"));
  for (const orphan of orphans) mkdirSync(path.join(orphan, "slot-1"), { recursive: true });
  await rig.weft("clean");
  expect([first, later, ...orphans].filter((folder) => existsSync(folder))).toEqual([]);
});

test.each([
  ["is set for gates", 'test "$CI" = true', []],
  [
    "stays unset if the base fails only with it",
    'test -z "$CI"',
    [expect.stringContaining("CI=true")],
  ],
])("CI %s", async (_, validate, notices) => {
  const rig = await oneTask({ config: { validate, attempts: 1 } });
  const { code, json } = await rig.run();
  expect([code, json.notices, rig.seen[0].env.CI]).toEqual([0, notices, undefined]);
});
