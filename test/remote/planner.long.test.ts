import { expect, test } from "vitest";
import { writesOwnFile } from "../rig/rig";
import { createFleet } from "./fleet";

test("a planner works on a remote worker", async () => {
  const { rig, server, worker } = await createFleet({ on: { worker: writesOwnFile } });
  const { home } = await worker("one");
  const running = rig.weft("do", "Add a", "--queue", server.url, "--no-review", "--json");
  const planner = await rig.started("planner");
  expect([planner.context.request, planner.cwd.startsWith(home)]).toEqual(["Add a", true]);
  await planner.finish(
    { "stray.txt": "" },
    { spec: "# A", tasks: [{ id: "a", content: "Build a." }] },
  );

  expect((await running).code).toBe(0);
  expect(rig.git("ls-tree", "--name-only", "main")).toBe("README.md\na.txt");
});
