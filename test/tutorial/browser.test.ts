// Follows the tutorial's "In the browser" and takes its pictures, if WEFT_PICTURES is set.
import { expect, onTestFinished, test } from "vitest";
import { launchBrowser, newPage, signIn } from "../rig/browser";
import { startManager } from "../rig/manager";
import { eventually } from "../rig/rig";
import {
  card,
  commentBox,
  confirm,
  fileDiff,
  goToFile,
  openView,
  pressPlus,
} from "../web/review-rig";
import { button } from "../web/run-rig";
import { newReader, STEPS } from "./reader";

const stepWith = (command: string) => STEPS.filter(({ commands }) => commands.includes(command));

test.runIf(process.env.WEFT_PICTURES)(
  "the tutorial's clicks end in a pull request",
  async () => {
    const { env, forge, remote, follow, project } = await newReader();
    await follow([...stepWith("git init"), ...stepWith("git push")]);
    const manager = await startManager({ cwd: project, home: env.WEFT_HOME, env });
    onTestFinished(() => manager.stop());
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await newPage(browser, { viewport: { width: 1280, height: 880 } });
    async function picture(name: string) {
      // Lets the graph and the syntax colours settle.
      await page.waitForTimeout(3000);
      await page.screenshot({ path: `docs/images/tutorial-${name}.png` });
    }

    await signIn(page, manager);
    await page.getByRole("link", { name: "shortlink" }).first().click();
    await page.getByRole("link", { name: "Start run" }).first().click();
    await page.getByLabel("Human review").check();
    await page.getByLabel("I approve these commands").check();
    await picture("start");
    await button(page, "Start run").click();

    await page.getByText("The result waits for your review.").first().waitFor({ timeout: 200_000 });
    await page.getByText("Let people choose a slug").first().click();
    await picture("run");
    await page.keyboard.press("Escape");

    await page.getByRole("tab", { name: /^Review/ }).click();
    await goToFile(page, "home.js");
    await pressPlus(fileDiff(page, "src/home.js"), 17);
    const box = commentBox(page, "src/home.js:17");
    await box.fill("Tell people what to do next.");
    await button(page, "Suggest a change").click();
    await eventually(async () => expect(await box.inputValue()).toContain("no links yet."));
    await box.fill((await box.inputValue()).replace("yet.", "yet. Make the first one."));
    await box.evaluate((element) => element.scrollIntoView({ block: "center" }));
    await picture("review");
    await box.press("Control+Enter");
    await box.waitFor({ state: "detached" });
    await confirm(page, "Request changes", "Send to the fixer");
    await page.getByText("The fixer has answered your comments").waitFor();
    await openView(page, "Comments");
    await card(page, "f5").getByText("Fixed", { exact: true }).waitFor();
    await confirm(page, "Approve", "Approve");
    await page
      .getByText(/^Applied to /)
      .first()
      .waitFor();

    const runPage = page.url();
    await page.getByRole("link", { name: "Settings" }).click();
    await button(page, "Connect a forge").click();
    await page.getByLabel("Address").fill(forge.apiUrl);
    await page.getByLabel("Personal access token").fill(forge.token);
    await button(page, "Connect").click();
    await page.getByText(/^Connected$/).waitFor();
    await page.goto(runPage);
    await button(page, "Create PR").click();
    await page.getByLabel("Title").waitFor();
    await picture("pull-request");
    await button(page.getByRole("dialog"), "Create PR").click();

    await eventually(() => expect(remote.request.title).toBe("Link insights"));
    expect(await remote.git("show", `${remote.request.head}:src/home.js`)).toContain(
      "the first one",
    );
  },
  600_000,
);
