// The sandbox that a run gets when nobody names one.

import { chmodSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { checkBaseInSandbox } from "@/server/driver/start/choose-sandbox";
import { scriptedRig, USERS } from "./helpers";

const BUILD = "echo made >made.txt";
const user = USERS.at(-1);
const sandboxCheck = ({ json }) => json.checks.find(({ id }) => id === "sandbox");

test("setup that fails only inside runs outside with a notice, unless the mode was named", async () => {
  const config = { setup: "echo tool >>~/.bashrc", validate: "true" };
  const { rig, run } = await scriptedRig(`echo agent >>~/.bashrc; ${BUILD}`, { user, config });
  rig.write({ "../home/.bashrc": "" });

  expect((await run("--sandbox", "guard")).json.error).toMatchObject({ code: "setup-failed" });
  expect(rig.read("../home/.bashrc")).toBe("");

  const { json } = await run();
  expect(json).toMatchObject({ state: "done", sandbox: "guard" });
  expect(json.notices).toEqual([
    expect.stringMatching(/only inside the sandbox.*--allow-write \S+\.bashrc/),
    expect.stringMatching(/^Task a: the guard sandbox denied a write to \S+\.bashrc/),
  ]);
  expect(rig.read("../home/.bashrc")).toMatch(/^(tool\n)+$/);
});

test("without a sandbox the default runs and says so once, with the cure, and strict refuses", async () => {
  const { rig, run } = await scriptedRig(BUILD, { user, config: { validate: "true" } });
  const asOnUbuntu = 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1';
  rig.write({ "../bin/bwrap": `#!/bin/sh\n${asOnUbuntu}\n` });
  chmodSync(path.join(rig.folder, "bin/bwrap"), 0o755);
  const cure = expect.stringContaining("bwrap-userns-restrict");

  expect(sandboxCheck(await rig.weft("doctor", "--json"))).toMatchObject({
    state: "warning",
    detail: cure,
  });
  expect(await run("--sandbox", "strict")).toMatchObject({
    code: 2,
    json: { error: { code: "no-sandbox", hint: cure } },
  });
  expect((await run()).json).toMatchObject({
    state: "done",
    sandbox: "unavailable",
    notices: [cure],
  });
});

test("where strict is tried first, the run gets the tightest default in which the base gets furthest", async () => {
  const settings = {
    ...DEFAULT_SETTINGS,
    setup: ["install"],
    validate: ["check"],
    defaultSandbox: "strict",
  };
  const chosen = async (failing: Record<string, string>) => {
    const check = async ({ defaultSandbox }) => {
      const command = failing[defaultSandbox];
      return command ? { kind: "failed", command, tail: "" } : { kind: "passed" };
    };
    const checked = await checkBaseInSandbox(settings, check, () => {});
    return [checked.settings.defaultSandbox, checked.notices.length];
  };

  expect(await chosen({})).toEqual(["strict", 0]);
  expect(await chosen({ strict: "check" })).toEqual(["guard", 1]);
  expect(await chosen({ strict: "install", guard: "install" })).toEqual(["agents-only", 1]);
  expect(await chosen({ strict: "install", guard: "check", "agents-only": "check" })).toEqual([
    "guard",
    1,
  ]);
  expect(await chosen({ strict: "check", guard: "check", "agents-only": "check" })).toEqual([
    "strict",
    0,
  ]);
});

test("one task without a sandbox does not leave the open run's later ones unconfined", async () => {
  const { rig } = await scriptedRig(BUILD);
  await rig.spawn(["task", "create", "a"], { env: { WEFT_SANDBOX: "off" } }).ended;
  expect((await rig.status()).sandbox).toBe("off");
  await rig.weft("task", "create", "b");
  expect((await rig.status()).sandbox).toBe("guard");
});
