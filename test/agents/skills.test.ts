// The real CLIs, against the scripted model: each must tell its model of the installed skills and tools.
import { mkdirSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { runAgent } from "@/server/agents/run-agent";
import { NEVER } from "../process/helpers";
import { CLI } from "../rig/manager";
import { steps } from "../rig/model/conversation";
import { adoptEnvironment, REAL_AGENTS, realAgent } from "../rig/model/real-agent";
import { agentRequest } from "./request";

describe.each(REAL_AGENTS)("%s", { timeout: 600_000 }, (provider) => {
  test.each([
    ["the repository", []],
    ["the home folder", ["--user"]],
  ])("finds the skills installed in %s", async (_where, flags) => {
    const { model, folder, env } = await realAgent(provider, steps({ text: "Hello." }));
    const cwd = path.join(folder, "project");
    mkdirSync(cwd);
    const run = execa({ cwd, env, extendEnv: false });
    await run("git", ["init"]);
    await run("node", [CLI, "install", "skills", "--target", provider, ...flags]);

    const request = agentRequest({ provider, cwd, worktree: cwd });
    adoptEnvironment(env);
    await runAgent(request, NEVER);

    const sent = JSON.stringify(model.conversations[0]?.body);
    // Codex lists a skill's file in place of its description, for a model it does not know.
    expect(sent).toMatch(/to-spec.{0,120}(Interview the user about|to-spec\/SKILL\.md)/);
    expect(sent).toMatch(/to-tasks.{0,120}(Turn an approved spec|to-tasks\/SKILL\.md)/);
  });
});

test.each(REAL_AGENTS.filter((name) => name === "gemini" || name === "copilot"))(
  "%s starts the MCP server that was installed in the repository, or in the home folder",
  { timeout: 600_000 },
  async (provider) => {
    const { model, folder, env } = await realAgent(provider, steps({ text: "Hello." }));
    for (const flags of [[], ["--user"]]) {
      const cwd = path.join(folder, `project${flags}`);
      mkdirSync(cwd);
      const trust = { GEMINI_CLI_TRUST_WORKSPACE: "true", COPILOT_ALLOW_ALL: "true" };
      const run = execa({ cwd, env: { ...env, ...trust }, extendEnv: false, stdin: "ignore" });
      await run("git", ["init"]);
      await run("node", [CLI, "install", "mcp", "--target", provider, ...flags]);
      // With nobody to ask, Gemini CLI otherwise leaves out the tools that need leave.
      await run(provider, ["--yolo", "-p", "Hello?"]);
      expect(JSON.stringify(model.conversations.at(-1).body)).toMatch(/weft.tell_agent/);
    }
  },
);
