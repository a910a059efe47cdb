import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { answersOn, forgeRig } from "../forge/applied-run";
import { launchBrowser, newPage, signIn } from "../rig/browser";
import { startManager } from "../rig/manager";
import { eventually } from "../rig/rig";
import { button } from "./run-rig";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

test("the tab lists feedback before it is taken, and its switch has a pull request looked after", async () => {
  const { rig, remote, act } = await forgeRig("github", { config: { prRounds: 1 } });
  const { id } = (await rig.run("--into", "feature")).json;
  await remote.git("branch", "feature", "main");
  remote.open({ head: "feature", title: "Export notes", body: "My own words" });
  const manager = await startManager({ cwd: rig.root, home: rig.env.WEFT_HOME, env: rig.env });
  onTestFinished(manager.stop);
  const [{ id: workspace }] = await manager.api("/api/workspaces");
  const page = await newPage(browser, { reducedMotion: "reduce" });
  await signIn(page, manager, `/run/?workspace=${workspace}&run=${id}`);
  const row = (text: string) => page.getByRole("listitem").filter({ hasText: text });

  await button(page, "Create PR").click();
  await page.getByText("stays as it is unless you edit it here").waitFor();
  await button(page, "Update PR").click();
  await page.getByText("No comments or failed checks to act on.").waitFor();
  expect(remote.request).toMatchObject({ title: "Export notes", body: "My own words" });

  const commit = await remote.tip("feature");
  remote.comment({ author: "writer", body: "Why a text file?", file: "a.txt", line: 1, commit });
  remote.comment({ author: "writer", body: "I read this on the train" });
  remote.comment({ author: "stranger", body: "A typo\n<!-- and hidden words -->" });
  remote.job({ commit, name: "lint", result: "failed" });
  remote.job({ commit, name: "unit", result: "cancelled" });
  await page.reload();
  await row("<!-- and hidden words -->").waitFor();
  await button(row("on the train"), "Leave out").click();
  await row("on the train").waitFor({ state: "detached" });

  const toggle = page.getByRole("switch", { name: "Look after this pull request" });
  await toggle.click();
  const fixer = await rig.started("fixer");
  expect(fixer.context.findings).toMatchObject([
    { title: "Why a text file?" },
    { title: "Check failed: lint" },
  ]);
  const notes = [{ id: fixer.context.findings[0].id, note: "The spec asks for one." }];
  await fixer.finish({}, { notes, unchanged: true });
  await row("Why a text file?").getByText("Replied").waitFor();
  await row("Why a text file?").getByText("No change").waitFor();
  await row("Check failed: lint").getByText("Still fails").waitFor();
  expect([await toggle.isChecked(), answersOn(remote).length]).toEqual([true, 1]);
  remote.comment({ author: "writer", body: "Add a changelog" });
  await act("look");
  await page.getByText("has had all its rounds").first().waitFor();
  await row("Add a changelog").getByText("New").waitFor();
  await toggle.click();
  await eventually(async () => expect(await act("watcher")).toEqual({ watching: false }));

  rig.on.reviewer = null;
  await button(row("Check failed: lint"), "Try again").click();
  await (await rig.started("fixer")).finish({ "a.txt": "A\n" });
  await rig.started("reviewer");
  await page.getByRole("tab", { name: /^Review/ }).click();
  await button(page, "More").last().click();
  await page.getByRole("menuitem", { name: "Reject these changes" }).click();
  await button(page, "Reject").click();
  const status = await rig.statusWhen(({ state }) => state === "done");
  expect(rig.git("rev-parse", status.branch)).toBe(commit);
});
