import { expect, onTestFinished, test } from "vitest";
import { launchBrowser, loseNextReply, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { startManager } from "../rig/manager";
import { createRig, writesOwnFile } from "../rig/rig";
import { PLAIN_SHELL } from "../rig/terminal";

test("in the browser a person rehearses, answers, edits, reopens, adds and takes over", async () => {
  onlyInLongSuite();
  const rig = await createRig({
    tasks: { api: [], ui: ["api"] },
    config: { review: false, validate: "test -f README.md" },
  });
  rig.write({ "README.md": "Edited, and not committed." });
  const env = { ...rig.env, ...PLAIN_SHELL };
  const manager = await startManager({ cwd: rig.root, home: rig.env.WEFT_HOME, env });
  onTestFinished(manager.stop);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await newPage(browser, { expectedErrors: [/net::ERR_FAILED/] });
  const [{ id }] = await manager.api("/api/workspaces");
  const click = (name) => page.getByRole("button", { name, exact: true }).click();
  async function openTask(task) {
    const url = new URL(runPage);
    url.searchParams.set("node", task);
    await page.goto(url.href);
  }
  async function sees(text) {
    await page.getByText(text).first().waitFor();
    expect(await seriousAxeFindings(page)).toEqual([]);
  }

  await signIn(page, manager, `/start/?workspace=${id}&plan=tasks`);
  await page.getByLabel("I approve these commands").click();
  await click("Rehearse");
  await sees("Ready to run, with 1 warning.");
  await page.getByText("without your uncommitted edits to: README.md").waitFor();
  await click("Done");
  expect(rig.seen).toEqual([]);
  await click("Start run");
  await page.waitForURL(/\/run\//);
  const runPage = page.url();

  await (await rig.started("api")).finish({}, { status: "needs_help", message: "Which port?" });
  await click("Answer");
  await page.getByLabel("Your answer").fill("Use 8080.");
  await openTask("ui");
  await openTask("api");
  await sees("Which port?");
  await click("Send answer");
  expect((await rig.started("api")).prompt).toContain("Use 8080.");

  await page.getByLabel("Message to the agent").fill("Keep it small.");
  await page.keyboard.press("Enter");
  expect((await rig.started("api")).context.messages).toEqual(["Keep it small."]);
  await sees("The agent got this message.");

  await click("Edit");
  await page.getByLabel("What to build").fill("Serve XML.");
  await click("Cancel");
  await click("Edit");
  expect(await page.getByLabel("What to build").inputValue()).toBe("Build api.");
  await page.getByLabel("Files it owns").fill("api*.txt\n\nsrc/api/**");
  await page.getByLabel("What to build").fill("Serve JSON.");
  await sees("its agent is stopped");
  await click("Save task");
  const edited = await rig.started("api");
  expect(edited.prompt).toContain("Serve JSON.");
  expect(edited.prompt).toContain("src/api/**");
  await writesOwnFile(edited);
  (await rig.started("ui")).write({ "half.txt": "half" });

  await click("Reopen");
  await page.getByLabel("What is still wanted").fill("Page the list.");
  await sees("What landed stays.");
  await loseNextReply(page, "reopen-task");
  await click("Reopen task");
  await sees("The manager does not answer.");
  await click("Reopen task");
  const again = await rig.started("api-again");
  expect(again.prompt).toContain("Page the list.");
  await writesOwnFile(again);

  await click("Add task");
  await page.getByLabel("What to build").fill("Document it.");
  await page.getByLabel("Id", { exact: true }).fill("docs");
  await page.getByRole("checkbox", { name: "Build ui." }).click();
  await sees("Starts after");
  await click("Add to the run");
  await page.getByRole("complementary", { name: "Document it." }).waitFor();

  await openTask("ui");
  await click("Take over");
  await sees("Its agent is stopped.");
  await click("Open in a terminal");
  await sees("You have this task.");
  await page.getByText("ready>").waitFor();
  await page.locator(".xterm").click();
  await page.keyboard.type("cp half.txt mine.txt && echo copied $((1+1))\n");
  await page.getByText("copied 2").waitFor();

  const terminalPage = page.url();

  await page.goto(runPage);
  await click("Go to the task");
  await page.getByLabel("What you did").fill("Finished the page.");
  await sees("You have this task");
  await click("Hand in");
  const docs = await rig.started("docs");
  await page.goto(terminalPage);
  await sees("Task ui is no longer yours.");
  await page.goto(runPage);
  expect(docs.prompt).toContain("Finished the page.");
  expect(docs.read("mine.txt")).toBe("half");
  await writesOwnFile(docs);
  await page
    .getByText(/^Applied to/)
    .first()
    .waitFor();
  expect((await rig.status()).tasks).toHaveLength(4);
}, 300_000);
