import { expect, onTestFinished, test } from "vitest";
import { launchBrowser, seriousAxeFindings, signIn } from "../rig/browser";
import { banner, button, node, openApp } from "./run-rig";

test("New run shows what candidates cost, Retry offers them, and the panel shows each diff and the reason", async () => {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { rig, manager, workspace, page } = await openApp(browser, {
    tasks: { a: [] },
    config: { validate: "test ! -e broken", attempts: 1, review: false },
    on: { worker: (agent) => agent.finish({ broken: "" }) },
  });
  await signIn(page, manager, `/start/?workspace=${workspace}`);
  await page.getByLabel("Candidates").selectOption("3");
  await page.getByText("2 more for candidates, up to 1 to judge them").waitFor();
  await page.getByLabel("Candidates").selectOption("1");
  await page.getByLabel("I approve these commands").click();
  await button(page, "Start run").click();

  await button(banner(page), "Retry").click();
  rig.on.worker = (agent) => agent.finish({ "a.txt": `Made by ${agent.env.WEFT_CANDIDATE}\n` });
  const dialog = page.getByRole("alertdialog").or(page.getByRole("dialog"));
  await dialog.getByLabel("Candidates").selectOption("2");
  await button(dialog, "Retry").click();
  const judge = await rig.started("judge");
  await page.getByRole("tab", { name: "Graph" }).click();
  await node(page, "a", "running").click();
  const panel = page.getByRole("complementary", { name: "Build a." });
  await panel.getByText("Judging the candidates").waitFor();
  await panel.getByText("Made by 1").waitFor();

  await judge.finish({}, { winner: "2", why: "Two is the better number." });
  await panel.getByText("Two is the better number.").waitFor();
  await panel.getByText("Made by 2").waitFor();
  await panel.getByRole("button", { name: /^Candidate 1/ }).click();
  await panel.getByText("Made by 1").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
  const { target } = await rig.statusWhen(({ state }) => state === "done");
  expect(rig.git("show", `${target}:a.txt`)).toBe("Made by 2");

  await panel.getByText("Candidate 1 is kept on").waitFor();
  await rig.weft("clean", "--force");
  await page.reload();
  await panel.getByText("Made by 2").waitFor();
  expect(await panel.getByText("is kept on").count()).toBe(0);
});
