import { writeFileSync } from "node:fs";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { forgeRig } from "../forge/applied-run";
import { launchBrowser, loseNextReply, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually } from "../rig/rig";
import {
  addComment,
  card,
  commentBox,
  confirm,
  fileDiff,
  fileHeader,
  goToFile,
  managerFor,
  openView,
  pressPlus,
} from "./review-rig";
import { button } from "./run-rig";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const text = (lines: string[]) => `${lines.join("\n")}\n`;
const constants = (count: number, name = "limit") =>
  Array.from({ length: count }, (_, n) => `export const ${name}${n + 1} = ${n + 1};`);

const STORE = constants(60);
const NEW_STORE = STORE.with(29, "export const limit30 = 300;");
const CSV = [
  "export function toCsv(notes) {",
  '  const header = "id,title";',
  "  const rows = notes.map((note) => [note.id, note.title]);",
  '  const lines = rows.map((row) => row.join(","));',
  '  return [header, ...lines].join("\\n");',
  "}",
];
const SUGGESTION = '  const header = "id,title,<b>date</b>";';

test.each([
  ["github", "PR"],
  ["gitlab", "MR"],
] as const)(
  "two human rounds, with a restart between, end on %s",
  async (kind, request) => {
    if (kind === "gitlab") onlyInLongSuite();
    const finding = { severity: "minor", title: "An unused limit", file: "src/store.js", line: 5 };
    const { rig, remote } = await forgeRig(kind, {
      tasks: { csv: [], store: [] },
      files: { "src/store.js": text(STORE) },
      on: {
        worker: (agent) =>
          agent.finish({ [`src/${agent.task}.js`]: text(agent.task === "csv" ? CSV : NEW_STORE) }),
        reviewer: (agent) => agent.approve({ findings: [finding] }),
      },
    });
    const [app, first] = await Promise.all([
      managerFor(rig),
      rig.run("--human-review", "--into", "feature"),
    ]);
    const page = await newPage(browser, { expectedErrors: [/ERR_|status of 401/] });
    await signIn(page, app.manager);
    await page.getByRole("link", { name: "Review", exact: true }).click();

    // The first round: an agent's finding on its line, and a comment of every kind.
    const [csv, store] = [fileDiff(page, "src/csv.js"), fileDiff(page, "src/store.js")];
    await store.getByText("An unused limit").waitFor();
    await store.locator('[data-line="5"]').waitFor();
    await pressPlus(csv, 5);
    await addComment(page, "src/csv.js:5", "End with a <i>newline</i>.");
    await pressPlus(csv, 3, { last: 4 });
    await page.getByLabel("Check it live").check();
    await addComment(page, "src/csv.js:3-4", "A title with a comma stays one cell.");
    await pressPlus(csv, 2);
    await button(page, "Suggest a change").click();
    await eventually(async () =>
      expect(await commentBox(page, "src/csv.js:2").inputValue()).toContain(CSV[1]),
    );
    await addComment(page, "src/csv.js:2", `\`\`\`suggestion\n${SUGGESTION}\n\`\`\``);
    await button(fileHeader(page, "src/store.js"), "Comment on this file").click();
    await addComment(page, "src/store.js", "Say what these limits are for.");
    await pressPlus(store, 30, { old: true });
    await commentBox(page, "src/store.js:30 (old version)").fill("Thirty was");
    await fileHeader(page, "src/csv.js").getByLabel("Viewed").check();

    // A draft outlives the page's own storage, and what is typed while the manager is down is kept.
    await eventually(() =>
      expect(rig.read(`.git/weft/runs/${first.json.id}/review.json`)).toContain("Thirty was"),
    );
    await page.reload();
    expect(await commentBox(page, "src/store.js:30 (old version)").inputValue()).toBe("Thirty was");
    await openView(page, "Comments");
    await button(page, "Add a general comment").click();
    await app.restart(() => commentBox(page, "the whole result").fill("Add a changelog."));
    await signIn(page, app.manager, page.url().slice(app.manager.url.length));
    await commentBox(page, "the whole result").waitFor();
    await openView(page, "Files");
    expect(await fileHeader(page, "src/csv.js").getByLabel("Viewed").isChecked()).toBe(true);
    await openView(page, "Comments");
    await commentBox(page, "the whole result").waitFor();
    await commentBox(page, "src/store.js:30 (old version)").press("Control+Enter");
    await card(page, "f6").getByText("Thirty was").waitFor();
    await commentBox(page, "the whole result").press("Control+Enter");
    await card(page, "f7").getByText("Add a changelog.").waitFor();
    await confirm(page, "Request changes", "Send to the fixer");

    const fixer = await rig.started("fixer");
    expect(fixer.context.findings).toMatchObject([
      { id: "f2", file: "src/csv.js", line: 5, detail: "End with a <i>newline</i>." },
      { id: "f3", line: 3, endLine: 4, liveCheck: true },
      { id: "f4", line: 2, quote: CSV[1], suggestion: SUGGESTION },
      { id: "f5", file: "src/store.js", line: null },
      { id: "f6", line: 30, oldSide: true, quote: STORE[29] },
      { id: "f7", file: null },
    ]);
    const fixed = ["// One row a note.", ...CSV.with(1, SUGGESTION)];
    const notes = [
      { id: "f4", note: "Took your suggestion." },
      { id: "f2", note: "It needs none." },
    ];
    await fixer.finish(
      { "src/csv.js": text(fixed), "CHANGELOG.md": "Export as CSV.\n" },
      { notes },
    );

    // The second round: notes, verdicts and code, lines followed or outdated, and one reopened.
    await page.getByText("The fixer has answered your comments").waitFor();
    await card(page, "f3").getByText("Live check passed").waitFor();
    const suggestion = await card(page, "f4").innerText();
    for (const part of ["Outdated", "Took your suggestion.", "Reviewer: fixed", "Checked."]) {
      expect(suggestion).toContain(part);
    }
    expect(suggestion).toMatch(/Before[\s\S]*"id,title";[\s\S]*After[\s\S]*<b>date<\/b>/);
    expect(await card(page, "f2").innerText()).toContain("src/csv.js:6");
    expect(await seriousAxeFindings(page)).toEqual([]);
    await button(card(page, "f4"), "Resolve").click();
    await card(page, "f4").getByText("Resolved").waitFor();
    await button(card(page, "f2"), "Reopen").click();
    await page.getByLabel("What is still wrong?").fill("Spreadsheets want one.");
    await button(card(page, "f2"), "Reopen").click();
    await card(page, "f2").getByText("Pending").waitFor();

    await button(card(page, "f2"), "src/csv.js:6").click();
    await csv.getByText("Spreadsheets want one.").waitFor();
    expect(await fileHeader(page, "src/csv.js").getByLabel("Viewed").isChecked()).toBe(false);
    await page.getByLabel("Changes to show").selectOption("Since your last review");
    await button(page, "Files 2").waitFor();
    await page.getByLabel("Changes to show").selectOption("task:store");
    await button(page, "Files 1").waitFor();
    await confirm(page, "Request changes", "Send to the fixer");

    const again = await rig.started("fixer");
    expect(again.context.findings).toMatchObject([
      { id: "f2", line: 6, replies: ["Spreadsheets want one."] },
    ]);
    await again.finish({
      "src/csv.js": text(fixed.with(5, '  return [header, ...lines, ""].join("\\n");')),
    });
    await page.getByText("The fixer has answered your comments").waitFor();
    expect(rig.git("rev-parse", "feature")).toBe(first.json.base);
    await confirm(page, "Approve", "Approve");
    await page.getByText("Applied to feature.").waitFor();

    // Only what the forge has is offered as a base, and one that is refused is no dead end.
    rig.git("branch", "never-pushed", "main");
    rig.git("update-ref", "refs/remotes/origin/deleted", "main");
    await button(page, `Create ${request}`).click();
    await page.getByLabel("Title").fill("Export notes");
    const base = page.getByLabel("Base branch");
    await base.selectOption("deleted");
    await page.getByRole("alert").getByText("“Base branch”").waitFor();
    expect((await base.locator("option").allInnerTexts()).sort()).toEqual(["deleted", "main"]);
    await base.selectOption("main");
    await button(page.getByRole("dialog"), `Create ${request}`).click();
    await page.getByRole("button", { name: new RegExp(`^${request} [#!]\\d`) }).waitFor();
    expect(remote.request.title).toBe("Export notes");
    expect(remote.request.body).toContain("A title with a comma stays one cell.");
    expect(rig.git("--git-dir", remote.folder, "show", "feature:src/csv.js")).toContain(SUGGESTION);
  },
  300_000,
);

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

async function openReview(rig, pageOptions = {}) {
  const [app, { json }] = await Promise.all([
    managerFor(rig),
    rig.run("--human-review", "--no-review"),
  ]);
  const [{ id }] = await app.manager.api("/api/workspaces");
  const page = await newPage(browser, pageOptions);
  await signIn(page, app.manager, `/run/?workspace=${id}&run=${json.id}`);
  await button(page, "Review").click();
  return { app, page, status: json };
}

test("every kind of file is shown, the keys move through them, and approval is of what was read", async () => {
  onlyInLongSuite();
  const rig = await createRig({
    tasks: { a: [] },
    files: { "src/store.js": text(STORE), "src/old name.js": text(CSV), "src/gone.js": "gone\n" },
    on: {
      worker(agent) {
        writeFileSync(`${agent.cwd}/logo.png`, Buffer.from(PIXEL, "base64"));
        agent.finish({
          "src/store.js": text(NEW_STORE),
          "src/old name.js": null,
          'src/new "name".js': text(CSV),
          "src/gone.js": null,
          "package-lock.json": '{ "lockfileVersion": 3 }\n',
          "table.js": text(constants(1600, "row")),
        });
      },
    },
  });
  const { page, status } = await openReview(rig);
  const store = fileDiff(page, "src/store.js");
  await fileDiff(page, 'src/new "name".js').getByText("Renamed, with no changes.").waitFor();
  await store.locator('[data-line="30"] span[style]').first().waitFor();

  await store.locator("[data-expand-button]").first().click();
  await pressPlus(store, 20);
  await addComment(page, "src/store.js:20", "Far from the change.");
  await page.reload();
  await store.getByText("Far from the change.").waitFor();
  await store.locator('[data-line="20"]').waitFor();

  await page.keyboard.press("s");
  await store.locator('[data-diff-type="split"]').waitFor();
  for (const key of ["v", "j", "j", "]", "}", "c"]) await page.keyboard.press(key);
  await addComment(page, "src/store.js:30", "By keys alone.");
  await page.getByText("1 of 6 viewed").waitFor();
  await button(card(page, "f2"), "Edit").click();
  await page.getByLabel("Edit your comment").fill("Edited.");
  await button(page, "Save").click();
  await card(page, "f2").getByText("Edited.").waitFor();
  await button(card(page, "f2"), "Delete").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await card(page, "f2").waitFor({ state: "detached" });

  await goToFile(page, "logo.png");
  await page.getByRole("img", { name: "After: logo.png" }).waitFor();
  await fileDiff(page, "table.js").getByText("Large diffs start collapsed.").waitFor();
  expect(await seriousAxeFindings(page)).toEqual([]);
  await button(fileDiff(page, "package-lock.json"), "Load diff").click();
  await page.getByText("lockfileVersion").waitFor();

  await page.keyboard.press("/");
  await page.keyboard.type("nothing");
  await page.keyboard.press("Escape");
  await page.keyboard.press("/");
  await page.keyboard.type("table\nl");
  await fileDiff(page, "table.js").locator('[data-line="2"]').waitFor();
  expect(await fileHeader(page, "table.js").getAttribute("aria-current")).toBe("true");
  await button(page, "Files 6").click();
  const scrolled = () => page.locator(".diff-view").evaluate((view) => view.scrollTop);
  const top = await scrolled();
  await page.keyboard.press("PageDown");
  await eventually(async () => expect(await scrolled()).toBeGreaterThan(top + 300));
  await page.keyboard.press("n");
  await card(page, "f1").and(page.locator(":focus")).waitFor();
  await button(page, "Files 6").click();
  await page.keyboard.press("p");
  await card(page, "f1").and(page.locator(":focus")).waitFor();

  const moved = rig.git("commit-tree", `${status.tip}^{tree}`, "-p", status.tip, "-m", "By hand");
  rig.git("update-ref", `refs/heads/${status.branch}`, moved);
  await rig.weft("resume");
  await page.getByText("while you were reading").waitFor();
  await button(page, "Approve").click();
  await button(page, "Approve anyway").click();
  await page.getByText(`but the result is now ${moved.slice(0, 8)}`).waitFor();
  await button(page, "Cancel").click();
  await button(page, "Show the latest").click();
  await confirm(page, "Approve", "Approve anyway");
  await page.getByText("Applied to main.").waitFor();
  expect((await rig.status()).notices).toContainEqual(
    expect.stringContaining("1 finding open: f1"),
  );
}, 300_000);

test("no words are lost to a second tab, a lost reply, a manager that is down or a fix that lands", async () => {
  const rig = await createRig({
    tasks: { a: [] },
    on: { worker: (agent) => agent.finish({ "a.js": text(CSV), "b.js": text(STORE) }) },
  });
  const { app, page, status } = await openReview(rig, { expectedErrors: [/ERR_|status of 401/] });
  const saved = () => JSON.parse(rig.read(`.git/weft/runs/${status.id}/review.json`));
  const general = (tab) => commentBox(tab, "the whole result");

  // Another browser opens and closes its empty box; another tab of this one follows the draft.
  await openView(page, "Comments");
  await button(page, "Add a general comment").waitFor();
  const [tab, other] = [await page.context().newPage(), await newPage(browser)];
  await tab.goto(page.url());
  await signIn(other, app.manager, page.url().slice(app.manager.url.length));
  for (const each of [tab, other]) await button(each, "Add a general comment").waitFor();
  await button(page, "Add a general comment").click();
  await general(page).fill("Quote commas.");
  await eventually(() => expect(saved().drafts).toHaveLength(1));
  await button(other, "Add a general comment").click();
  await button(other, "Cancel").click();
  expect(await general(tab).inputValue()).toBe("Quote commas.");
  await page.reload();
  expect(await general(page).inputValue()).toBe("Quote commas.");
  await Promise.all([tab.close(), other.close()]);

  await loseNextReply(page, "add-comment");
  await general(page).press("Control+Enter");
  await page.getByRole("alert").getByText("The manager does not answer.").waitFor();
  await addComment(page, "the whole result", "Quote commas. And newlines.");
  await card(page, "f1").getByText("Quote commas. And newlines.").waitFor();
  expect(await page.getByRole("article").count()).toBe(1);

  await openView(page, "Files");
  const viewed = (name) => fileHeader(page, name).getByLabel("Viewed");
  await fileDiff(page, "a.js").locator('[data-line="1"] span[style]').first().waitFor();
  await app.restart(() => viewed("a.js").check());
  await signIn(page, app.manager, page.url().slice(app.manager.url.length));
  await eventually(() => expect(saved().viewed).toMatchObject([{ path: "a.js" }]));

  await openView(page, "Comments");
  await button(card(page, "f1"), "Edit").click();
  await page.getByLabel("Edit your comment").fill("And tabs.");
  await confirm(page, "Request changes", "Send to the fixer");
  expect(await page.getByLabel("Your edit, not saved").inputValue()).toBe("And tabs.");

  const fixer = await rig.started("fixer");
  await openView(page, "Files");
  await pressPlus(fileDiff(page, "b.js"), 3);
  await commentBox(page, "b.js:3").fill("Why ");
  await fixer.finish({ "b.js": text(["// Limits.", ...STORE]) });
  await page.getByText("while you were reading").waitFor();
  await page.getByText("waits for your review").waitFor();
  await page.keyboard.type("have a value?");
  await button(page, "Show the latest").click();
  expect(await commentBox(page, "b.js:4").inputValue()).toBe("Why have a value?");

  // A mark is for the change that was shown, and not for the whole file.
  const scope = page.getByLabel("Changes to show");
  await scope.selectOption("Since your last review");
  await button(page, "Files 1").waitFor();
  await page.reload();
  await viewed("b.js").check();
  await page.getByText("1 of 1 viewed").waitFor();
  await scope.selectOption("All changes");
  await page.getByText("1 of 2 viewed").waitFor();
  expect(await viewed("b.js").isChecked()).toBe(false);
}, 300_000);

test("200 files and 20,000 lines stay virtualised, and a draft survives scrolling", async () => {
  onlyInLongSuite();
  const names = Array.from({ length: 200 }, (_, n) => `src/part${String(n).padStart(3, "0")}.js`);
  const files = Object.fromEntries(names.map((name, n) => [name, text(constants(100, `p${n}_`))]));
  const rig = await createRig({ tasks: { a: [] }, on: { worker: (agent) => agent.finish(files) } });
  const { page, status } = await openReview(rig);
  await page.getByText("+20,000").waitFor();
  await pressPlus(fileDiff(page, names[0]), 3);
  await commentBox(page, `${names[0]}:3`).fill("Half a thought");

  const scroller = page.locator(".diff-view");
  for (const share of [0.25, 0.5, 1]) {
    const before = await page.locator("[data-line]").first().innerText();
    await scroller.evaluate((view, to) => view.scrollTo(0, view.scrollHeight * to), share);
    await eventually(async () =>
      expect(await page.locator("[data-line]").first().innerText()).not.toBe(before),
    );
    // Playwright's `*` reaches into the viewer's shadow roots.
    expect(await page.locator("*").count()).toBeLessThan(5000);
    expect(await page.locator("[data-line]").count()).toBeLessThan(300);
  }
  await page.getByText("p199_100").waitFor();
  expect(await commentBox(page, `${names[0]}:3`).count()).toBe(0);
  await page.getByLabel("Filter files").fill("part000");
  await goToFile(page, "part000.js");
  expect(await commentBox(page, `${names[0]}:3`).inputValue()).toBe("Half a thought");

  await rig.weft("review", "comment", "Deep down.", "--file", names[150], "--line", "70");
  await page.getByRole("button", { name: "Comments 1" }).waitFor();
  await page.keyboard.press("n");
  await page.getByText("Deep down.").waitFor();

  await button(page, "More").click();
  await page.getByRole("menuitem", { name: "Drop run" }).click();
  await button(page.getByRole("dialog"), "Drop run").click();
  await page.getByText("Dropped, with nothing applied.").waitFor();
  expect(rig.git("rev-parse", status.branch, "main")).toBe(`${status.tip}\n${status.base}`);
}, 300_000);
