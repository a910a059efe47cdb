// Any command that speaks the Agent Client Protocol. The real CLIs are in real-clis.test.ts.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { runAgent } from "@/server/agents/run-agent";
import { entriesIn, NEVER, until } from "../process/helpers";
import { agentRequest, mailbox } from "./request";

const AGENT = fileURLToPath(new URL("acp-agent.mjs", import.meta.url));

function acp(changes = {}, ...flags: string[]) {
  return agentRequest({
    custom: { command: [process.execPath, AGENT, ...flags], acp: true },
    ...changes,
  });
}

function requestsTo({ cwd }, method: string) {
  const lines = readFileSync(`${cwd}/requests.jsonl`, "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line)).filter((request) => request.method === method);
}

test("it has a transcript, a session, a model, usage, and the permissions of its role", async () => {
  const request = acp({ model: "large", prompt: "EDIT a.txt EDIT ../b.txt" });
  const report = await runAgent(request, NEVER);

  expect(report).toMatchObject({
    end: { kind: "finished", text: "All done." },
    session: "session-1",
    usage: { inputTokens: 20, outputTokens: 10, costUsd: 0.5 },
  });
  expect(requestsTo(request, "session/set_config_option")).toMatchObject([
    { configId: "brain", value: "large" },
  ]);
  expect(entriesIn(request.logFolder)).toMatchObject([
    { type: "output", text: "A banner that is no JSON\n" },
    { type: "tool-call", name: "Edit" },
    { type: "tool-result", output: "allow_once" },
    { type: "tool-call", name: "Edit" },
    { type: "notice", text: expect.stringContaining("does not allow") },
    { type: "tool-result", output: "reject_once" },
    { type: "text", text: "All done." },
    { type: "text", text: "All done." },
  ]);
  // Its turn ended at the refusal, with no result.
  expect(requestsTo(request, "session/prompt")[1].prompt[0].text).toContain("go on without it");
});

test.each([
  ["session-1", 0],
  ["forgotten", 1],
])("resuming %s replays nothing, and opens %i new sessions", async (session, opened) => {
  const usedSoFar = { inputTokens: 1, outputTokens: 1, costUsd: null };
  const request = acp({ resume: { session, usedSoFar } });
  expect((await runAgent(request, NEVER)).end).toEqual({ kind: "finished", text: "All done." });
  expect(requestsTo(request, "session/new")).toHaveLength(opened);
});

test("a message cancels the turn, and is the next prompt of the same session", async () => {
  const request = acp({ prompt: "HANG", mailbox: mailbox() });
  const report = runAgent(request, NEVER);
  await until(() => entriesIn(request.logFolder).some(({ type }) => type === "tool-call"));
  request.mailbox.send("Use tabs.");

  expect(await report).toMatchObject({ end: { kind: "finished" }, usage: { inputTokens: 20 } });
  expect(requestsTo(request, "initialize")).toHaveLength(1);
  expect(requestsTo(request, "session/prompt")[1].prompt[0].text).toContain("Use tabs.");
  expect(request.mailbox.delivered).toEqual(["m1"]);
});

test("an agent that repeats one call is stopped and told so, and fails if it goes on", async () => {
  const request = acp({ prompt: "LOOP" });
  expect((await runAgent(request, NEVER)).end).toEqual({ kind: "looping", calls: "Shell make" });

  const prompts = requestsTo(request, "session/prompt").map(({ prompt }) => prompt[0].text);
  expect(prompts).toEqual(["LOOP", expect.stringContaining("same tool calls: Shell make")]);
  expect(requestsTo(request, "session/load")).toHaveLength(1);
});

test.each([
  [{ prompt: "REFUSE" }, "login", "Please sign in"],
  [{ prompt: "DIE" }, "crashed", "exited with code 3"],
  [{ model: "large" }, "crashed", "cannot be given the selected model"],
])("with %j it ends as %s", async (changes, kind, words) => {
  const { end } = await runAgent(acp(changes, "--one-model"), NEVER);
  expect(end).toMatchObject({ kind, message: expect.stringContaining(words) });
});
