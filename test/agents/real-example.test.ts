// The example, built through each real CLI. Only the model is scripted.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, onTestFailed, test } from "vitest";
import { review } from "@/examples/shortlink/demo-agent/review.js";
import { createDemoRepository } from "@/server/operations/runs/demo";
import { onlyInLongSuite } from "../rig/long";
import { INPUT_TOKENS } from "../rig/model/apis";
import { adoptEnvironment, IS_LONG_SUITE, REAL_AGENTS, realAgent } from "../rig/model/real-agent";
import { expectExampleApplied, weftBeside } from "./example";

const RESULT_BLOCK = /<orchestrator_result>.*<\/orchestrator_result>/s;

/** A reviewer may run no script, so the model reads the diff and applies the script's rules itself. */
function asReviewer({ prompt, results }, base) {
  // Only two files, since Qwen Code passes on about 4,000 characters of a command's output.
  if (results.length === 0) return { shell: `git diff ${base} HEAD -- src/home.js src/top.js` };
  const headings = prompt.matchAll(/^## (\S+) \(major, from (.*?)\): (.*)$/gm);
  const open = [...headings].map(([, id, from, title]) => ({
    id,
    title,
    source: from.includes("check of the tests") ? "proof" : "reviewer",
  }));
  const result = JSON.stringify({ status: "done", ...review(results[0], open) });
  return { text: `<orchestrator_result>${result}</orchestrator_result>` };
}

/** In every other role it runs the example's script with the CLI's shell tool, and repeats its result. */
function asAnyOther({ results }) {
  if (results.length === 0) return { shell: "node demo-agent/agent.js" };
  return { text: RESULT_BLOCK.exec(results[0])?.[0] ?? results[0] };
}

const SANDBOXES = IS_LONG_SUITE ? ["guard", "strict"] : ["guard"];

test.each(REAL_AGENTS.flatMap((name) => SANDBOXES.map((sandbox) => [name, sandbox])))(
  "the example runs to applied through %s, in the %s sandbox",
  { timeout: 1_200_000 },
  async (name, sandbox) => {
    if (!IS_LONG_SUITE) onlyInLongSuite();
    const agent = await realAgent(
      name,
      (conversation) =>
        conversation.prompt.includes("You are the code reviewer")
          ? asReviewer(conversation, base)
          : asAnyOther(conversation),
      { isolatesCaller: true },
    );
    const env = { ...agent.env, WEFT_HOME: path.join(agent.folder, "data"), WEFT_DEMO_FAST: "1" };
    adoptEnvironment(env);
    const cwd = await createDemoRepository();
    const base = execFileSync("git", ["rev-parse", "HEAD"], { cwd, encoding: "utf8" }).trim();

    const args = [
      "./tasks",
      "--spec",
      "PRD.md",
      "--provider",
      name,
      "--sandbox",
      sandbox,
      "--json",
    ];
    const { exitCode, stdout, stderr } = await weftBeside(agent, args, { cwd, env });
    onTestFailed(() => console.error(stderr, stdout));
    expect(exitCode).toBe(0);

    const status = JSON.parse(stdout);
    expectExampleApplied(cwd, status);
    expect(status.sandbox).toBe(sandbox);
    expect(status.inputTokens).toBe(agent.model.conversations.length * INPUT_TOKENS);
  },
);
