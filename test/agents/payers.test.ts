import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { runAgent } from "@/server/agents/run-agent";
import { payerRemarks } from "@/server/driver/start/payers";
import { NEVER } from "../process/helpers";
import { adoptEnvironment } from "../rig/model/real-agent";
import { task } from "../rules/model";
import { agentRequest } from "./request";

test.each([
  ["guard", ["GH_TOKEN", "CODEX_API_KEY"]],
  ["strict", ["CODEX_API_KEY"]],
])("under %s, a run names the key of a task's agent and of a fallback", (sandbox, keys) => {
  adoptEnvironment({ CODEX_API_KEY: "k", GH_TOKEN: "t" });
  const settings = { ...DEFAULT_SETTINGS, provider: "claude", fallback: ["codex"], sandbox };
  const remarks = payerRemarks(settings, [task("a", { provider: "copilot" })]);
  expect(remarks.map((remark) => remark.split(" ")[0])).toEqual(keys);
});

test("a key that the sandbox withheld is not blamed for a refused login", async () => {
  const command = ["/bin/sh", "-c", "echo Not logged in >&2; exit 1"];
  const sandbox = (job, run) => run({ ...job, command, env: {} });
  const request = agentRequest({ provider: "copilot", env: { GH_TOKEN: "t" }, sandbox });
  expect((await runAgent(request, NEVER)).end.fix).toMatch(/^Log in with `copilot login`/);
});
