import { readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import which from "which";
import { flatten } from "@/lib/run/flat";
import { fold } from "@/lib/run/fold";
import { perform } from "@/server/operations/define";
import { listRuns, runStatusOperation } from "@/server/operations/runs/inspect-run";
import { CHECKPOINT_EVERY } from "@/server/store/checkpoints";
import { openRun } from "@/server/store/open-run";
import { RunLog } from "@/server/store/run-log";
import { send } from "@/server/store/send";
import { launchBrowser } from "../rig/browser";
import { codeLoadedBy } from "../rig/loaded-code";
import { onlyInLongSuite } from "../rig/long";
import { CLI, createRig } from "../rig/rig";
import { chain, independent } from "./graphs";
import { createProject } from "./project";
import { watchRun } from "./watched-run";

/** Making and setting up a worktree is paid once per slot, and the look at the branch every five seconds. The look at the checkout is only for jobs without a sandbox. */
const NOT_PER_TASK =
  / worktree (add|remove) | --absolute-git-dir| fast-import | config --(local|list) |refname:short|refs\/weft\/pins| status --porcelain (?!.*--ignored)| rev-parse --quiet .*refs\/heads\/graph\//;

async function gitCalls(tasks) {
  const { rig, weft } = await createProject(tasks, { config: { setup: "true", validate: "true" } });
  const shim = `#!/bin/sh\necho "$*" >>"$0.calls"\nexec "${which.sync("git")}" "$@"\n`;
  writeFileSync(path.join(rig.folder, "git"), shim, { mode: 0o755 });
  rig.env.PATH = `${rig.folder}:${rig.env.PATH}`;
  await weft(["tasks"]);
  const calls = readFileSync(path.join(rig.folder, "git.calls"), "utf8").split("\n");
  expect(rig.landed("main")).toHaveLength(tasks.length);
  return calls.filter((call) => !NOT_PER_TASK.test(call)).length;
}

test("a gated task with setup takes 21 git calls, and one more if others landed meanwhile", async () => {
  const [one, inChain, beside] = await Promise.all(
    [chain(1), chain(13), independent(13)].map(gitCalls),
  );
  // A slow run makes a few calls that go by the clock.
  const perTask = (calls) => Math.round((calls - one) / 12);
  expect(perTask(inChain)).toBe(21);
  expect(beside).toBeGreaterThan(inChain);
  expect(perTask(beside)).toBeLessThanOrEqual(22);
});

async function eventsRead(action) {
  const reads = vi.spyOn(RunLog.prototype, "eventsAfter");
  try {
    await action();
    return reads.mock.results.flatMap(({ value }) => value).length;
  } finally {
    reads.mockRestore();
  }
}

/** A second log on the same database stands for another process. */
const elsewhere = (log) => new RunLog(log.database, log.checkpoints, log.id);

test("an operation reads only the events that its process has not seen", async () => {
  const { rig, run } = await createProject(chain(3));
  await run();
  const context = {
    cwd: rig.root,
    actor: { kind: "person" },
    signal: new AbortController().signal,
    progress() {},
  };
  const status = () => perform(runStatusOperation, {}, context);

  const first = await eventsRead(status);
  const { log } = await openRun(rig.root);
  expect(first).toBe(log.read().seq);
  expect(await eventsRead(status)).toBe(0);
  expect(await eventsRead(() => perform(listRuns, {}, context))).toBe(0);
  expect(await eventsRead(() => send(log, { type: "notice", text: "Hi.", work: null }))).toBe(0);

  send(elsewhere(log), {
    type: "notice",
    text: "Hello.",
    work: null,
  });
  expect(await eventsRead(status)).toBe(1);
});

test("a process that opens a long run reads only the events after its checkpoint", async () => {
  onlyInLongSuite();
  const { rig, run } = await createProject(chain(3));
  await run();
  const { log } = await openRun(rig.root);
  while (log.read().seq < 2 * CHECKPOINT_EVERY + 7) {
    send(log, { type: "notice", text: `Number ${log.read().seq}.`, work: null });
  }
  const whole = flatten(fold(null, log.eventsAfter(0)));
  const opening = () => eventsRead(() => expect(flatten(elsewhere(log).read())).toEqual(whole));
  expect(await opening()).toBe(7);
  expect((await rig.status()).notices).toEqual(whole.notices.map(({ text }) => text));

  const { rules } = log.database.prepare("SELECT rules FROM checkpoints").get();
  log.database.exec("UPDATE checkpoints SET rules = 'of another build'");
  expect(await opening()).toBe(whole.seq);
  log.database.prepare("UPDATE checkpoints SET rules = ?, state = x'ff7f'").run(rules);
  expect(await opening()).toBe(whole.seq);
});

test("`weft hook` loads less than 200 kB of code", () => {
  const { size } = statSync(path.join(path.dirname(CLI), "chunks", "hook.cjs"));
  // Zod alone would add more than this.
  expect(size).toBeLessThan(200_000);
});

test("`weft status` loads no Markdown parser", async () => {
  const loaded = await codeLoadedBy(await createRig(), "status");
  expect(loaded.includes("// server/store/open-run.ts")).toBe(true);
  expect(loaded.match(/node_modules\/markdown-it\//)?.[0]).toBeUndefined();
});

test("when one task changes, one node is drawn again and nothing is laid out", async () => {
  onlyInLongSuite();
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { page, changeLeaf, layouts } = await watchRun(browser, 13);
  // React keeps each element's props on it, and replaces them whenever it renders the element.
  const drawnSince = await page.evaluateHandle(() => {
    const propsOf = (card) => card[Object.keys(card).find((key) => key.startsWith("__reactProps"))];
    const cards = () => [...document.querySelectorAll<HTMLElement>("[data-node]")];
    const before = new Set(cards().map(propsOf));
    return () => ({
      shown: cards().length,
      drawn: cards().flatMap((card) => (before.has(propsOf(card)) ? [] : card.dataset.node)),
    });
  });
  await changeLeaf();
  const { shown, drawn } = await drawnSince.evaluate((look) => look());
  expect(shown).toBeGreaterThan(3);
  expect(drawn).toEqual(["leaf"]);
  expect(await layouts()).toBe(1);
});
