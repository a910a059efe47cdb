import { writeFileSync } from "node:fs";
import path from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { edited, JS, replacing } from "../proof/projects";
import { launchBrowser, seriousAxeFindings } from "../rig/browser";
import { resultBlock, writeFiles } from "../rig/steered";
import { banner, button, node, openApp, openTab } from "./run-rig";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

/** What Claude Code prints for a tester that tries one command, and gives up. */
const GIVING_UP = [
  {
    type: "assistant",
    message: {
      content: [{ type: "tool_use", id: "1", name: "Bash", input: { command: "npm start" } }],
    },
  },
  {
    type: "user",
    message: {
      content: [{ type: "tool_result", tool_use_id: "1", content: "Crash", is_error: true }],
    },
  },
  {
    type: "result",
    is_error: false,
    result: resultBlock({ couldNotRun: true, summary: "The app crashes on start." }),
  },
];

test("the page shows what the proof found, who judged it, and what the tester really ran", async () => {
  const edits = [
    replacing("code", "a + b", "a - b"),
    replacing("tests", 'test("adds"', 'test.skip("adds"'),
  ];
  const verdicts = [{ id: "f2", fixed: true, evidence: "The spec asks for a difference." }];
  const { rig, page, watchRun } = await openApp(browser, {
    tasks: { a: [] },
    files: JS.files,
    config: { validate: `node ${JS.tests}`, roles: { tester: { provider: "claude" } } },
    on: {
      worker: (agent) => agent.finish(edited(JS, edits)),
      reviewer: (agent) => agent.approve({ verdicts }),
    },
  });
  const bin = path.join(rig.folder, "bin");
  writeFiles(bin, { stream: GIVING_UP.map((event) => `${JSON.stringify(event)}\n`).join("") });
  writeFileSync(path.join(bin, "claude"), `#!/bin/sh\ncat ${bin}/stream\n`, { mode: 0o755 });
  rig.env.PATH = `${bin}:${rig.env.PATH}`;
  await watchRun();

  await banner(page).getByText("It says: The app crashes on start.").waitFor();
  await node(page, "weft:tester", "partial").getByText("Could not run the product").waitFor();
  await node(page, "weft:proof", "partial").click();
  const panel = page.getByRole("complementary", { name: "Proof" });
  await panel.getByText('the test "adds" is skipped').waitFor();
  await button(panel, "Log").first().click();
  await panel.getByText("The old tests fail on the result, so behaviour changed.").waitFor();
  await button(panel, "Close the panel").click();
  await panel.waitFor({ state: "detached" });

  await openTab(page, "Findings");
  for (const text of [
    "Justified",
    verdicts[0].evidence,
    "The tester could not run the product",
    "npm start",
  ]) {
    await page.getByText(text, { exact: true }).waitFor();
  }
  await page.getByRole("heading", { name: "Unjudged" }).waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
});
