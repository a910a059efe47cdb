import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createFleet } from "./fleet";

test("candidates, their gates and their judge work on a remote worker", async () => {
  const { rig, server, worker } = await createFleet({
    tasks: { a: { candidates: 2 } },
    config: { validate: "true" },
    on: { worker: (agent) => agent.finish({ "a.txt": `by ${agent.env.WEFT_CANDIDATE}\n` }) },
  });
  const { home } = await worker("one");
  const running = rig.run("--queue", server.url, "--no-review");
  const judge = await rig.started("judge");
  const { diff } = judge.context.candidates[1];
  expect([diff.startsWith(home), readFileSync(diff, "utf8")]).toEqual([
    true,
    expect.stringContaining("+by 2"),
  ]);
  await judge.finish({}, { winner: "2", why: "It is even." });

  expect((await running).code).toBe(0);
  expect(rig.read("a.txt")).toBe("by 2\n");
});
