import { appendFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, seriousAxeFindings } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { eventually, writesOwnFile } from "../rig/rig";
import { banner, button, node, openApp, openTab } from "./run-rig";

let browser: Awaited<ReturnType<typeof launchBrowser>>;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const LAYOUTS = 'performance.getEntriesByName("graph-layout").length';

async function transcriptOf(rig, task: string) {
  const { id, tasks } = await rig.status();
  const attempt = tasks.find((each) => each.id === task).attempts.at(-1);
  return path.join(rig.root, ".git/weft/runs", id, attempt.id, "transcript.jsonl");
}

test("a run is followed, stopped, resumed, retried and skipped, and laid out only once", async () => {
  const { rig, page, watchRun } = await openApp(browser, {
    tasks: { api: [], ui: ["api"], docs: ["ui"] },
    config: { attempts: 1 },
  });
  await watchRun();
  const panel = page.getByRole("complementary");
  const dialog = page.getByRole("dialog");
  const api = await rig.started("api");
  await page.getByText("Ungated", { exact: true }).waitFor();
  await node(page, "api", "running").click();
  api.print("Reading the routes\n");
  await panel.getByRole("region", { name: "Log" }).getByText("Reading the routes").waitFor();
  await node(page, "api").getByText("Reading the routes").waitFor();
  api.write({ "api.js": "export const halfDone = true;\n" });
  await openTab(panel, "Changes");
  await panel.getByText("halfDone").waitFor();
  expect(rig.git("-C", api.cwd, "status", "--porcelain")).toBe("?? api.js");

  await button(page, "Stop").click();
  await button(dialog, "Stop run").click();
  await node(page, "api", "stopped").waitFor();
  await button(panel, "Edit").click();
  await dialog.getByLabel("Title").fill("Serve the API");
  await button(dialog, "Save task").click();
  await page.getByText("The run stays stopped").first().waitFor();
  expect(await rig.status()).toMatchObject({ state: "interrupted", pid: null });
  rig.configure({ attempts: 1, setup: "echo prepared" });
  await button(banner(page), "Resume").click();
  await dialog.getByRole("list", { name: "Commands" }).getByText("echo prepared").waitFor();
  await button(dialog, "Approve and resume").click();
  const resumed = await rig.started("api");
  expect(resumed.read("api.js")).toContain("halfDone");

  await resumed.exit(1, "Out of ideas\n");
  await banner(page).getByText("Task api failed.").waitFor();
  await openTab(panel, "Log");
  await panel.getByText("Out of ideas").waitFor();
  await panel.getByText("Cost unknown").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
  await button(panel, "Retry").click();
  await dialog.getByLabel("Model").fill("bigger");
  await button(dialog, "Retry").click();
  await (await rig.started("api")).finish();
  await panel.getByText("steered (bigger)").waitFor();

  await node(page, "ui", "running").click();
  await button(panel, "Skip").click();
  await dialog.getByText("what needs it (docs)").waitFor();
  await button(dialog, "Skip task").click();
  await node(page, "weft:apply", "done").waitFor();
  expect(rig.landed("main")).toEqual(["api"]);
  expect(await node(page, "docs").getAttribute("data-state")).toBe("skipped");
  expect(await page.evaluate(LAYOUTS)).toBe(1);
}, 240_000);

test("two tasks are joined, and one is handed in unchanged", async () => {
  onlyInLongSuite();
  const { rig, page, watchRun } = await openApp(browser, {
    tasks: { a: ["c"], b: ["c"], c: [] },
    config: { review: false },
  });
  await watchRun();
  await rig.started("c");
  rig.on.worker = writesOwnFile;
  await node(page, "a").click();
  await button(page, "Edit").click();
  await page.getByLabel("Land together with").selectOption("b");
  await button(page, "Save task").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await rig.weft("takeover", "c", "--no-exec");

  await button(banner(page), "Go to the task").click();
  await page.getByLabel("Nothing needed changing").check();
  await button(page, "Hand in").click();
  await banner(page).getByText("Applied to main.").waitFor();
  expect(rig.git("log", "-1", "--format=", "--name-only", "main")).toBe("a.txt\nb.txt");
}, 240_000);

test("after a lost connection the page catches up from the last event it saw", async () => {
  onlyInLongSuite();
  const { rig, page, watchRun } = await openApp(
    browser,
    { tasks: { a: [], b: ["a"] } },
    { expectedErrors: [/net::ERR_/] },
  );
  // Keeps a handle on each event stream, so that the test can cut it as a network would.
  await page.addInitScript(`
    const plainFetch = fetch;
    window.fetch = (url, options) => {
      if (!String(url).includes("/events?")) return plainFetch(url, options);
      window.wire = new AbortController();
      return plainFetch(url, { ...options, signal: AbortSignal.any([options.signal, wire.signal]) });
    };`);
  await watchRun();
  await node(page, "a", "running").waitFor();
  await page.context().setOffline(true);
  await page.evaluate("wire.abort()");
  await page.getByText("Not live.").waitFor();

  await (await rig.started("a")).finish({ "a.txt": "a\n" });
  await rig.started("b");
  expect(await node(page, "a").getAttribute("data-state")).toBe("running");
  const reconnect = page.waitForResponse(/\/events\?after=[1-9]/);
  await page.context().setOffline(false);
  await reconnect;
  await node(page, "a", "done").waitFor();
  await node(page, "b", "running").waitFor();
  expect(await node(page, "b").textContent()).not.toContain("attempt 2");

  const { pid } = await rig.status();
  expect(pid).toBeGreaterThan(1);
  process.kill(pid, "SIGKILL");
  await button(banner(page), "Resume").waitFor();
  await node(page, "b", "stopped").click();
  await button(page, "Open terminal").click();
  await page.getByRole("tab", { name: "Task b" }).waitFor();
});

test("a 100 MB log opens at its end, and 500 tasks draw only what is in view", async () => {
  onlyInLongSuite();
  const needs = (index: number) => (index === 0 ? [] : [`t${Math.floor((index - 1) / 3)}`]);
  const tasks = Object.fromEntries(
    Array.from({ length: 500 }, (_, index) => [`t${index}`, needs(index)]),
  );
  const { rig, page, watchRun } = await openApp(browser, { tasks });
  await watchRun();
  await rig.started("t0");
  const line = (text: string) => `${JSON.stringify({ type: "output", text })}\n`;
  const filler = line(`${"chatter ".repeat(10)}\n`.repeat(120));
  const log = await transcriptOf(rig, "t0");
  appendFileSync(
    log,
    filler.repeat(10_000) + line("An earlier line\n") + filler.repeat(30) + line("The last line\n"),
  );

  await node(page, "t0", "running").click();
  const shown = page.getByRole("region", { name: "Log" });
  await shown.getByText("The last line").waitFor();
  expect(await shown.textContent()).not.toContain("An earlier line");
  await button(shown, "Show earlier").click();
  await shown.getByText("An earlier line").waitFor();
  expect(await page.locator("[data-node]").count()).toBeLessThan(100);
  await page.getByRole("img", { name: "Map of the whole graph" }).waitFor();

  await button(page, "Close the panel").click();
  await openTab(page, "List");
  // The graph has a t0 too, until the list has replaced it.
  await page.getByRole("list", { name: "Tasks and steps" }).waitFor();
  await node(page, "t0").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.getByRole("complementary").getByText("Waits for t0").waitFor();
});

test("markup in everything an agent writes stays text", async () => {
  onlyInLongSuite();
  const markup = (name: string) =>
    `<img src=/injected onerror=alert(1)>${name}<script>alert(1)</script>`;
  const { rig, page, watchRun } = await openApp(browser, {
    tasks: { a: { title: markup("title"), content: `${markup("content")}\n\n![x](/injected)` } },
    config: { humanReview: true },
    on: { reviewer: null, tester: null },
  });
  rig.write({
    "tasks/test-plan.json": JSON.stringify({
      cases: [
        {
          id: "c",
          title: markup("case"),
          steps: ["Open it."],
          expected: "It opens.",
          priority: "must",
        },
      ],
    }),
  });
  const injected: string[] = [];
  page.on(
    "request",
    (request) => request.url().endsWith("/injected") && injected.push(request.url()),
  );
  page.on("dialog", (alert) => injected.push(alert.message()));
  await watchRun();

  const worker = await rig.started("a");
  const entries = [
    { type: "text", text: markup("message") },
    { type: "tool-call", id: "1", name: "Bash", summary: markup("tool"), input: "" },
  ];
  appendFileSync(
    await transcriptOf(rig, "a"),
    entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""),
  );
  worker.print(markup("output"));
  await worker.finish({ "<b>.txt": `${markup("code")}\n` }, { summary: markup("summary") });
  await (await rig.started("reviewer")).approve({
    findings: [
      { severity: "minor", title: markup("finding"), detail: markup("detail"), file: "<b>.txt" },
    ],
  });
  const tester = await rig.started("tester");
  const evidence = (name: string) => path.join(tester.env.WEFT_EVIDENCE, name);
  writeFileSync(evidence("page.svg"), markup("svg"));
  await page.screenshot({
    path: evidence("shot.png"),
    clip: { x: 0, y: 0, width: 40, height: 40 },
  });
  await tester.approve({
    cases: [{ id: "c", result: "pass", evidence: `${markup("evidence")} shot.png` }],
  });
  await banner(page).getByText("waits for your review").waitFor();

  const panel = page.getByRole("complementary");
  const shows = async (...names: string[]) => {
    for (const name of names) await page.getByText(markup(name)).first().waitFor();
  };
  await node(page, "a").click();
  await shows("title", "message", "tool", "output", "summary");
  await openTab(panel, "Changes");
  await shows("code");
  await openTab(panel, "Task");
  await shows("content");
  await button(page, "Close the panel").click();
  await openTab(page, "Findings");
  await shows("finding", "detail", "case", "evidence");
  const screenshot = button(page, "shot.png").locator("img");
  await eventually(async () =>
    expect(await screenshot.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(40),
  );
  await button(page, "page.svg").click();
  await shows("svg");
  await page.keyboard.press("Escape");

  await button(banner(page), "Review").click();
  await button(page, "Approve").click();
  await button(page.getByRole("dialog"), "Approve").click();
  await banner(page).getByText("Applied to main.").waitFor();
  expect(injected).toEqual([]);
}, 240_000);
