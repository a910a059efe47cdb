import { expect, test } from "vitest";
import { createFleet } from "../remote/fleet";
import { TOKEN } from "./helpers";

const AGENT = `echo A=1 >.env; echo x >~/astray
if [ "$WEFT_ATTEMPT" = 1 ]; then echo ${TOKEN}; else echo made; fi >made.txt`;

test("a worker confines its jobs as the run asks, and lets no junk or key through", async () => {
  const providers = { sh: { command: ["sh", "-c", AGENT], resultBlock: false } };
  const { rig, worker, start } = await createFleet({
    tasks: { a: [] },
    config: { provider: "sh", providers, validate: "! touch ~/astray" },
  });
  const { home } = await worker("one");

  const { json } = await start("--sandbox", "strict").ended;

  expect(json).toMatchObject({ state: "done", sandbox: "strict" });
  expect(json.tasks[0].attempts[0].error).toContain("made.txt:1 (github)");
  expect(json.notices.join("\n")).toContain(`on one, the strict sandbox denied a write to ${home}`);
  expect(json.notices.join("\n")).toContain(`kept in ${home}/data`);
  expect([rig.read("made.txt"), rig.read(".env")]).toEqual(["made\n", null]);
});
