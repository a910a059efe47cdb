// From a fresh manager to a pull request, in the browser. Only the forge and the agents' minds are fake.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { FORGE_KINDS, FORGE_WORDS } from "@/lib/forge/forge";
import { fakeForge, filesHolding } from "../forge/setup";
import { launchBrowser, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { NOTES } from "../rig/forge";
import { onlyInLongSuite } from "../rig/long";
import { startManager } from "../rig/manager";
import { createRig, eventually, writesOwnFile } from "../rig/rig";
import { PLAIN_SHELL } from "../rig/terminal";

let browser: Awaited<ReturnType<typeof launchBrowser>>;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const SPEC = "specs/1-export-notes";
const TASKS = [
  { id: "store", title: "List the notes", content: "List them." },
  { id: "csv", title: "Write the CSV", content: "Write it.", dependencies: ["store"] },
];

test.each(FORGE_KINDS)(
  "%s: connect, clone, write, run, propose and sync",
  { timeout: 600_000 },
  async (kind) => {
    onlyInLongSuite();
    const { short, sign, request } = FORGE_WORDS[kind];
    const rig = await createRig({
      config: { validate: "test -f README.md" },
      on: { worker: writesOwnFile },
    });
    const forge = await fakeForge(kind);
    const remote = await forge.create(NOTES[kind], {
      "README.md": "# Notes\n",
      "weft.json": rig.read("weft.json"),
    });
    forge.list("acme/website");
    remote.issue("Export notes", "People want their notes as a file.");
    const manager = await startManager({ env: { ...rig.env, ...PLAIN_SHELL }, cwd: rig.folder });
    onTestFinished(() => manager.stop());

    const page = await newPage(browser);
    const replies = [];
    page.on("requestfinished", async (sent) => {
      if (sent.url().includes("/api/"))
        replies.push(await (await sent.response()).text().catch(() => ""));
    });
    const button = (name) => page.getByRole("button", { name, exact: true });
    const dialog = page.getByRole("dialog");
    async function sees(text) {
      await page.getByText(text).first().waitFor();
      expect(await seriousAxeFindings(page)).toEqual([]);
    }

    await signIn(page, manager);
    await page.getByRole("link", { name: "Settings" }).click();
    await button("Connect a forge").click();
    await dialog.getByLabel("Forge").selectOption(kind);
    await page.getByLabel("Address").fill(forge.apiUrl);
    await page.getByLabel("Personal access token").fill("mistyped");
    await button("Connect").click();
    await sees("did not accept the token");
    await page.getByLabel("Personal access token").fill(forge.token);
    await button("Connect").click();
    await sees(/^Connected$/);

    await button("Add a workspace").click();
    await sees("acme/website");
    await page.getByLabel("Search your repositories").fill("notes");
    await page.keyboard.press("Enter");
    await button("Branch: main").waitFor();

    await button("From issue").click();
    await page.getByRole("option", { name: /Export notes/ }).click();
    await button("New terminal").click();
    await page.locator(".xterm-helper-textarea:focus").waitFor({ state: "attached" });
    const type = async (command) => {
      await page.keyboard.insertText(command);
      await page.keyboard.press("Enter");
    };
    await type(`printf '\\n## Behaviour\\n\\nOne %s per note.\\n' row >> ${SPEC}/spec.md`);
    await page.getByText("One row per note.").waitFor();
    await type(`mkdir ${SPEC}/tasks`);
    for (const task of TASKS)
      await type(`echo '${JSON.stringify(task)}' > ${SPEC}/tasks/${task.id}.json`);
    await sees(/^Write the CSV$/);

    await page
      .getByRole("banner")
      .or(page.locator("main header"))
      .getByRole("link", { name: "Start run" })
      .click();
    await page.getByLabel("I approve these commands").check();
    const target = await page.getByLabel("Target branch").inputValue();
    await button("Start run").click();
    await sees(`Applied to ${target}.`);

    await button(`Create ${short}`).click();
    await page.getByLabel("Title").fill("Export notes as CSV");
    const body = page.getByLabel("Body", { exact: true });
    await body.fill(`${await body.inputValue()}\n\nThanks for looking.`);
    await page.getByLabel("Draft").check();
    await sees(`New ${request}`);
    await dialog.getByRole("button", { name: `Create ${short}` }).dblclick();
    await sees("None has reported on the latest commit.");
    await button(`${short} ${sign}${remote.request.number}`).waitFor();
    expect(remote.request).toMatchObject({ head: target, base: "main", draft: true });
    expect(remote.request.title).toMatch(/Export notes as CSV$/);
    expect(remote.request.body).toMatch(/^Closes #1\n.*One row per note\..*Thanks for looking\.$/s);

    const commit = await remote.tip(target);
    remote.job({ commit, name: "lint", result: "failed", log: "csv.txt has no header" });
    remote.comment({
      author: "writer",
      body: "<b>Quote</b> the commas",
      file: "csv.txt",
      line: 1,
      commit,
    });
    await button("Sync").click();
    await page.getByText("<b>Quote</b> the commas").waitFor();
    await sees("1 failed");
    await (await rig.started("fixer")).finish({ "csv.txt": "quoted\n" });
    await eventually(async () =>
      expect(await remote.git("show", `${target}:csv.txt`)).toBe("quoted"),
    );
    await page.getByText("None has reported on the latest commit.").waitFor();

    remote.request.state = "closed";
    await page.reload();
    await button("Open another").click();
    await dialog.getByRole("button", { name: `Create ${short}` }).click();
    await button(`${short} ${sign}102`).waitFor();

    expect(replies.length).toBeGreaterThan(10);
    expect(replies.join() + manager.output()).not.toContain(forge.token);
    expect(filesHolding(rig.folder, forge.token)).toEqual(["data/credentials/forges.json"]);
  },
);
