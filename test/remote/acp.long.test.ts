import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { connect } from "../rig/mcp";
import { createFleet } from "./fleet";

const AGENT = fileURLToPath(new URL("../agents/acp-agent.mjs", import.meta.url));

test("an ACP agent works on a remote worker, and takes a message from an MCP client", async () => {
  const mine = { command: [process.execPath, AGENT], acp: true, resultBlock: false };
  const { rig, worker, start, logged } = await createFleet({
    tasks: { a: { content: "HANG" } },
    config: { provider: "mine", providers: { mine }, budgetTokens: 1000 },
  });
  await worker("one");
  const run = start();
  await logged("a", "Shell make");
  const client = await connect(rig);
  expect((await client.refused("tell_agent", { text: "To whom?" })).hint).toBe("Name just one.");
  await client.call("tell_agent", { task: "a", text: "Use tabs." });

  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(json).toMatchObject({ inputTokens: 20, messages: [{ attempts: ["a1"] }] });
  expect(rig.read("requests.jsonl")).toMatch(/session\/cancel.*Use tabs/s);
});
