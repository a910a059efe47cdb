// Whole runs through the real Claude Code, at the moments that matter overnight.
import { expect, test } from "vitest";
import { steps } from "../rig/model/conversation";
import { realAgent } from "../rig/model/real-agent";
import { createRig, eventually, taskIn, writesOwnFile } from "../rig/rig";
import { resultBlock } from "../rig/steered";

const BUILD = steps({ shell: "echo made > made.txt" }, { text: resultBlock() });
const SUBSCRIPTION = { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "scripted-subscription" };

function limitFor(seconds: number) {
  const headers = {
    "retry-after": "7200",
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-reset": String(Math.floor(Date.now() / 1000) + seconds),
  };
  return () => ({ status: 429, type: "rate_limit_error", message: "Refused", headers });
}

async function withClaude(script, config = {}, env = {}) {
  const agent = await realAgent("claude", script);
  const rig = await createRig({
    tasks: { a: [] },
    config: { provider: "claude", attempts: 1, ...config },
    on: { worker: writesOwnFile },
  });
  const { HOME: _home, ...agentEnv } = agent.env;
  Object.assign(rig.env, agentEnv, env);
  return { rig, model: agent.model };
}

test("at a usage limit the fallback builds the task, and no attempt is spent", async () => {
  const { rig } = await withClaude(limitFor(7200), { fallback: ["steered"] }, SUBSCRIPTION);
  const { code, json } = await rig.run("--no-review");

  expect(code).toBe(0);
  expect(taskIn(json, "a").attempts.map(({ provider }) => provider)).toEqual(["claude", "steered"]);
});

test("at a usage limit with no fallback the driver stays, and says until when", async () => {
  const { rig } = await withClaude(limitFor(7200), {}, SUBSCRIPTION);
  const running = rig.start("--no-review");
  const status = await rig.statusWhen(({ waitingFor }) => waitingFor === "usage-limit");

  expect(status).toMatchObject({ state: "waiting", pid: running.child.pid });
  expect(Date.parse(status.until) - Date.now()).toBeGreaterThan(7000_000);
  await rig.weft("resume", "--provider", "steered", "--detach");
  expect((await running.ended).code).toBe(0);
});

test("a bad login stops the run with the fix, and resume goes on", async () => {
  const { rig, model } = await withClaude(() => ({
    status: 401,
    type: "authentication_error",
    message: "Bad key",
  }));
  expect(await rig.run("--no-review")).toMatchObject({ code: 3, json: { waitingFor: "login" } });

  model.script = BUILD;
  expect((await rig.weft("resume")).code).toBe(0);
});

test("after the driver is killed the agent goes on in the same session, with a message once, and its cost is shown", async () => {
  const { rig, model } = await withClaude(({ body }) => ({
    shell: JSON.stringify(body).includes("Keep it short")
      ? 'echo half > made.txt; touch "$HOME/busy"; sleep 600'
      : "sleep 0.5",
  }));
  const running = rig.start("--no-review");
  await eventually(() => expect(model.conversations).not.toEqual([]));
  await rig.weft("tell", "a", "Keep it short.");
  await eventually(() => expect(rig.read("../home/busy")).toBe(""));
  running.child.kill("SIGKILL");
  await running.ended;

  model.script = () => ({ text: resultBlock() });
  const { code, json } = await rig.weft("resume", "--json");
  expect(code).toBe(0);
  expect(rig.read("made.txt")).toBe("half\n");
  expect(JSON.stringify(model.conversations.at(-1).body)).toContain("echo half > made.txt");
  expect(JSON.stringify(model.conversations.at(-1).body).match(/Keep it short/g)).toHaveLength(1);
  expect(json.costUsd).toBeGreaterThan(0);
});
