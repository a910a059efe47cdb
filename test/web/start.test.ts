import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, seriousAxeFindings, signIn } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { writesOwnFile } from "../rig/rig";
import { banner, button, node, openApp, openTab } from "./run-rig";

let browser: Awaited<ReturnType<typeof launchBrowser>>;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

test("Start run waits for a sound plan, approved commands and a green base", async () => {
  onlyInLongSuite();
  const { rig, manager, workspace, page } = await openApp(browser, {
    tasks: { a: [], b: ["missing"] },
    config: { validate: "steered", validateAt: "end" },
    on: { worker: writesOwnFile },
  });
  rig.write({ "PRD.md": "# CSV export\n" });
  await signIn(page, manager, `/start/?workspace=${workspace}`);
  const start = button(page, "Start run");
  await page.getByRole("alert").getByText('unknown task "missing"').waitFor();
  await node(page, "b", "failed").waitFor();
  expect(await start.isDisabled()).toBe(true);

  rig.plan({ a: [], b: ["a"] });
  await page.getByText("Tasks with no acceptance criteria").waitFor();
  await page.getByRole("list", { name: "Commands" }).getByText(rig.steeredGate).waitFor();
  expect(await page.getByLabel("Spec", { exact: true }).inputValue()).toBe("PRD.md");
  expect(await start.isDisabled()).toBe(true);
  expect(await seriousAxeFindings(page)).toEqual([]);
  expect(rig.seen).toEqual([]);

  await page.getByLabel("I approve these commands").click();
  await start.click();
  await page.getByText("Checking the untouched base").waitFor();
  const red = (gate) => gate.exit(1, "3 tests are red\n");
  const first = await rig.started("gate");
  rig.on.gate = red;
  await red(first);
  await page.getByRole("alert").getByText("3 tests are red").waitFor();
  expect(await page.getByRole("alert").first().innerText()).toContain(
    "“Start although the gate fails now”",
  );
  expect(rig.git("branch", "--format=%(refname:short)")).toBe("main");

  rig.on.gate = (gate) => gate.exit(0);
  await start.click();
  await banner(page).getByText("Applied to feature/csv-export.").waitFor();
  expect(rig.landed("feature/csv-export")).toEqual(["a", "b"]);
  expect((await rig.status()).sandbox).toBe("strict");
  expect(rig.git("branch", "--show-current")).toBe("main");
}, 240_000);

test("Start run builds on its target, takes No spec at its word, and survives a reload", async () => {
  onlyInLongSuite();
  const { rig, manager, workspace, page } = await openApp(browser, {
    tasks: { a: [] },
    config: { validate: "steered", validateAt: "end", review: false },
  });
  rig.git("switch", "-qc", "experiment");
  rig.commit({ "unrelated.txt": "" });
  rig.write({ "PRD.md": "# CSV export\n" });
  await signIn(page, manager, `/start/?workspace=${workspace}`);
  await page.getByLabel("Spec", { exact: true }).selectOption("No spec");
  await page.getByLabel("Target branch").fill("main");
  await page.getByLabel("I approve these commands").click();
  await button(page, "Start run").click();
  const baseCheck = await rig.started("gate");

  await page.reload();
  await page.getByText("is building these tasks for main.").waitFor();
  await button(page, "Follow run").click();
  await page.getByText("These tasks are already starting").waitFor();
  rig.on.gate = (gate) => gate.exit(0);
  await baseCheck.exit(0);
  const worker = await rig.started("a");
  expect([worker.context.spec, worker.read("unrelated.txt")]).toEqual([null, null]);
  await writesOwnFile(worker);

  await banner(page).getByText("Applied to main.").waitFor();
  expect(rig.git("ls-tree", "--name-only", "main")).toBe("README.md\na.txt");
  expect(rig.count("worker")).toBe(1);
}, 240_000);

test("on a phone, a Task Master file offers its tags and a part of its tasks", async () => {
  onlyInLongSuite();
  const { rig, manager, workspace, page } = await openApp(
    browser,
    { name: "customer-portal" },
    { viewport: { width: 390, height: 800 } },
  );
  const tag = (...titles: string[]) => ({
    tasks: titles.map((title, index) => ({
      id: index + 1,
      title,
      description: "Do it.",
      status: "pending",
      dependencies: [],
    })),
  });
  rig.write({
    ".taskmaster/tasks/tasks.json": JSON.stringify({
      master: tag("Old work"),
      search: tag("Index the pages", "Rank them"),
    }),
  });
  await signIn(page, manager, `/workspace/?id=${workspace}`);
  await button(page, "Branch: main").waitFor();
  const cutOff = await page
    .locator("main header .truncate")
    .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length);
  expect(cutOff).toBe(0);

  await page.locator("main header").getByRole("link", { name: "Start run" }).click();
  await page.getByLabel("Tag").waitFor();
  await node(page, "1").getByText("Old work").waitFor();
  await page.getByLabel("Tag").selectOption("search");
  await node(page, "1").getByText("Index the pages").waitFor();
  expect(await page.getByText("Old work").count()).toBe(0);

  await page.getByText("More choices").click();
  await page.getByLabel("Run only").fill("2, ");
  await node(page, "1").waitFor({ state: "detached" });
  await node(page, "2").getByText("Rank them").waitFor();

  await page.getByLabel("Target branch").fill("search");
  await page.reload();
  await node(page, "2").getByText("Rank them").waitFor();
  expect(await page.getByLabel("Run only").inputValue()).toBe("2");
  expect(await page.getByLabel("Target branch").inputValue()).toBe("search");

  await button(page, "Open navigation").click();
  await button(page, "Add a workspace").click();
  await openTab(page, "Local folder");
  await page.getByLabel("Folder", { exact: true }).fill(rig.root);
  await button(page, "Add").click();
  await button(page, "Branch: main").click();
});
