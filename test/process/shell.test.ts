import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { onAwakeTime } from "@/server/process/awake-clock";
import { childEnvironment } from "@/server/process/environment";
import { runShell } from "@/server/process/shell";
import { parsePs } from "@/server/process/table";
import { lastAction } from "@/server/process/transcript";
import { entriesIn, escapee, isAlive, NEVER, outputIn, pidIn, scratch, until } from "./helpers";

function shell(place, command, { signal = NEVER, ...rest } = {}) {
  return runShell({ ...place, command, env: {}, timeoutSeconds: 100, ...rest }, signal);
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test("commands that share a folder append to one transcript", async () => {
  const place = scratch();
  expect(await shell(place, "echo $GREETING", { env: { GREETING: "hello" } })).toEqual({
    ok: true,
  });
  const failed = await shell(place, String.raw`printf '\033[31mred\033[0m\n' >&2; echo on; exit 3`);

  expect(failed).toEqual({
    ok: false,
    stopped: false,
    cause: "exited with code 3",
    tail: "red\non",
  });
  expect(entriesIn(place.logFolder).slice(0, 2)).toEqual([
    { type: "command", command: "echo $GREETING" },
    { type: "output", text: "hello\n" },
  ]);
  expect(lastAction(place.logFolder)).toBe("The command exited with code 3.");
});

test("a missing command, bad syntax and a missing folder are results", async () => {
  const place = scratch();
  expect(await shell(place, "no-such-program")).toMatchObject({
    cause: "exited with code 127",
    tail: expect.stringContaining("no-such-program"),
  });
  expect((await shell(place, "if (")).tail).toMatch(/syntax error/i);
  expect((await shell(place, "echo \0")).cause).toMatch(/^could not start/);
  const cwd = path.join(place.cwd, "gone");
  expect((await shell(place, "true", { cwd })).cause).toBe(
    `could not start: the folder ${cwd} does not exist`,
  );
});

test("a script may write to /dev/stdout and /dev/stderr, as in a terminal", async () => {
  const place = scratch();
  expect(await shell(place, "echo a > /dev/stdout && echo b > /dev/stderr")).toEqual({ ok: true });
  expect(outputIn(place.logFolder)).toBe("a\nb\n");
});

test("commands leave no file descriptor open, whether or not they start", async () => {
  const place = scratch();
  const before = readdirSync("/dev/fd").length;
  for (let round = 0; round < 25; round++) {
    await shell(place, "true");
    await shell(place, "echo \0");
    await shell(place, "true", { cwd: "/no/such/folder" });
  }
  // A batch of spare pipes may be open.
  expect(readdirSync("/dev/fd").length - before).toBeLessThan(40);
});

test("a command that hangs times out", async () => {
  expect(await shell(scratch(), "sleep 600", { timeoutSeconds: 0.2 })).toMatchObject({
    stopped: false,
    cause: "timed out after 0.2 s",
  });
});

test("output can be read while the command runs, and a stop kills one that ignores SIGTERM", async () => {
  const place = scratch();
  const stop = new AbortController();
  const command = "trap '' TERM; echo $$ > pid; printf 'working...'; while :; do sleep 1; done";
  const result = shell(place, command, { signal: stop.signal });
  await until(() => lastAction(place.logFolder) === "working...");
  stop.abort();

  expect(await result).toMatchObject({ stopped: true, tail: "working..." });
  expect(await isAlive(await pidIn(place.cwd, "pid"))).toBe(false);
});

test("a stop sends SIGTERM first, so that the command can tidy up", async () => {
  const place = scratch();
  const stop = new AbortController();
  const command = "trap 'echo tidied > note; exit' TERM; echo $$ > pid; while :; do sleep 1; done";
  const result = shell(place, command, { signal: stop.signal });
  await pidIn(place.cwd, "pid");
  stop.abort();
  await result;
  expect(readFileSync(path.join(place.cwd, "note"), "utf8")).toBe("tidied\n");
});

test.each([
  ["holds the output pipe", "sleep 600 & echo $! > pid"],
  ["cleared its environment", "env -i /bin/sleep 600 & echo $! > pid"],
  ["moved to a new session", escapee("pid")],
])("no process of an attempt outlives it: one that %s", async (_how, command) => {
  const place = scratch();
  expect(await shell(place, command)).toEqual({ ok: true });
  expect(await isAlive(await pidIn(place.cwd, "pid"))).toBe(false);
});

test("an orphan in a session of its own that shows no mark, as on macOS, is known by its descent", async () => {
  const place = scratch();
  // Its parent lives for longer than Weft waits between two looks.
  const parent = escapee("pid", "env: {}").replace(
    "child.unref();",
    "$& setTimeout(() => {}, 4500);",
  );
  expect(await shell(place, parent)).toEqual({ ok: true });
  expect(await isAlive(await pidIn(place.cwd, "pid"))).toBe(false);
});

test("one command's end leaves another with the same marker running", async () => {
  const place = scratch();
  const stop = new AbortController();
  const long = shell(place, "echo $$ > pid; exec sleep 600", { signal: stop.signal });
  const pid = await pidIn(place.cwd, "pid");
  await shell(place, "true");
  expect(await isAlive(pid)).toBe(true);
  stop.abort();
  await long;
});

test("secrets reach neither the log nor the tail, even when printed in two pieces", async () => {
  const place = scratch();
  vi.stubEnv("SERVICE_API_KEY", "correct-horse-battery");
  const command = `
    printf 'key: %.10s' "$SERVICE_API_KEY"
    until [ -e go ]; do sleep 0.05; done
    echo "$SERVICE_API_KEY" | cut -c11-; exit 1`;
  const result = shell(place, command);
  await until(() => outputIn(place.logFolder) === "key: ");
  await shell({ ...place, logFolder: path.join(place.cwd, "other") }, "touch go");

  expect((await result).tail).toBe("key: [redacted]");
  expect(outputIn(place.logFolder)).toBe("key: [redacted]\n");
});

test("a child inherits logins, but not Weft's secrets, an outer run, git's place or nesting", () => {
  const kept = ["CLAUDE_CODE_OAUTH_TOKEN", "CODEX_HOME", "WEFT_HOME", "OPENCODE_CONFIG_CONTENT"];
  const withheld = ["WEFT_PASSWORD", "WEFT_MCP_TOKEN", "WEFT_TASK", "GIT_DIR", "CLAUDECODE"];
  for (const name of [...kept, ...withheld, "WEFT_RUN"]) vi.stubEnv(name, "outer");
  vi.stubEnv("OPENCODE", "");

  const env = childEnvironment({ WEFT_RUN: "inner" });
  expect([...kept, ...withheld].filter((name) => name in env)).toEqual(kept);
  expect(env.WEFT_RUN).toBe("inner");

  vi.stubEnv("OPENCODE", "1");
  expect(childEnvironment({})).not.toHaveProperty("OPENCODE_CONFIG_CONTENT");
});

test("time limits do not count a machine's sleep", () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  let awake = 0;
  const stop = onAwakeTime((seconds) => {
    awake += seconds;
  });
  for (const time of [200, 8 * 3_600_000]) {
    now.mockReturnValue(time);
    vi.advanceTimersToNextTimer();
  }
  stop();
  expect(awake).toBeCloseTo(2.2);
});

test("the process table of macOS is read from ps", () => {
  const rows = parsePs(
    "  501     1   501 Ss   Fri Dec  4 09:15:02 2026     /bin/sleep 600 HOME=/a b WEFT_MARK_1=x\n" +
      "  502   501   501 Z    Fri Dec  4 09:15:03 2026     <defunct>\n",
  );
  expect(rows).toMatchObject([
    { pid: 501, parent: 1, group: 501, started: "Fri Dec  4 09:15:02 2026" },
  ]);
  expect(rows[0].hasInEnvironment("WEFT_MARK_1=")).toBe(true);
  expect(rows[0].hasInEnvironment("WEFT_MARK_2=")).toBe(false);
});
