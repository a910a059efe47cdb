import { expect, onTestFinished, test } from "vitest";
import { launchBrowser, newPage, signIn } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { startManager } from "../rig/manager";
import { writesOwnFile } from "../rig/rig";
import { banner, node, openTab } from "../web/run-rig";
import { createFleet } from "./fleet";

test("the run page says which worker it lacks, who is connected and where an attempt runs", async () => {
  onlyInLongSuite();
  const { rig, worker, start } = await createFleet({ tasks: { a: [], b: [] }, lease: 10 });
  const [manager, browser] = await Promise.all([
    startManager({ cwd: rig.root, home: rig.env.WEFT_HOME, env: rig.env }),
    launchBrowser(),
  ]);
  onTestFinished(manager.stop);
  onTestFinished(() => browser.close());
  const [{ id: workspace }] = await manager.api("/api/workspaces");
  const page = await newPage(browser, { reducedMotion: "reduce" });
  const run = start();
  const { id } = await rig.statusWhen(({ waitingFor }) => waitingFor === "worker");
  await signIn(page, manager, `/run/?workspace=${workspace}&run=${id}`);
  await banner(page).getByText("No worker is connected for steered.").waitFor();
  await node(page, "a", "pending").getByText("Waits for a worker").waitFor();

  await worker("build-box");
  const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
  a.print("Hello from afar\n");
  await node(page, "a", "running").click();
  await page.getByText("· On build-box").waitFor();
  await page.getByRole("region", { name: "Log" }).getByText("Hello from afar").waitFor();
  a.write({ "so-far.txt": "so far\n" });
  await openTab(page, "Changes");
  await page.getByText("so-far.txt").first().waitFor();
  await openTab(page, "Details");
  await page.getByRole("listitem").getByText("Task a (worker), Task b (worker)").waitFor();

  await Promise.all([a, b].map(writesOwnFile));
  expect((await run.ended).code).toBe(0);
});
