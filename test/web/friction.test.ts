import type { Browser, Locator } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { NODE_WIDTH } from "@/lib/view/graph-layout";
import { call, connected, fakeForge } from "../forge/setup";
import { launchBrowser, newPage, signIn } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { startManager } from "../rig/manager";
import { eventually, writesOwnFile } from "../rig/rig";
import { finishSpending, installAs } from "../rig/spending-agent";
import { banner, button, node, openApp, openTab } from "./run-rig";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

/** Nothing around it cuts it off, and nothing has to be scrolled to see it. */
function isWhollyInView(element: Locator) {
  return element.evaluate(
    (target) =>
      new Promise((resolve) =>
        new IntersectionObserver(([seen]) => resolve(seen.intersectionRatio > 0.99)).observe(
          target,
        ),
      ),
  );
}

test("on a phone a long question leaves room to answer, also with the manager down", async () => {
  const { rig, page, watchRun } = await openApp(
    browser,
    { tasks: { api: { title: "Serve it", provider: "opencode" }, ui: [] } },
    { viewport: { width: 390, height: 800 }, expectedErrors: [/ERR_/] },
  );
  installAs(rig, "opencode");
  await watchRun();
  await finishSpending(await rig.started("api"), 0.5);
  const options = Array.from({ length: 10 }, (_, index) => `- Port ${8000 + index}`);
  const message = ["Which **port** is wanted?", "", ...options].join("\n");
  await (await rig.started("ui")).finish({}, { status: "needs_help", message });

  await node(page, "api", "done").getByText("$0.50").waitFor();
  await banner(page).getByText("port", { exact: true }).waitFor();
  expect(await banner(page).innerText()).not.toContain("**");
  await openTab(page, "Timeline");
  await page
    .getByRole("list", { name: "Who ran when" })
    .getByText("api", { exact: true })
    .waitFor();

  await page.goto(`${page.url()}&node=ui`);
  const panel = page.getByRole("complementary");
  await panel.getByLabel("Your answer").fill("8000");
  await page.route("**/answer-task", (route) => route.abort(), { times: 1 });
  await button(panel, "Send answer").click();
  const error = panel.getByRole("alert");
  await error.getByText("The manager does not answer.").waitFor();
  expect(await isWhollyInView(error)).toBe(true);
  expect(await isWhollyInView(button(panel, "Send answer"))).toBe(true);
  expect((await button(panel, "Skip").boundingBox()).height).toBeGreaterThanOrEqual(36);
  expect(await panel.getByLabel("Your answer").inputValue()).toBe("8000");
});

test("30 tasks open readable on how the run ended, and New run knows where the plan went", async () => {
  onlyInLongSuite();
  const needs = (index: number) => (index < 3 ? [] : [`t${index - 3}`]);
  const tasks = Object.fromEntries(
    Array.from({ length: 30 }, (_, index) => [`t${index}`, needs(index)]),
  );
  const { rig, manager, workspace, page } = await openApp(browser, {
    tasks: { ...tasks, last: [] },
    config: { review: false },
    on: { worker: (agent) => agent.task === "last" && writesOwnFile(agent) },
  });
  const run = rig.start("--into", "feature", "--concurrency", "4");
  await rig.statusWhen(({ tasks }) => tasks.at(-1).state === "done");
  // Skipping keeps the graph as large, and the test quick.
  for (const root of ["t0", "t1", "t2"]) await rig.weft("skip", root);
  const { id } = (await run.ended).json;
  await signIn(page, manager, `/run/?workspace=${workspace}&run=${id}&tab=graph`);
  const apply = node(page, "weft:apply", "done");
  await eventually(async () => expect(await isWhollyInView(apply)).toBe(true));
  expect((await apply.boundingBox()).width).toBeGreaterThanOrEqual(0.7 * NODE_WIDTH);

  rig.write(Object.fromEntries(Object.keys(tasks).map((_, n) => [`tasks/${n + 1}.json`, null])));
  await page.goto(`${manager.url}/start/?workspace=${workspace}`);
  await page.getByText(`Run ${id} applied these tasks to feature.`).waitFor();
});

test("a forge that is slow to answer is named, asked once, and shows no other's repositories", async () => {
  onlyInLongSuite();
  const { home, forge } = await connected("github");
  const other = await fakeForge("gitlab");
  await call("forge-connect", { kind: "gitlab", url: other.apiUrl, token: other.token });
  forge.list("acme/on-github");
  other.list("acme/on-gitlab");
  const manager = await startManager({ home: `${home}/data` });
  onTestFinished(manager.stop);
  const page = await newPage(browser, { expectedErrors: [/status of/] });
  await signIn(page, manager);
  await button(page, "Add a workspace").first().click();
  await page.getByRole("option", { name: "acme/on-gitlab" }).waitFor();

  const listing = /^GET .*\/user\/repos/;
  const asked = new Promise<() => void>((resolve) =>
    forge.once(listing, (c) => new Promise(() => resolve(() => c.env.outgoing.destroy()))),
  );
  await page.getByLabel("Forge", { exact: true }).selectOption(forge.host);
  const hangUp = await asked;
  await page.getByText(`Waiting for ${forge.host} to answer`).waitFor({ state: "attached" });
  expect(await page.getByText("acme/on-gitlab").count()).toBe(0);
  hangUp();
  await page.getByRole("alert").getByText(`No answer from ${forge.host}`).waitFor();
  expect(forge.count(listing)).toBe(1);
});
