import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, seriousAxeFindings, signIn } from "../rig/browser";
import { writesOwnFile } from "../rig/rig";
import { banner, button, openApp } from "./run-rig";

let browser: Awaited<ReturnType<typeof launchBrowser>>;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const plan = (...ids: string[]) => ({
  spec: "# Export notes\n\nAs CSV.",
  tasks: ids.map((id) => ({ id, title: `Add ${id}`, content: `Build ${id}.` })),
});

test("a sentence on Home becomes a plan that is sent back, edited, saved and approved", async () => {
  const { rig, manager, page } = await openApp(browser, {
    config: { review: false, validate: "true" },
    on: { worker: writesOwnFile },
  });
  await signIn(page, manager, "/settings/");
  await page.getByLabel("Agents at once").fill("1");
  await button(page, "Save limits").click();
  await page.getByText("0 in use").waitFor();
  expect((await rig.weft("limits", "--json")).json.agents).toBe(1);

  await page.getByRole("link", { name: "Home" }).first().click();
  await page.getByLabel("Describe the change").fill("Add an export");
  await button(page, "Build it").click();
  // Its commands have yet to be approved.
  await page.getByLabel("I approve these commands").click();
  expect(await seriousAxeFindings(page)).toEqual([]);
  await button(page, "Start run").click();
  await (await rig.started("planner")).finish({}, plan("a", "b"));

  await button(page, "Ask for another").click();
  await page.getByLabel("What should change").fill("Use c");
  await button(page, "Send it back").click();
  await (await rig.started("planner")).finish({}, plan("a", "c"));
  await page.getByRole("heading", { name: "Add c" }).waitFor();
  await button(page, "Edit the spec").click();
  await page.getByLabel("Spec, in Markdown").fill("# Export notes\n\nAs TSV.");
  await button(page, "Save spec").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await seriousAxeFindings(page)).toEqual([]);
  await button(page, "Save as files").click();
  await button(page, "Save").click();
  await page.getByText("Saved in").first().waitFor();
  expect(rig.read("specs/export-notes/spec.md")).toContain("As TSV.");

  await button(page, "Approve the plan").click();
  await banner(page).getByText("Applied to feature/add-an-export-").waitFor();
  expect(rig.landed((await rig.status()).target)).toEqual(["a", "c"]);
}, 240_000);
