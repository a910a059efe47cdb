// Any program as an agent, behaving well and badly.
import { expect, test } from "vitest";
import { recoverAgent, runAgent } from "@/server/agents/run-agent";
import { entriesIn, isAlive, NEVER, outputIn, pidIn, until } from "../process/helpers";
import { agentRequest } from "./request";

const BLOCK = '<orchestrator_result>{"status":"done"}</orchestrator_result>';

function script(command, changes = {}) {
  return agentRequest({ custom: { command: ["sh", "-c", command] }, ...changes });
}

test("the prompt comes on stdin, and stdout alone is the final text", async () => {
  const request = script('cat /dev/stdin; echo " in $PWD as $WEFT_ROLE"; echo warning >&2', {
    prompt: "Grüße 🧵",
    env: { WEFT_ROLE: "worker" },
  });
  const report = await runAgent(request, NEVER);

  expect(report.end).toEqual({ kind: "finished", text: `Grüße 🧵 in ${request.cwd} as worker\n` });
  expect(report.tail).toContain("warning");
  expect(report.usage).toEqual({ inputTokens: null, outputTokens: null, costUsd: null });
  expect(recoverAgent(request.logFolder)).toEqual(report);
});

test("a program that never reads a long prompt finishes", async () => {
  const { end } = await runAgent(script("echo ok", { prompt: "x".repeat(5_000_000) }), NEVER);
  expect(end).toEqual({ kind: "finished", text: "ok\n" });
});

test.each([
  [["sh", "-c", `echo '${BLOCK} 401 usage limit'; exit 7`], "sh exited with code 7."],
  [["sh", "-c", "kill -KILL $$"], "sh was killed by SIGKILL."],
  [["no-such-agent"], "no-such-agent could not start: no-such-agent was not found."],
])("%j has crashed", async (command, message) => {
  const { end } = await runAgent(agentRequest({ custom: { command } }), NEVER);
  expect(end).toEqual({ kind: "crashed", message });
});

test("silence and the time limit each end it", async () => {
  const [silent, chatty] = await Promise.all([
    runAgent(script("sleep 600", { timeouts: { agent: 100, idle: 0.3 } }), NEVER),
    runAgent(
      script("while :; do echo .; sleep 0.1; done", { timeouts: { agent: 0.3, idle: 100 } }),
      NEVER,
    ),
  ]);
  expect(silent.end).toEqual({ kind: "idle", seconds: 0.3, spoke: false });
  expect(chatty.end).toEqual({ kind: "timed-out", seconds: 0.3 });
});

test("a flood keeps the end of the final text, in lines of bounded size", async () => {
  const request = script(`head -c 8000000 /dev/zero | tr '\\0' x; echo '${BLOCK}'`);
  const { end, tail } = await runAgent(request, NEVER);

  expect(end.text).toHaveLength(64_000);
  expect(end.text.endsWith(`x${BLOCK}\n`)).toBe(true);
  expect(tail).toHaveLength(2000);
  expect(outputIn(request.logFolder)).toHaveLength(8_000_001 + BLOCK.length);
  expect(entriesIn(request.logFolder).every((entry) => entry.text.length <= 16_000)).toBe(true);
});

test("the final text and the tail are redacted", async () => {
  const request = script("echo $MY_TOKEN", { env: { MY_TOKEN: "a-long-secret" } });
  expect(await runAgent(request, NEVER)).toMatchObject({
    end: { text: "[redacted]\n" },
    tail: "[redacted]",
  });
});

test("the report is saved before a stubborn leftover is ended, and a stop then changes nothing", async () => {
  const request = script("trap '' TERM; sleep 600 & echo $! > pid; echo done");
  const stop = new AbortController();
  const report = runAgent(request, stop.signal);
  await until(() => recoverAgent(request.logFolder));
  stop.abort();

  expect((await report).end).toEqual({ kind: "finished", text: "done\n" });
  expect(await isAlive(await pidIn(request.cwd, "pid"))).toBe(false);
});

test("a result block followed by more work is not recovered as finished", async () => {
  const request = script(`echo '${BLOCK}'; sleep 0.1; echo working; sleep 600`);
  const stop = new AbortController();
  const report = runAgent(request, stop.signal);
  await until(() => outputIn(request.logFolder).includes("working"));
  expect(recoverAgent(request.logFolder)).toBeNull();
  stop.abort();

  expect((await report).end).toEqual({ kind: "stopped" });
  expect(recoverAgent(request.logFolder)).toBeNull();
});
