// The real CLIs, against the scripted model: from a sentence to a commit, and within shared limits.
import { expect, test } from "vitest";
import { steps } from "../rig/model/conversation";
import { REAL_AGENTS, realAgent } from "../rig/model/real-agent";
import { createRig, taskIn, writesOwnFile } from "../rig/rig";
import { resultBlock } from "../rig/steered";

const PLAN = {
  spec: "# Greeting\n\n- R1. `hello.txt` says `Hello`.\n\n```sh\ncat hello.txt\n```",
  tasks: [{ id: "1", title: "Add the greeting", content: "Write hello.txt." }],
};
const BUILD = steps({ shell: "echo Hello > hello.txt" }, { text: resultBlock() });

async function withAgent(provider, script, options = {}, env = {}) {
  const agent = await realAgent(provider, script);
  const rig = await createRig({
    ...options,
    config: { provider, review: false, ...options.config },
  });
  const { HOME: home, ...agentEnv } = agent.env;
  Object.assign(rig.env, agentEnv, { CODEX_HOME: `${home}/.codex` }, env);
  return { rig, model: agent.model };
}

test.each(REAL_AGENTS)(
  "%s plans and builds from a sentence",
  { timeout: 600_000 },
  async (provider) => {
    const seen = [];
    const planning = (read: string) =>
      steps({ read }, { shell: "touch stray.txt" }, { text: resultBlock(PLAN) });
    const { rig } = await withAgent(provider, (conversation) => {
      if (!conversation.prompt.includes("You are the planner")) return BUILD(conversation);
      seen.push(...conversation.results);
      // Qwen Code reads only by absolute path, and tells the model where it works.
      const [worktree] = /\/[\w./-]+\/slot-\d+/.exec(conversation.prompt) ?? [];
      return planning(provider === "qwen" ? `${worktree}/README.md` : "README.md")(conversation);
    });
    const { code, json } = await rig.weft("do", "Greet the world", "--json");

    expect([code, json.steps[0].kind, json.steps[0].attempts.length]).toEqual([0, "plan", 1]);
    expect(seen.join()).toContain("# Sample");
    expect(rig.git("show", "--name-only", "--format=%s", "main")).toBe(
      "Add the greeting\n\nhello.txt",
    );
  },
);

test("no agent starts once the day's budget is spent, until the user raises it", async () => {
  const worker = { provider: "steered", dependencies: ["a"] };
  const { rig } = await withAgent("claude", BUILD, {
    tasks: { a: [], b: worker },
    on: { worker: writesOwnFile },
  });
  await rig.weft("limits", "--daily-budget", "0.000001");
  const running = rig.start();
  const status = await rig.statusWhen(({ waitingFor }) => waitingFor === "limit");
  expect(status.next).toBe("weft limits --daily-budget USD");
  expect((await rig.weft("limits", "--json")).json.spentTodayUsd).toBe(status.costUsd);
  expect(rig.count("worker")).toBe(0);

  await rig.weft("limits", "--daily-budget", "100");
  const { code, json } = await running.ended;
  expect(code).toBe(0);
  expect(json.notices.join()).toContain("steered reports no cost");
});

test("a usage limit that one run met is known to all", async () => {
  const headers = {
    "retry-after": "7200",
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-reset": String(Math.floor(Date.now() / 1000) + 7200),
  };
  const { rig } = await withAgent(
    "claude",
    () => ({ status: 429, type: "rate_limit_error", message: "Refused", headers }),
    { tasks: { a: [], b: [] }, config: { fallback: ["steered"] }, on: { worker: writesOwnFile } },
    { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "scripted-subscription" },
  );
  const providersFor = async (file, id) => {
    const { json } = await rig.weft(`tasks/${file}.json`, "--json");
    return taskIn(json, id).attempts.map(({ provider }) => provider);
  };
  expect(await providersFor(1, "a")).toEqual(["claude", "steered"]);
  expect(await providersFor(2, "b")).toEqual(["steered"]);
  expect((await rig.weft("limits")).stdout).toContain("claude is at its usage limit until");
});
