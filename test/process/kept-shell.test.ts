import { existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { git, tryGit } from "@/server/git/git";
import { NOT_FOUND, runInKeptShell } from "@/server/process/kept-shell";
import { pidIn, scratch } from "./helpers";

const env = { PATH: process.env.PATH };

async function run(command: string[], more: object = {}) {
  const reply = await runInKeptShell({ command, cwd: "/", env, variables: {}, ...more });
  return { code: reply.code, stdout: reply.stdout.toString(), stderr: reply.stderr.toString() };
}

const script = (text: string, more: object = {}) => run(["sh", "-c", text], more);

test("arguments, variables, input and the folder arrive as the text they were", async () => {
  const { cwd: parent } = scratch();
  const syntax = fc.constantFrom(
    ..."'\"\\$`;&|<>(){}#*?~!%=- \n\té\u0081😀",
    "$(touch made)",
    "%s",
  );
  const text = fc.array(syntax, { maxLength: 12 }).map((parts) => parts.join(""));
  const property = fc.asyncProperty(text, text, text, text, async (word, value, input, folder) => {
    const cwd = path.join(parent, `in${folder}.`);
    mkdirSync(cwd, { recursive: true });
    const command = ["sh", "-c", 'printf "%s|%s|" "$1" "$VALUE"; cat; pwd -P', "sh", word];
    expect(await run(command, { cwd, input, variables: { VALUE: value } })).toEqual({
      code: 0,
      stdout: `${word}|${value}|${input}${cwd}\n`,
      stderr: "",
    });
    expect(existsSync(path.join(cwd, "made"))).toBe(false);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("one shell serves call after call, and nothing of one reaches the next", async () => {
  const first = await script("echo $PPID; echo oh >&2; exit 3", { variables: { ONCE: "1" } });
  expect(first).toMatchObject({ code: 3, stderr: "oh\n" });
  expect(await script('echo "$PPID$ONCE"; cat')).toEqual({ ...first, code: 0, stderr: "" });
  expect((await script('echo "$NEW"', { env: { ...env, NEW: "seen" } })).stdout).toBe("seen\n");
});

test("the options and functions that a user's bash exports do not reach a shell", async () => {
  const exported = { SHELLOPTS: "errexit:xtrace", "BASH_FUNC_env%%": "() { echo other; }" };
  const { stdout, stderr } = await run(["env"], { env: { ...env, ...exported } });
  expect(stdout).toContain("PATH=");
  expect(stdout + stderr).not.toMatch(/SHELLOPTS|BASH_FUNC/);
});

test("megabytes on both streams come back whole, and no call waits for another", async () => {
  const { cwd } = scratch();
  const waiting = script("until [ -e done ]; do sleep 0.02; done", { cwd });
  const flood = await script("head -c 3000000 /dev/zero; seq 100000 >&2; : >done", { cwd });
  expect([flood.stdout.length, flood.stderr.split("\n").length]).toEqual([3_000_000, 100_001]);
  expect((await waiting).code).toBe(0);
});

test("a shell that is killed fails its call once its program has ended, and no other", async () => {
  const { cwd } = scratch();
  const doomed = script("echo $PPID >shell; sleep 0.3; : >ended", { cwd });
  process.kill(await pidIn(cwd, "shell"), "SIGKILL");
  expect(await doomed).toMatchObject({ code: 128, stderr: expect.stringContaining("was killed") });
  expect(existsSync(path.join(cwd, "ended"))).toBe(true);
  expect((await script("echo fine")).stdout).toBe("fine\n");
});

test("a missing folder runs nothing, and is never taken for git's own no", async () => {
  const cwd = path.join(scratch().cwd, "gone");
  expect(await script("echo ran", { cwd })).toMatchObject({ code: NOT_FOUND, stdout: "" });
  await expect(tryGit({ cwd }, ["--version"])).rejects.toThrow(`${cwd} does not exist.`);
});

test.each(["a\0b", "x".repeat(200_000)])(
  "git gets whole what no shell should: %#",
  async (input) => {
    const place = { cwd: scratch().cwd };
    await git(place, ["init", "-q"]);
    const blob = await git(place, ["hash-object", "-w", "--stdin"], { input });
    expect(await git(place, ["cat-file", "blob", blob])).toBe(input);
  },
);
