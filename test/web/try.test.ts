import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchBrowser, loseNextReply, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { startManager } from "../rig/manager";
import { eventually } from "../rig/rig";
import { finishSpending, installAs, spend } from "../rig/spending-agent";
import { PLAIN_SHELL } from "../rig/terminal";
import { fixPass, page as pageText, productInReview } from "../try/product";
import { banner, button, node, openApp } from "./run-rig";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

/** What a previewed page comes back with when it turns to the manager. */
function whatPreviewReaches(preview: Page, manager: string, terminal: string) {
  return preview.evaluate(
    async ([manager, terminal]) => {
      const read = (init) =>
        fetch(`${manager}/api/workspaces`, init).then(
          () => "read",
          () => "refused",
        );
      const socket = new WebSocket(manager.replace("http", "ws") + terminal);
      const socketEnd = await new Promise((resolve) => {
        socket.onopen = () => resolve("open");
        socket.onerror = () => resolve("refused");
      });
      const popup = window.open(manager);
      // The handle is cut as the manager's page arrives.
      while (!popup.closed) await new Promise((resolve) => setTimeout(resolve, 20));
      return {
        opener: window.opener,
        referrer: document.referrer,
        cookie: document.cookie,
        stored: localStorage.length + sessionStorage.length,
        withCredentials: await read({ credentials: "include" }),
        withHeader: await read({ headers: { Authorization: "Bearer guessed" } }),
        socket: socketEnd,
      };
    },
    [manager, terminal],
  );
}

test("one click gives a terminal and the product, which cannot reach the manager's session", async () => {
  const { rig, status } = await productInReview();
  const env = { ...rig.env, ...PLAIN_SHELL };
  const manager = await startManager({ cwd: rig.root, home: rig.env.WEFT_HOME, env });
  onTestFinished(manager.stop);
  const [{ id: workspace }] = await manager.api("/api/workspaces");
  const base = `/api/workspaces/${workspace}`;
  const page = await newPage(browser, { expectedErrors: [/CORS|ERR_|WebSocket|status of 40/] });
  // On the preview's own host name, only the port sets the manager apart.
  const site = { ...manager, url: manager.url.replace("127.0.0.1", "localhost") };
  await signIn(page, site, `/run/?workspace=${workspace}&run=${status.id}&tab=review`);
  const opens = async (click) =>
    (await Promise.all([page.context().waitForEvent("page"), click()]))[0];

  await loseNextReply(page, "open-tryout");
  const preview = await opens(() => button(page, "Try it").click());
  await preview.getByText("first").waitFor();
  const url = preview.url();
  await page.getByRole("link", { name: url }).waitFor();
  await page.getByText("ready>").waitFor();
  await page.locator(".xterm").click();
  await page.keyboard.type("cat deps/deps.txt page.html | tr -d '\\n'\n");
  await page.getByText("1firstend").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);

  const { tryout } = await manager.api(`${base}/open-tryout`, { preview: "start" });
  expect([tryout.preview.url, await manager.api(`${base}/terminals`)]).toEqual([
    url,
    [tryout.terminal],
  ]);
  expect(
    await whatPreviewReaches(preview, site.url, `${base}/terminals/${tryout.terminal.id}`),
  ).toEqual({
    opener: null,
    referrer: "",
    cookie: "",
    stored: 0,
    withCredentials: "refused",
    withHeader: "refused",
    socket: "refused",
  });
  expect(tryout.preview.output).toContain("Mozilla");
  expect(tryout.preview.output).not.toMatch(/cookie|authorization|workspace/i);

  const tip = await fixPass(rig, { "page.html": pageText("second") });
  await page.getByText(tip.slice(0, 8)).waitFor();
  await eventually(async () => expect(await (await fetch(url)).text()).toContain("second"));

  // A command that the run was not started with waits for approval.
  rig.configure({ preview: "echo No such module; exit 3" });
  await page.getByRole("list", { name: "Commands" }).getByText("echo No such module").waitFor();
  const unapproved = await manager.request(`${base}/open-tryout`, { preview: "restart" });
  expect((await unapproved.json()).error.code).toBe("commands-not-approved");
  const waiting = await opens(() => button(page, "Approve and start").click());
  for (const tab of [page, waiting]) {
    await tab.getByRole("alert").getByText("exited with code 3 before it answered").waitFor();
    await tab.getByRole("log").getByText("No such module").waitFor();
  }

  rig.configure({ preview: "node server.js" });
  await button(page, "Restart").click();
  await waiting.getByText("second").waitFor();
  await button(page, "Leave").click();
  await page.getByText("Try the result").waitFor();
  await eventually(() => expect(fetch(url)).rejects.toThrow());
  expect(await manager.api(`${base}/terminals`)).toEqual([]);

  const last = await opens(() => button(page, "Try it").click());
  await last.getByText("second").waitFor();
  await page.route("**/tryout?*", (route) => route.abort());
  await page.getByRole("tabpanel").getByText("The manager does not answer.").waitFor();
  await manager.stop();
  await expect(fetch(last.url())).rejects.toThrow();
});

test("Start run says what a run will take, and its cost rises while an agent works", async () => {
  const { rig, manager, workspace, page } = await openApp(browser, {
    tasks: { a: [] },
    config: { provider: "opencode", review: false },
  });
  installAs(rig, "opencode");
  const estimate = page.getByRole("region", { name: "Estimate" });
  await signIn(page, manager, `/start/?workspace=${workspace}`);
  await estimate.getByText("1 agent call, plus any repairs and fixes.").waitFor();
  await estimate.getByText("No history yet").waitFor();

  const run = rig.start();
  const agent = await rig.started("a");
  await page.goto(`${manager.url}/run/?workspace=${workspace}&run=${(await rig.status()).id}`);
  await node(page, "a", "running").click();
  spend(agent, 0.25);
  await page.getByRole("complementary").getByText("1.2K tokens · $0.25").waitFor();
  await finishSpending(agent, 0.5);
  await banner(page).getByText("Applied to main").waitFor();
  await page.locator("main header").getByText("$0.75").waitFor();
  await run.ended;

  rig.plan({ a: [], b: [], c: [] });
  await page.goto(`${manager.url}/start/?workspace=${workspace}`);
  await estimate.getByText(/Going by 1 earlier run here: .* and about \$1\.50\./).waitFor();
  const [text, { json }] = await Promise.all([
    rig.weft("plan", "tasks"),
    rig.weft("plan", "tasks", "--json"),
  ]);
  expect(text.stdout).toMatch(/2 agent calls.*\nGoing by 1 earlier run/);
  expect(json.estimate).toMatchObject({ agentCalls: 2, costUsd: { low: 1.5, high: 1.5 } });
});
