import type { Locator, Page } from "playwright-core";
import { onTestFinished } from "vitest";
import { startManager } from "../rig/manager";
import { eventually, type Rig } from "../rig/rig";
import { button } from "./run-rig";

/** A manager for the rig's repository, which `restart` brings back on the same port. */
export async function managerFor(rig: Rig) {
  const options = { cwd: rig.root, home: rig.env.WEFT_HOME, env: rig.env };
  const app = {
    manager: await startManager(options),
    async restart(meanwhile: () => Promise<unknown>) {
      await app.manager.stop();
      await meanwhile();
      const args = ["--port", new URL(app.manager.url).port];
      app.manager = await startManager({ ...options, args });
    },
  };
  onTestFinished(() => app.manager.stop());
  return app;
}

export function openView(page: Page, name: "Files" | "Comments") {
  return page.getByRole("button", { name: new RegExp(`^${name}`) }).click();
}

export function fileHeader(page: Page, path: string) {
  return page.getByRole("group", { name: path, exact: true });
}

export function fileDiff(page: Page, path: string) {
  return page.locator("diffs-container", { has: fileHeader(page, path) });
}

export function card(page: Page, id: string) {
  return page.getByRole("article", { name: new RegExp(` ${id}$`) });
}

export function goToFile(page: Page, name: string) {
  return page.getByRole("list", { name: "Changed files" }).getByText(name, { exact: true }).click();
}

/** Presses the + beside a line, and drags it to `last` for a range. */
export async function pressPlus(file: Locator, first: number, { last = first, old = false } = {}) {
  const kind = old
    ? '[data-line-type="change-deletion"]'
    : ':not([data-line-type="change-deletion"])';
  const number = (line: number) => file.locator(`[data-column-number="${line}"]${kind}`).last();
  const { mouse } = file.page();
  const lines = last === first ? first : `${first}-${last}`;
  const name = new RegExp(`^Comment on .*:${lines}( \\(old version\\))?$`);
  const box = file.getByRole("textbox", { name });
  // The + follows the pointer's moves, and is gone if the file is drawn again, as when its colours
  // arrive. A hand never rests that still.
  await eventually(async () => {
    if (await box.isVisible()) return;
    await mouse.move(0, 0);
    await number(last).hover();
    await number(first).hover();
    await button(file, "Comment on this line").hover({ timeout: 3000 });
    await mouse.down();
    if (last !== first) await number(last).hover();
    await mouse.up();
    await box.waitFor({ timeout: 5000 });
  });
}

export function commentBox(page: Page, place: string) {
  return page.getByRole("textbox", { name: `Comment on ${place}`, exact: true });
}

export async function addComment(page: Page, place: string, text: string) {
  const box = commentBox(page, place);
  await box.fill(text);
  await box.press("Control+Enter");
  await box.waitFor({ state: "detached" });
}

export async function confirm(page: Page, opener: string, confirmation: string) {
  await button(page, opener).click();
  await button(page.getByRole("dialog"), confirmation).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}
