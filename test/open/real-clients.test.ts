// The real Claude Code and Codex as clients, on the scripted model, set up only by `weft install`.
import { appendFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { steps } from "../rig/model/conversation";
import { realAgent } from "../rig/model/real-agent";
import { createRig } from "../rig/rig";
import { node, startSession } from "../rig/roles";

const DONE = { text: "All done." };

const CLIENTS = {
  claude: {
    args: ["-p", "--permission-mode", "acceptEdits", "--allowedTools", "mcp__weft"],
    call: (tool: string, input = {}) => ({
      tool: `mcp__weft__${tool}`,
      input,
    }),
    delegate: (subagent_type: string, prompt: string) => [
      {
        tool: "Agent",
        input: { subagent_type, prompt, description: "A job", run_in_background: false },
      },
    ],
    trust(home: string, root: string) {
      const projects = { [root]: { hasTrustDialogAccepted: true } };
      writeFileSync(path.join(home, ".claude.json"), JSON.stringify({ projects }));
    },
  },
  codex: {
    // The flag stands for the user's review of the hook, which needs a terminal.
    args: ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", "-"],
    call: (tool: string, input = {}) => ({
      tool,
      input,
      namespace: "mcp__weft",
    }),
    delegate: (agent_type: string, message: string, spawned: string) => [
      { namespace: "multi_agent_v1", tool: "spawn_agent", input: { agent_type, message } },
      {
        namespace: "multi_agent_v1",
        tool: "wait_agent",
        input: { targets: [/[0-9a-f-]{36}/.exec(spawned)?.[0]], timeout_ms: 300_000 },
      },
    ],
    trust(home: string, root: string) {
      const trusted = `\n[projects.${JSON.stringify(root)}]\ntrust_level = "trusted"\n`;
      appendFileSync(path.join(home, ".codex/config.toml"), trusted);
    },
  },
};

// The worker runs inside the client's network namespace, so it cannot be steered over a socket.
const WORKER = { command: ["sh", "-c", 'echo built > "$WEFT_TASK.txt"'], resultBlock: false };

async function setUp(client: string) {
  const rig = await createRig({ config: { provider: "plain", providers: { plain: WORKER } } });
  const { model, home, env } = await realAgent(client, steps(DONE));
  rig.git("config", "user.name", "Test");
  rig.git("config", "user.email", "test@example.com");
  CLIENTS[client].trust(home, rig.root);
  for (const what of ["mcp", "hooks"]) await rig.weft("install", what, "--target", client);
  async function converse(script, more = {}) {
    model.script = script;
    await execa(client, CLIENTS[client].args, {
      cwd: rig.root,
      input: "Go.",
      env: { ...env, WEFT_HOME: rig.env.WEFT_HOME, ...more },
      extendEnv: false,
    });
    return model.conversations.at(-1).results;
  }
  return { rig, model, converse };
}

describe.each(Object.keys(CLIENTS))("%s", { timeout: 600_000 }, (client) => {
  const { call, delegate } = CLIENTS[client];

  test("dispatches and collects work through the installed MCP entry", async () => {
    if (client === "codex") onlyInLongSuite();
    const { rig, converse } = await setUp(client);
    const results = await converse(
      steps(
        call("dispatch_task", { tasks: [{ id: "a", dir: "root", task: "Build a." }] }),
        call("wait_for_results", { timeout_seconds: 300 }),
        { write: `${rig.root}/own.txt`, content: "own\n" },
        call("weft_start", { goal: "Ship it" }),
        { write: `${rig.root}/no.txt`, content: "no\n" },
        DONE,
      ),
    );

    expect(results[1]).toMatch(/status\W+done\W+summary.*a\.txt/);
    expect(rig.landed("main")).toEqual(["a"]);
    // It is restricted only from the moment that it starts a session with roles.
    expect([rig.read("own.txt"), rig.read("no.txt")]).toEqual(["own\n", null]);
    expect(results[4]).toContain("The orchestrator may not edit files");
  });

  test("is refused by the installed hook as a planner editing a file", async () => {
    if (client === "codex") onlyInLongSuite();
    const { rig, converse } = await setUp(client);
    const { orchestrator } = await startSession(rig, [node("a")]);
    const { revision } = await orchestrator.call("weft_read_graph");
    const results = await converse(
      steps(
        { write: `${rig.root}/no.txt`, content: "no\n" },
        call("weft_apply_ops", { expected_revision: revision, operations: [node("b")] }),
        DONE,
      ),
      { WEFT_ROLE: "planner" },
    );

    expect(results[0]).toContain("The planner may not edit files");
    expect(rig.read("no.txt")).toBeNull();
    expect((await orchestrator.call("weft_read_graph")).nodes.map(({ id }) => id)).toContain("b");
  });

  test("its planner subagent has its role from its name", async () => {
    if (client === "codex") onlyInLongSuite();
    const { rig, model, converse } = await setUp(client);
    const planning = steps(
      { write: `${rig.root}/no.txt`, content: "no\n" },
      call("weft_apply_ops", { expected_revision: 1, operations: [node("b")] }),
      DONE,
    );
    const isPlanner = ({ prompt }) => prompt.includes("PLAN-IT");
    await converse((conversation) => {
      if (isPlanner(conversation)) return planning(conversation);
      const delegating = delegate("weft-planner", "PLAN-IT", conversation.results[1] ?? "");
      return steps(call("weft_start", { goal: "Ship it" }), ...delegating, DONE)(conversation);
    });

    const { results } = model.conversations.findLast(isPlanner);
    expect(results[0]).toContain("The planner may not edit files");
    expect((await rig.status()).tasks, results[1]).toMatchObject([{ id: "b" }]);
  });
});
