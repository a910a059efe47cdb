import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { batchOf, plansOneTask, writePlans } from "../batch/rig";
import { forgeRig } from "../forge/applied-run";
import { launchBrowser, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { startManager } from "../rig/manager";
import { writesOwnFile } from "../rig/rig";
import { confirm } from "./review-rig";
import { button, node, openApp, openTab } from "./run-rig";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

test("plans are delivered together: one graph, a failed one left out, and one review", async () => {
  const { rig, manager, workspace, page } = await openApp(browser, {
    config: { review: false, attempts: 1 },
    files: { "specs/search.md": "# Search the notes\n" },
    on: { worker: (agent) => (agent.task === "broken" ? agent.exit(1) : writesOwnFile(agent)) },
  });
  const plans = writePlans(rig, "search", "export", "broken");
  batchOf(rig);
  await signIn(page, manager, `/new-batch/?workspace=${workspace}`);
  await page.getByRole("radio", { name: "Together" }).click();
  for (const name of [...plans, "I approve these commands"])
    await page.getByRole("checkbox", { name }).click();
  await page.getByLabel("Target branch").fill("release");
  await page.getByRole("switch", { name: "Human review" }).click();
  await button(page, "Start batch").click();

  await node(page, "1/search", "done").waitFor();
  await page.locator('[data-group="1"]').getByText("Search the notes").waitFor();
  await node(page, "3/broken", "failed").click();
  await page.waitForURL(/node=broken/);
  await page.getByRole("link", { name: "Batch", exact: true }).click();
  await confirm(page, "Leave out", "Leave it out");
  await page.getByRole("region", { name: "Left out" }).getByText("plans/broken").waitFor();
  await node(page, "4/weft:approval", "waiting").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);

  await page.getByRole("link", { name: "Review", exact: true }).click();
  await page.getByRole("list", { name: "Changed files" }).getByText("export.txt").waitFor();
  await confirm(page, "Approve", "Approve");
  await page.getByRole("link", { name: "Batch", exact: true }).click();
  await node(page, "4/weft:apply", "done").waitFor();
  expect(rig.git("diff", "--name-only", "main", "release")).toBe("export.txt\nsearch.txt");
});

test("issues are picked from a list, and a failed or asking item is dealt with on the batch's page", async () => {
  onlyInLongSuite();
  const firstTries = [
    (agent) => agent.exit(1, "Broken."),
    (agent) => agent.finish({}, { status: "needs_help", summary: "Which **colour**?" }),
  ];
  const worker = (agent) =>
    firstTries.length > 0 ? firstTries.shift()(agent) : agent.finish({ "built.txt": agent.prompt });
  const { rig, remote } = await forgeRig("github", {
    config: { review: false, attempts: 1 },
    on: { worker, planner: plansOneTask },
  });
  batchOf(rig);
  for (const title of ["Sort the export", "Not this one", "Add dark mode"])
    remote.issue(title, null);
  const manager = await startManager({ cwd: rig.root, home: rig.env.WEFT_HOME, env: rig.env });
  onTestFinished(manager.stop);
  const [{ id: workspace }] = await manager.api("/api/workspaces");
  const start = (items) => manager.request(`/api/workspaces/${workspace}/start-batch`, { items });
  expect((await (await start([{ plan: "../home" }])).json()).error.code).toBe("bad-path");
  expect((await (await start([{ issue: 1 }])).json()).error.code).toBe("commands-not-approved");

  const page = await newPage(browser, { reducedMotion: "reduce" });
  await signIn(page, manager, `/workspace/?id=${workspace}&tab=batches`);
  await page.getByRole("link", { name: "New batch" }).click();
  for (const name of [/Sort the export/, /Add dark mode/, "I approve these commands"])
    await page.getByRole("checkbox", { name }).click();
  await button(page, "Start batch").click();

  const needs = page.getByRole("region", { name: "Needs you" });
  await needs.getByLabel("Your answer").fill("Blue.");
  await button(needs, "Try again").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
  await button(needs, "Send answer").click();
  await button(needs, "Try again").click();
  await page.getByRole("region", { name: "Where the batch stands" }).getByText("2 done.").waitFor();
  expect(await page.getByRole("link", { name: /^Open #10[12]$/ }).count()).toBe(2);
  expect(remote.requests.map(({ title }) => title).sort()).toEqual([
    "Add dark mode",
    "Sort the export",
  ]);

  await openTab(page, "Report");
  await page.getByRole("heading", { name: "Add dark mode", exact: true }).waitFor();
});
