// Naming a sandbox, and exceptions to it.
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { scriptedRig, USERS } from "./helpers";

const BUILD = "echo made >made.txt";
const user = USERS.at(-1);

test("a denied write is explained with its flag, and exceptions open it", async () => {
  const agent = "echo made >~/out/made.txt && cat ~/.aws/config >made.txt";
  const { rig, run, start } = await scriptedRig(agent, { user, config: { sandbox: "strict" } });
  rig.write({ "../home/out/old": "", "../home/.aws/config": "region\n" });
  rig.env.WEFT_SANDBOX = "off";
  const [out, aws] = ["out", ".aws"].map((name) => path.join(rig.env.HOME, name));

  const denied = await run();
  expect(denied).toMatchObject({ code: 1, json: { sandbox: "strict" } });
  const explanation = `denied a write to ${out}/made.txt. If it should be allowed, pass \`--allow-write ${out}\``;
  expect(denied.json.tasks[0].attempts[0].error).toContain(explanation);

  expect((await start("resume", "--allow-write", "~/none")).stderr).toContain("does not exist");
  expect((await start("sandbox", "--allow-read", "../home/.aws")).stdout).toContain(
    `read   ${aws}`,
  );
  expect((await start("resume", "--allow-write=~/out")).exitCode).toBe(0);
  expect([rig.read("../home/out/made.txt"), rig.read("made.txt")]).toEqual(["made\n", "region\n"]);
  expect((await start("sandbox", "--forget", aws)).stdout).toContain("No exceptions");
});

test("a repository cannot loosen the sandbox", async () => {
  const { run } = await scriptedRig(BUILD, { config: { sandbox: "off" } });
  expect((await run()).json.error.message).toContain('can only be "strict"');
});

test("a socket that goes while the sandbox starts costs no attempt", async () => {
  const { rig, run } = await scriptedRig(BUILD, { user });
  const socket = path.join(rig.env.HOME, "passing.sock");
  const service = createServer().listen(socket);
  onTestFinished(() => void service.close());
  const late = `case "$*" in *passing.sock*) rm "${socket}" ;; esac\nexec "${which.sync("bwrap")}" "$@"`;
  writeFileSync(path.join(rig.folder, "bin/bwrap"), `#!/bin/sh\n${late}\n`, { mode: 0o755 });

  expect((await run("--sandbox", "strict")).json).toMatchObject({ state: "done", notices: [] });
  expect(existsSync(socket)).toBe(false);
});
