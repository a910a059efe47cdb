import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchBrowser, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { startManager } from "../rig/manager";
import { eventually } from "../rig/rig";
import { banner, button, node, openApp, openTab } from "./run-rig";

let browser: Awaited<ReturnType<typeof launchBrowser>>;
beforeAll(async () => {
  browser = await launchBrowser({ withNotifications: true });
});
afterAll(() => browser.close());

test("a new user signs in, runs the demo and watches its graph finish", async () => {
  onlyInLongSuite();
  const manager = await startManager({ env: { WEFT_DEMO_FAST: "1" } });
  onTestFinished(manager.stop);
  const page = await newPage(browser, { reducedMotion: "reduce" });
  await signIn(page, manager);
  await button(page, "Run the demo").click();
  await node(page, "weft:apply", "done").waitFor({ timeout: 240_000 });

  const states = await page
    .locator("[data-node]")
    .evaluateAll((nodes) => nodes.map((each) => each.getAttribute("data-state")));
  // Six tasks, a resolver, validate, proof, reviewer, tester, fixer and apply.
  expect(states).toEqual(Array(13).fill("done"));
  await banner(page).getByText("Applied to main.").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);

  await node(page, "4").click();
  const panel = page.getByRole("complementary");
  await button(panel, "Gate").first().click();
  await panel.getByText("The gate failed", { exact: true }).waitFor();
  await page.reload();
  await panel.getByText("The gate failed", { exact: true }).waitFor();
  await page.keyboard.press("Escape");
  await panel.waitFor({ state: "detached" });

  await page.emulateMedia({ colorScheme: "dark" });
  await openTab(page, "Timeline");
  await page
    .getByRole("button", { name: /^Gate: failed/ })
    .first()
    .waitFor();
  await openTab(page, "Findings");
  const fixed = page.getByRole("region", { name: "Closed" }).getByText("Fixed", { exact: true });
  // The proof's two, and the reviewer's.
  await expect.poll(() => fixed.count(), { timeout: 60_000 }).toBe(3);
  await page.getByRole("region", { name: "Live test" }).getByText("Passed").first().waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
}, 360_000);

test("a question from a run started in a terminal reaches Home, the title and a notification", async () => {
  const { rig, manager, page } = await openApp(
    browser,
    { tasks: { api: [] }, on: { tester: (tester) => tester.approve({ nothingToRun: true }) } },
    { viewport: { width: 390, height: 800 } },
  );
  // The browser's own notifications are shown, and noted. Under Playwright no page loses the focus.
  await page.addInitScript(`
    document.hasFocus = () => false;
    window.told = [];
    window.Notification = class extends Notification {
      constructor(...given) {
        super(...given);
        this.addEventListener("show", () => told.push(this.body));
      }
    };`);
  await signIn(page, manager);
  await page.getByText("No runs yet").waitFor();
  await page.context().grantPermissions([]);
  await button(page, "Turn notifications on").click();
  await page.getByText("The browser blocks notifications").first().waitFor();
  await page.context().grantPermissions(["notifications"]);
  await button(page, "Turn notifications on").click();
  await button(page, "Turn notifications off").waitFor();

  await rig.run("--detach");
  const message = `Which **port**?\n\n${"- One more that might do\n".repeat(12)}- The last`;
  await (await rig.started("api")).finish({}, { status: "needs_help", message });
  const needs = page.getByRole("region", { name: "Needs you" });
  await needs.getByText("Which port?").waitFor();
  await eventually(async () => expect(await page.title()).toBe("(1) Home · Weft"));
  await eventually(async () =>
    expect(await page.evaluate("told")).toEqual([expect.stringContaining("Task api asks: Which")]),
  );
  expect(await seriousAxeFindings(page)).toEqual([]);

  await needs.getByRole("link").click();
  await button(banner(page), "Answer").click();
  await banner(page).getByText("Which port?").waitFor();
  await page.getByLabel("Your answer").fill(" ");
  await page.keyboard.press("Control+Enter");
  await page.getByText("“Your answer” must not be empty.").waitFor();
  const [form, send] = await Promise.all(
    [page.locator("form"), button(page, "Send answer")].map((each) => each.boundingBox()),
  );
  expect(send.y + send.height).toBeLessThan(form.y + form.height);
  await page.getByLabel("Your answer").fill("Use 8080.");
  await button(page, "Send answer").click();
  const again = await rig.started("api");
  expect(again.prompt).toContain("Use 8080.");
  await again.finish({ "api.txt": "8080\n" });
  await button(page, "Close the panel").click();
  await node(page, "weft:apply", "done").waitFor();
  await eventually(async () => expect(await page.title()).not.toContain("(1)"));
  await eventually(async () =>
    expect((await page.evaluate("told")).slice(1)).toEqual(["Applied to main."]),
  );
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);

  await node(page, "weft:tester").click();
  await page.getByText("The tester found nothing to run").waitFor();
});
