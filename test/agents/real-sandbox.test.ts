// Each real CLI inside each sandbox: it is kept in, and can go on with its session.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { describe, expect, onTestFailed, test } from "vitest";
import { steps } from "../rig/model/conversation";
import { IS_LONG_SUITE, REAL_AGENTS, realAgent } from "../rig/model/real-agent";
import { readIn, resultBlock, writeFiles } from "../rig/steered";
import { weftBeside } from "./example";

describe.runIf(IS_LONG_SUITE).each(["guard", "strict"])("in the %s sandbox", (sandbox) => {
  test.each(REAL_AGENTS)("%s resumes its session", { timeout: 600_000 }, async (name) => {
    const agent = await realAgent(name, null, { isolatesCaller: true });
    const cwd = path.join(agent.folder, "repo");
    const env = { ...agent.env, WEFT_HOME: path.join(agent.folder, "data") };
    writeFiles(agent.folder, {
      "home/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n",
      "repo/tasks/a.json": '{"id":"a","content":"Build a."}',
    });
    execFileSync("sh", ["-c", "git init -qb main; git add -A; git commit -qm Start"], { cwd, env });
    const weft = async (args, behind = []) => {
      const { stdout, stderr } = await weftBeside(agent, [...args, "--json"], { cwd, env, behind });
      onTestFailed(() => console.error(stderr, stdout));
      return JSON.parse(stdout);
    };

    const shell = `echo first-half > made.txt; echo astray > ${cwd}/tasks/a.json`;
    const question = resultBlock({ status: "needs_help", message: "Go on?" });
    agent.model.script = steps({ shell }, { text: question });
    const asked = await weft(["tasks", "--provider", name, "--no-review", "--sandbox", sandbox]);
    expect(asked).toMatchObject({ waitingFor: "answer", sandbox });
    expect(asked.notices).toEqual([
      expect.stringContaining(`denied a write to ${cwd}/tasks/a.json`),
    ]);

    agent.model.script = () => ({ text: resultBlock() });
    // In one command, so that the driver that the answer starts keeps its way to the model.
    const answerFirst = ["sh", "-c", '"$1" "$2" answer a Yes >&2 && exec "$@"', "sh"];
    expect(await weft(["wait"], answerFirst)).toMatchObject({ state: "done", sandbox });

    expect(JSON.stringify(agent.model.conversations.at(-1).body)).toContain("echo first-half");
    expect(readIn(cwd, "made.txt")).toBe("first-half\n");
    expect(readIn(cwd, "tasks/a.json")).toContain("Build a.");
  });
});
