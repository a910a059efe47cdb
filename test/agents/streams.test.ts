// Replays stdout that was recorded from the real CLIs, through a program that stands in for each.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { Progress } from "@/lib/agents/progress";
import { readCodexEvent } from "@/lib/agents/streams/codex";
import { recoverAgent, runAgent } from "@/server/agents/run-agent";
import { entriesIn, NEVER, until } from "../process/helpers";
import { agentRequest } from "./request";

const STREAMS = fileURLToPath(new URL("../fixtures/agent-streams", import.meta.url));
const STILL_RETRYING = "exec sleep 600";

const recorded = (name) => readFileSync(path.join(STREAMS, `${name}.jsonl`), "utf8");
const finished = (text) => ({ kind: "finished", text });
const fault = (kind, words) => ({ kind, message: expect.stringContaining(words) });

/** Each recording, what its process did after it, and how Weft must read it. */
const RECORDINGS = {
  "claude-success": ["exit 0", finished("Created hello.txt.")],
  "claude-denied": ["exit 0", finished("Done.")],
  "claude-schema": ["exit 0", finished('{"verdict":"pass"}')],
  "claude-401": ["exit 1", fault("login", "401")],
  "claude-not-logged-in": ["exit 1", fault("login", "Not logged in")],
  "claude-429": ["exit 1", fault("overloaded", "Rate limit exceeded")],
  "claude-500": ["exit 1", fault("overloaded", "Internal server error")],
  "claude-usage-limit": ["exit 1", { kind: "usage-limit", resetsAt: null }],
  "claude-max-turns": ["exit 1", fault("crashed", "maximum number of turns")],
  "codex-success": ["exit 0", finished("Created hello.txt.")],
  "codex-tools": ["exit 0", finished("Done.")],
  "codex-schema": ["exit 0", finished('{"verdict":"pass"}')],
  "codex-401": ["exit 1", fault("login", "401")],
  "codex-429": ["exit 1", fault("overloaded", "429")],
  "codex-500": ["exit 1", fault("overloaded", "high demand")],
  "codex-usage-limit": ["exit 1", fault("usage-limit", "1:24 PM")],
  "opencode-success": ["exit 0", finished("Created hello.txt.")],
  "opencode-denied": ["exit 0", fault("crashed", "before it finished")],
  "opencode-401": ["exit 1", fault("login", "Invalid API key")],
  "opencode-429": ["exit 1", fault("overloaded", "Rate limit exceeded")],
  "opencode-500": ["exit 1", fault("overloaded", "Internal server error")],
  "qwen-success": ["exit 0", finished("Created hello.txt.")],
  "qwen-schema": ["exit 0", finished('{"verdict":"pass"}')],
  "qwen-401": ["exit 1", fault("login", "401")],
  "qwen-0.15-401": ["exit 0", fault("login", "401")],
  "qwen-not-logged-in": ["exit 1", fault("login", "No auth type")],
  "qwen-429": [STILL_RETRYING, fault("overloaded", "rate limit")],
  "qwen-usage-limit": [STILL_RETRYING, fault("overloaded", "rate limit")],
  "qwen-500": ["exit 1", fault("overloaded", "500")],
};

/** A request whose CLI prints `stdout`, then runs `afterwards`. */
function replaying(provider, stdout, afterwards, changes = {}) {
  const request = agentRequest({ provider, ...changes });
  const bin = path.join(request.cwd, "bin");
  mkdirSync(bin);
  writeFileSync(path.join(bin, "stdout"), stdout);
  writeFileSync(path.join(bin, provider), `#!/bin/sh\ncat bin/stdout\n${afterwards}\n`, {
    mode: 0o755,
  });
  vi.stubEnv("PATH", `${bin}:/usr/bin:/bin`);
  return request;
}

afterEach(() => vi.unstubAllEnvs());

test.each(readdirSync(STREAMS).map((file) => file.replace(".jsonl", "")))("%s", async (name) => {
  const [afterwards, end] = RECORDINGS[name];
  const report = await runAgent(replaying(name.split("-")[0], recorded(name), afterwards), NEVER);
  expect(report.end).toMatchObject(end);
});

test.each([
  ["claude", "Bash", 0.0016],
  ["codex", "Shell", null],
  ["opencode", "bash", null],
  ["qwen", "run_shell_command", null],
])("%s gives the same transcript, usage and session as the rest", async (cli, name, costUsd) => {
  const onSession = vi.fn();
  const request = replaying(cli, recorded(`${cli}-success`), "", { onSession });
  const report = await runAgent(request, NEVER);

  const entries = entriesIn(request.logFolder).filter((entry) => entry.type !== "notice");
  expect(entries).toMatchObject([
    { type: "tool-call", name, summary: "echo hello > hello.txt" },
    { type: "tool-result", id: entries[0].id, failed: false },
    { type: "text", text: "Created hello.txt." },
  ]);
  expect(report.usage).toEqual({ inputTokens: 200, outputTokens: 40, costUsd });
  expect(report.session).toMatch(/^[\w-]{30,}$/);
  expect(onSession.mock.calls).toEqual([[report.session]]);
});

test("Claude Code may get over a 401, and is stopped at the third", async () => {
  const retries = (count) =>
    `${recorded("claude-401")
      .split("\n", 1 + count)
      .join("\n")}\n`;
  const renewed = replaying("claude", retries(2) + recorded("claude-success"), "");
  expect((await runAgent(renewed, NEVER)).end.kind).toBe("finished");
  const { end } = await runAgent(replaying("claude", retries(3), STILL_RETRYING), NEVER);
  expect(end).toMatchObject({ kind: "login", fix: expect.stringContaining("claude auth login") });
});

test("a CLI that gives up at one 401 is started once more", async () => {
  const env = { SUCCESS: path.join(STREAMS, "opencode-success.jsonl") };
  const once = `cat "$SUCCESS" > bin/stdout; exit 1`;
  const request = replaying("opencode", recorded("opencode-401"), once, { env });
  expect((await runAgent(request, NEVER)).end).toEqual(finished("Created hello.txt."));
});

test("a Codex without a server is run with `exec`", async () => {
  const env = { SUCCESS: path.join(STREAMS, "codex-success.jsonl") };
  const old = `[ "$1" = exec ] && exec cat "$SUCCESS"; echo unrecognized subcommand >&2; exit 2`;
  const request = replaying("codex", "", old, { env });
  expect((await runAgent(request, NEVER)).end).toEqual(finished("Created hello.txt."));
});

test("a script that reads Codex's prompt to its end is given that prompt, and nothing else", async () => {
  const env = { SUCCESS: path.join(STREAMS, "codex-success.jsonl") };
  const reads = `touch reading; prompt=$(cat); echo "$1: $prompt" >> prompts; cat "$SUCCESS"`;
  const request = replaying("codex", "", reads, { env });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  const report = runAgent(request, NEVER);
  await until(() => existsSync(`${request.cwd}/reading`));
  vi.advanceTimersByTime(15_000);
  vi.useRealTimers();

  expect((await report).end).toEqual(finished("Created hello.txt."));
  expect(readFileSync(`${request.cwd}/prompts`, "utf8")).toBe("exec: Do the task.\n");
});

test("Aider agrees to nothing that opens a URL", async () => {
  const { end } = await runAgent(replaying("aider", "", 'echo "$@"'), NEVER);
  expect(end.text).toContain("--no-detect-urls --no-show-model-warnings --no-show-release-notes");
});

test("OpenCode starts again in the same call when its shared database was locked", async () => {
  const success = path.join(STREAMS, "opencode-success.jsonl");
  const lockedOnce = `[ -e tried ] && exec cat "$SUCCESS"; touch tried; echo database is locked >&2; exit 1`;
  const request = replaying("opencode", "", lockedOnce, { env: { SUCCESS: success } });
  expect((await runAgent(request, NEVER)).end).toEqual(finished("Created hello.txt."));
});

test("a rejected rate limit event gives Claude Code's reset time", async () => {
  const info = { status: "rejected", resetsAt: 1_800_000_000 };
  const event = JSON.stringify({ type: "rate_limit_event", rate_limit_info: info });
  const request = replaying("claude", `${event}\n${recorded("claude-429")}`, "exit 1");
  const { end } = await runAgent(request, NEVER);
  expect(end).toMatchObject({ kind: "usage-limit", resetsAt: 1_800_000_000_000 });
});

test("a CLI that hangs after its terminal event has finished", async () => {
  const request = replaying("codex", recorded("codex-success"), "exec sleep 600");
  const stop = new AbortController();
  const report = runAgent(request, stop.signal);
  const recovered = await until(() => recoverAgent(request.logFolder));
  stop.abort();

  expect(recovered.end).toEqual(finished("Created hello.txt."));
  expect((await report).end).toEqual(recovered.end);
});

test("a CLI is given only a short wait once its last turn held a result, or failed", () => {
  const isOverAfter = (stream) => {
    const progress = new Progress(readCodexEvent);
    progress.read(stream);
    return progress.isOver;
  };
  const success = recorded("codex-success");
  expect(isOverAfter(success)).toBe(false);
  expect(isOverAfter(success.replace("Created", "</orchestrator_result>"))).toBe(true);
  expect(isOverAfter(recorded("codex-500"))).toBe(true);
});

test("warnings are not events, so a CLI that only warns has not spoken", async () => {
  const timeouts = { agent: 100, idle: 0.3 };
  const request = replaying("opencode", "Migrating the database\n", STILL_RETRYING, { timeouts });
  expect((await runAgent(request, NEVER)).end).toEqual({
    kind: "idle",
    seconds: 0.3,
    spoke: false,
  });
});

test.each([
  ["Tokens: 2k sent, 90 received.\nApplied edit to a.py\n", "finished"],
  ["litellm.RateLimitError: slow down\nRetrying in 0.2 seconds...\nTokens: 2k sent.\n", "finished"],
  ["litellm.RateLimitError: slow down\n", "overloaded"],
  ["litellm.AuthenticationError: no such key\n", "login"],
])("Aider's exit code 0 after %j is %s", async (stdout, kind) => {
  expect((await runAgent(replaying("aider", stdout, "exit 0"), NEVER)).end.kind).toBe(kind);
});

test("a stream reads the same however it is cut into pieces", () => {
  const stream = `null\n{"type":"new.kind","item":7}\r\n${recorded("codex-tools")}`;
  const read = (pieces) => {
    const progress = new Progress(readCodexEvent);
    return [pieces.flatMap((piece) => progress.read(piece)), progress.finalText, progress.usage];
  };
  fc.assert(
    fc.property(fc.array(fc.nat(stream.length)), (cuts) => {
      const bounds = [0, ...cuts.toSorted((a, b) => a - b)];
      const pieces = bounds.map((start, index) => stream.slice(start, bounds[index + 1]));
      expect(read(pieces)).toEqual(read([stream]));
    }),
    { seed: 1 },
  );
});
