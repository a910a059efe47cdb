import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { connect } from "../rig/mcp";
import { realAgent } from "../rig/model/real-agent";
import { resultBlock } from "../rig/steered";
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

test.each(["gemini", "copilot"])(
  "the real %s works on a remote worker, and takes a message",
  { timeout: 400_000 },
  async (provider) => {
    const agent = await realAgent(provider, ({ prompt }) =>
      prompt.includes("Use tabs.")
        ? { text: resultBlock() }
        : { shell: "echo made > made.txt; until [ -e never ]; do sleep 1; done" },
    );
    const { rig, worker, start, saved } = await createFleet({
      tasks: { a: [] },
      config: { provider },
      lease: 20,
    });
    const { HOME, ...env } = agent.env;
    Object.assign(rig.env, env, { GEMINI_CLI_HOME: HOME });
    await worker("one");
    const run = start();
    await saved((await rig.statusWhen(() => true)).id, "a1", "made.txt");
    await rig.weft("tell", "a", "Use tabs.");

    const { code, json } = await run.ended;
    expect([code, rig.read("made.txt")]).toEqual([0, "made\n"]);
    expect(json.messages).toMatchObject([{ attempts: ["a1"] }]);
  },
);
