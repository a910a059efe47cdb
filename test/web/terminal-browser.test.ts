import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { startManager, type TestManager } from "../rig/manager";
import { PATIENT, PLAIN_SHELL } from "../rig/terminal";
import { type Checkout, makeCheckout } from "./checkout";

let checkout: Checkout;
let manager: TestManager;
let browser: Browser;
let route: string;

beforeAll(async () => {
  checkout = makeCheckout();
  [manager, browser] = await Promise.all([
    startManager({ cwd: checkout.root, env: PLAIN_SHELL }),
    launchBrowser(),
  ]);
  route = `/workspace/?id=${(await manager.api("/api/workspaces"))[0].id}`;
});

afterAll(async () => {
  await browser.close();
  await manager.stop();
  checkout.remove();
});

const screen = (page: Page) => page.locator(".xterm-rows");
const shows = (page: Page, text: string | RegExp) => screen(page).getByText(text).first().waitFor();

async function run(page: Page, command: string) {
  await page.keyboard.insertText(command);
  await page.keyboard.press("Enter");
}

async function newShell(page: Page) {
  const terminals = () => manager.api(`/api/workspaces/${route.split("=")[1]}/terminals`);
  const count = (await terminals()).length;
  await page.getByRole("button", { name: "New terminal" }).click();
  await expect.poll(terminals, PATIENT).toHaveLength(count + 1);
  const { label } = (await terminals()).at(-1);
  await page.getByRole("tab", { name: label, exact: true, selected: true }).waitFor();
  await shows(page, "ready>");
}

async function pageWithShell(options = {}) {
  const page = await newPage(browser, options);
  await signIn(page, manager, route);
  await newShell(page);
  return page;
}

/** Runs `before`, then records all that the program is sent, up to a full stop typed by `act`. */
async function keysReceived(page: Page, before: string, act: () => Promise<void>) {
  const file = path.join(checkout.root, "keys");
  rmSync(file, { force: true });
  await run(page, `clear; stty raw -echo; printf '${before}listen%s' ing; cat > keys`);
  await shows(page, "listening");
  await act();
  await page.keyboard.press(".");
  const received = () => (existsSync(file) ? readFileSync(file, "utf8") : "");
  await expect.poll(received, PATIENT).toMatch(/\.$/);
  return received().slice(0, -1);
}

test("colour and Unicode survive a reload and a change of tab, and can be searched", async () => {
  const page = await pageWithShell();
  await run(page, "printf '\\033[38;2;200;0;0m%s\\033[0m 日本語\\n' crim''son; seq 200");
  await shows(page, /^200$/);
  await newShell(page);
  await page.getByRole("tab", { name: "Shell", exact: true }).click();
  await shows(page, /^200$/);
  await page.reload();
  await shows(page, /^200$/);

  await page.keyboard.press("Control+Shift+F");
  await page.getByLabel("Text to find").fill("crimson 日本語");
  await page.getByText("1 of 1").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
  await page.keyboard.press("Escape");
  const colour = () =>
    screen(page)
      .getByText("crimson")
      .evaluate((it) => getComputedStyle(it).color);
  await screen(page).click({ force: true });
  await expect.poll(colour, PATIENT).toBe("rgb(200, 0, 0)");

  await page.keyboard.press("Control+Shift+ArrowUp");
  expect(await page.locator(":focus").getAttribute("role")).toBe("tab");
});

test("a clicked tab takes the keyboard, and coming back shows the terminal that was in use", async () => {
  const page = await pageWithShell();
  const inUse = page.getByRole("tab", { selected: true, name: /^Shell/ });
  const name = await inUse.innerText();
  await run(page, "echo sleep''ing; sleep 600");
  await shows(page, "sleeping");
  await newShell(page);
  await run(page, "exit");
  await page.getByRole("tab", { name: "ended" }).waitFor();

  const tab = page.getByRole("tab", { name, exact: true });
  await tab.click();
  await shows(page, "sleeping");
  await tab.click();
  await page.keyboard.press("Control+C");
  await shows(page, "^C");
  await page.goto(manager.url + route);
  await shows(page, "sleeping");
});

test("the program's size follows the window", async () => {
  onlyInLongSuite();
  const page = await pageWithShell();
  const rows = () => screen(page).locator("> div").count();
  await expect.poll(rows, PATIENT).toBeGreaterThan(35);
  await page.setViewportSize({ width: 700, height: 400 });
  await expect.poll(rows, PATIENT).toBeLessThan(20);
  await run(page, "stty size");
  await shows(page, new RegExp(`^${await rows()} \\d+$`));
});

test("after a reload a paste is still bracketed, and Shift+Enter makes a new line", async () => {
  onlyInLongSuite();
  const page = await pageWithShell({ permissions: ["clipboard-read", "clipboard-write"] });
  const keys = await keysReceived(page, "\\033[?2004h", async () => {
    await page.reload();
    await shows(page, "listening");
    await page.evaluate(() => navigator.clipboard.writeText("one\ntwo\x1b[201~\nthree"));
    await page.keyboard.press("ControlOrMeta+Shift+V");
    await page.keyboard.press("Shift+Enter");
  });
  expect(keys).toBe("\x1b[200~one\rtwo[201~\rthree\x1b[201~\x1b\r");
});

test("with two tabs open, each query gets one answer and none arrives as typing", async () => {
  onlyInLongSuite();
  const page = await pageWithShell({ colorScheme: "dark" });
  const second = await page.context().newPage();
  await second.goto(page.url());
  await shows(second, "ready>");
  const queries =
    "\\033[H\\033[c\\033[>c\\033[6n\\033[?6n\\033[?25$p\\033P$qm\\033\\\\\\033]11;?\\007";
  const keys = await keysReceived(page, queries, async () => {
    await shows(second, "listening");
    await second.keyboard.press("x");
    const file = path.join(checkout.root, "keys");
    await expect.poll(() => readFileSync(file, "utf8"), PATIENT).toMatch(/x$/);
  });
  expect(keys.replaceAll("\x1b", "^")).toBe(
    "^[?1;2c^[>0;276;0c^[1;1R^[?1;1R^[?25;1$y^P1$r0m^\\^]11;rgb:1313/1414/1818^\\x",
  );
});

test("Ctrl+C stops `yes` with only a small backlog left to draw", async () => {
  onlyInLongSuite();
  const page = await newPage(browser);
  let sent = 0;
  let drawn = 0;
  let largestBacklog = 0;
  page.on("websocket", (socket) => {
    socket.on("framereceived", ({ payload }) => {
      if (typeof payload !== "string") sent += payload.length;
      largestBacklog = Math.max(largestBacklog, sent - drawn);
    });
    socket.on("framesent", ({ payload }) => {
      if (typeof payload === "string") drawn += JSON.parse(payload).bytes ?? 0;
    });
  });
  await signIn(page, manager, route);
  await newShell(page);
  await run(page, "yes");
  await expect.poll(() => sent, PATIENT).toBeGreaterThan(1_500_000);
  await page.keyboard.press("Control+C");
  await shows(page, "ready>");
  expect(largestBacklog).toBeLessThan(400_000);
});

test("terminal output opens only http links, and cannot touch the clipboard", async () => {
  const page = await pageWithShell({ permissions: ["clipboard-read", "clipboard-write"] });
  await page.evaluate(() => {
    Object.assign(window, { opened: [] });
    window.open = (url) => void window.opened.push(url);
    return navigator.clipboard.writeText("mine");
  });
  const link = (url: string, text: string) => `\\033]8;;${url}\\007${text}\\033]8;;\\007\\r\\n`;
  const output = [
    `\\033]52;c;${btoa("theirs")}\\007\\033]52;c;?\\007`,
    link("javascript:void(0)", "script-link"),
    link("file:///tmp/", "file-link"),
    link(`${manager.url}/named`, "web-link"),
    `${manager.url}/bare\\r\\n`,
  ];
  const keys = await keysReceived(page, output.join(""), async () => {
    for (const text of ["script-link", "file-link", "web-link", "/bare"]) {
      await screen(page).getByText(text).click({ force: true, delay: 50 });
    }
  });
  expect(keys).toBe("");
  expect(await page.evaluate("opened")).toEqual([`${manager.url}/named`, `${manager.url}/bare`]);
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("mine");
});

test("a spec opens beside the terminal and follows each save; tasks show graph and faults", async () => {
  const page = await pageWithShell();
  const pane = page.getByRole("complementary", { name: "Spec and tasks" });
  expect(await pane.count()).toBe(0);
  await run(page, "printf '# CSV export\\n' > PRD.md");
  await pane.getByRole("heading", { name: "CSV export" }).waitFor();
  // Editors save by writing another file and renaming it.
  checkout.write("PRD.tmp", "\ufeff# Invoice export\r\n\r\n- [ ] Quotes **commas**\r\n");
  renameSync(path.join(checkout.root, "PRD.tmp"), path.join(checkout.root, "PRD.md"));
  await pane.getByRole("heading", { name: "Invoice export" }).waitFor();

  const task = (id: string, content: string, dependencies: string[]) =>
    checkout.write(`tasks/${id}.json`, JSON.stringify({ id, content, dependencies }));
  checkout.write("tasks/1.json", '{ "id": "1", ');
  await pane.getByRole("list", { name: "Faults" }).getByText("tasks/1.json").waitFor();
  task("1", "Write the serializer", []);
  task("2", "Add the button", ["9"]);
  await pane.getByRole("list", { name: "Faults" }).getByText("tasks/2.json").waitFor();
  await pane.getByText("Write the serializer").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
  task("2", "Add the button", ["1"]);
  await pane.getByText("2 tasks").waitFor();
  expect(await pane.getByRole("list", { name: "Faults" }).count()).toBe(0);

  await pane.getByRole("button", { name: "PRD.md" }).click();
  await page.getByLabel("Path").fill("README.md");
  await page.keyboard.press("Enter");
  await pane.getByRole("heading", { name: "Shop" }).waitFor();
});
