import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { gitAmongOthers } from "@/server/git/contention";
import { openRepository } from "@/server/git/repository";
import { Surroundings } from "@/server/workshop/surroundings";
import { createRig, eventually } from "../rig/rig";

const RECORD = ".git/worktrees/other";
const LIST = ["worktree", "list"];
const FETCH = ["fetch", "-q", ".", "+main:refs/remotes/origin/main"];

test.each([
  ["a worktree without its commondir", LIST, `${RECORD}/commondir`, ""],
  ["a worktree without its commit", FETCH, `${RECORD}/HEAD`, `${"0".repeat(40)}\n`],
  ["a ref that is being moved", FETCH, ".git/refs/remotes/origin/main.lock", ""],
])("%s, as another run leaves it for a moment, fails no call", async (_, args, file, text) => {
  const rig = await createRig();
  rig.git("worktree", "add", "-q", "--detach", `${rig.folder}/other`);
  const whole = rig.read(file) ?? null;
  rig.write({ [file]: text });

  let complaints = 0;
  const onStderr = () => complaints++ === 0 && rig.write({ [file]: whole });
  await gitAmongOthers({ cwd: rig.root }, args, { onStderr });
  expect(complaints).toBeGreaterThan(0);
});

test("a worktree that another run removes fails no job's variables", async () => {
  const rig = await createRig();
  const other = `${rig.folder}/runs/other`;
  rig.write({ [`${RECORD}/gitdir`]: `${other}/.git\n` });
  vi.stubEnv("TOOLS", `${rig.root}/tools`);
  const surroundings = await Surroundings.of(await openRepository(rig.root), rig.root, []);

  const churn = `for (const at = process.argv[1]; ; ) {
    fs.mkdirSync(at, { recursive: true });
    fs.rmdirSync(at);
  }`;
  const remover = spawn(process.execPath, ["-e", churn, other]);
  onTestFinished(() => void remover.kill("SIGKILL"));
  await eventually(() => expect(existsSync(path.dirname(other))).toBe(true));
  for (let tries = 0; tries < 200; tries += 1)
    expect(surroundings.variablesFor("/slot").TOOLS).toBe("/slot/tools");
});
