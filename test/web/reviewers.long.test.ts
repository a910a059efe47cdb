import { expect, onTestFinished, test } from "vitest";
import { launchBrowser, seriousAxeFindings, signIn } from "../rig/browser";
import { banner, button, node, openApp, openTab } from "./run-rig";

const REVIEWERS = [
  { id: "security", instructions: "Look for **injection**.", blockAt: "blocker" },
  { id: "migrations", instructions: "Mind the locks.", files: ["db/**"] },
  { id: "style", instructions: "Mind the names.", blockAt: "never" },
];

test("reviewers are chosen in Start run and drawn in the graph, and a follow-up is one click", async () => {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const findings = [{ severity: "major", title: "The token is logged", file: "a.txt" }];
  const { rig, manager, workspace, page } = await openApp(browser, {
    tasks: { a: [] },
    config: { reviewers: REVIEWERS, commitCheck: "grep -q '^feat: '" },
    on: {
      reviewer: (agent) => agent.approve(agent.env.WEFT_REVIEWER === "code" ? {} : { findings }),
    },
  });
  await signIn(page, manager, `/start/?workspace=${workspace}`);
  await page.getByLabel("Style review").click();
  await page.getByRole("list", { name: "Commands" }).getByText("Commit check").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
  await page.getByLabel("I approve these commands").click();
  await button(page, "Start run").click();

  const followUps = [{ title: "Page the list", content: "Return fifty notes to a page." }];
  const worker = await rig.started("a");
  rig.on.worker = (agent) => agent.finish();
  await worker.finish({ "a.txt": "a\n" }, { followUps, decisions: ["Errors are `{error}`."] });
  await button(banner(page), "Answer").click();
  await page.getByLabel("Your answer").fill("feat: add a");
  await button(page, "Send answer").click();
  await banner(page).getByText("Applied to").waitFor();

  await openTab(page, "Graph");
  await node(page, "weft:reviewer:migrations", "skipped").waitFor();
  expect(await node(page, "weft:reviewer:style").count()).toBe(0);
  await node(page, "weft:reviewer:security", "done").click();
  await openTab(page.getByRole("complementary", { name: "Security review" }), "Findings");
  await page.getByText("rated major").waitFor();
  await page.getByLabel("Close the panel").click();

  rig.on.worker = null;
  await openTab(page, "Report");
  await page.getByText("What the agents decided").waitFor();
  await button(page, "Make a task of it").click();
  await (await rig.started("follow-up-1")).finish({ "b.txt": "" }, { commitMessage: "feat: page" });
  await page.getByText("as task follow-up-1").waitFor();
  await rig.statusWhen(({ state }) => state === "done");
  expect(rig.git("log", "-2", "--format=%s", (await rig.status()).target)).toBe(
    "feat: page\nfeat: add a",
  );
});
