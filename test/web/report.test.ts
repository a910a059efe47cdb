import path from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchBrowser, loseNextReply, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { startManager } from "../rig/manager";
import { createRig, eventually, writesOwnFile } from "../rig/rig";
import { banner, button, node, openApp, openTab } from "./run-rig";

let browser: Awaited<ReturnType<typeof launchBrowser>>;
beforeAll(async () => {
  browser = await launchBrowser({ withNotifications: true });
});
afterAll(() => browser.close());

const region = (page, name: string) => page.getByRole("region", { name, exact: true });

test("a run in a repository that was never added asks and fails on Home, while an agent works", async () => {
  const rig = await createRig({
    tasks: { asks: [], fails: [], works: [] },
    config: { attempts: 1, review: false },
  });
  const manager = await startManager({ cwd: rig.env.HOME, home: rig.env.WEFT_HOME, env: rig.env });
  onTestFinished(manager.stop);
  const page = await newPage(browser, { reducedMotion: "reduce", expectedErrors: [/net::ERR_/] });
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
  await page.context().grantPermissions(["notifications"]);
  await signIn(page, manager);
  await button(page, "Turn notifications on").click();
  await page.getByText("From a spec to reviewed commits").waitFor();
  const isTold = (...starts: string[]) =>
    eventually(async () =>
      expect(await page.evaluate("told")).toEqual(
        starts.map((each) => expect.stringMatching(each)),
      ),
    );

  await rig.run("--detach");
  const message = `Which **port**?\n\n${"- One that might do\n".repeat(12)}- The last one`;
  await (await rig.started("asks")).finish({}, { status: "needs_help", message });
  await isTold("^Task asks asks: Which");
  await (await rig.started("fails")).exit(1, "Out of ideas\n");
  await isTold("^Task asks asks: Which", "^Task fails failed");

  const needs = region(page, "Needs you");
  await needs.getByText("The last one").waitFor();
  await needs.getByText("Task fails failed.").waitFor();
  await needs.getByText("1 agent working.").waitFor();
  await page.getByRole("link", { name: "Home 2 waiting for you" }).waitFor();
  expect(await page.title()).toBe("(2) Home · Weft");
  expect(await manager.api("/api/workspaces")).toEqual([]);
  expect(await seriousAxeFindings(page)).toEqual([]);
  await needs.getByLabel("Your answer").fill("Use 8080.");

  const other = await page.context().newPage();
  await other.goto(manager.url);
  await region(other, "Needs you").getByRole("link", { name: "See why" }).click();
  await region(other, "Left for you").getByText("Out of ideas").waitFor();
  await openTab(other, "List");
  await banner(other).getByText("Task fails failed.").waitFor();
  await button(banner(other), "Answer").click();
  expect(await other.getByLabel("Your answer").inputValue()).toBe("Use 8080.");

  await button(needs.getByRole("listitem").filter({ hasText: "failed." }), "Dismiss").click();
  await banner(other).getByText("Task fails failed.").waitFor({ state: "detached" });
  await page.reload();
  await eventually(async () => expect(await page.title()).toBe("(1) Home · Weft"));
  expect((await rig.status()).needs).toMatchObject([{ kind: "answer", task: "asks" }]);

  await loseNextReply(page, "answer-task");
  await button(needs, "Send answer").click();
  expect((await rig.started("asks")).prompt).toContain("Use 8080.");
  await needs.getByText("Nothing is waiting for you.").waitFor();
  expect(rig.count("worker", "asks")).toBe(2);

  const { id } = await manager.api("/api/workspace-add", { path: rig.root });
  expect((await manager.api("/api/overview")).runs).toMatchObject([{ workspace: id }]);
  await other.close();
  await manager.api("/api/workspace-remove", { id });
  await page.getByText("From a spec to reviewed commits").waitFor();

  await manager.stop();
  await page.getByRole("alert").getByText("manager").first().waitFor();
}, 240_000);

test("a run that has ended opens on its report, and each line leads to its source", async () => {
  const { rig, manager, workspace, page } = await openApp(
    browser,
    {
      tasks: { a: [], b: [], c: ["b"], d: ["b"] },
      config: { attempts: 1, validate: "true", advisory: "false", fixPasses: 0 },
      on: {
        worker: (agent) => (agent.task === "a" ? writesOwnFile(agent) : agent.exit(1)),
        reviewer: (agent) =>
          agent.approve({ findings: [{ severity: "blocker", title: "<b>Unsafe</b>" }] }),
        tester: null,
      },
    },
    { viewport: { width: 390, height: 800 }, expectedErrors: [/net::ERR_/] },
  );
  const { id } = (await rig.run()).json;
  await rig.weft("skip", "b");
  const tester = await rig.started("tester");
  await page.screenshot({ path: path.join(tester.env.WEFT_EVIDENCE, "opens.png") });
  await tester.approve({
    cases: [
      { id: "opens", result: "pass", evidence: "It opened." },
      { id: "prints", result: "blocked", evidence: "There is no printer." },
    ],
  });
  await rig.weft("wait");
  await rig.weft("review", "resolve", "f1");
  await rig.weft("review", "approve");
  const { stdout } = await rig.weft("wait");
  expect(stdout).toMatch(/Dismissed +<b>Unsafe.*Skipped +Task d.*3 of 4 tasks were skipped/s);
  expect((await rig.weft("report")).stdout).toMatch(/Task a: Build a. · \w{8} · \+1 −0 in 1 file/);
  const { json } = await rig.weft("report", id, "--json");
  expect(json).toEqual(await manager.api(`/api/workspaces/${workspace}/run-report`));
  expect(json.totals).toMatchObject({ tasks: { done: 1, skipped: 3, total: 4 } });

  await signIn(page, manager);
  await page.getByRole("link", { name: /1 dismissed finding · 1 blocked case/ }).click();
  await region(page, "Verdict").getByText("1 failed advisory command").waitFor();
  await page.getByText("1 of 4 tasks, 3 skipped").last().waitFor();
  expect(await page.getByRole("progressbar").getAttribute("aria-valuenow")).toBe("25");
  await region(page, "What was built").getByText("in 1 file").waitFor();
  await button(region(page, "Evidence"), "opens.png").locator("img").waitFor();
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  expect(await seriousAxeFindings(page)).toEqual([]);

  await page.getByRole("link", { name: "false fails on the result" }).click();
  await page.getByRole("complementary", { name: "Validate" }).waitFor();
  await button(page, "Close the panel").click();
  await page.getByRole("link", { name: "<b>Unsafe</b>" }).click();
  await region(page, "Closed").getByText("Dismissed").waitFor();
  await openTab(page, "List");
  await node(page, "weft:tester", "partial").waitFor();

  await manager.stop();
  await page.getByText("Not live.").waitFor();
  await openTab(page, "Report");
  await region(page, "Verdict").getByText("3 skipped tasks").waitFor();
}, 240_000);
