import { existsSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connected } from "../forge/setup";
import { launchBrowser, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { NOTES } from "../rig/forge";
import { runGit, writeFiles } from "../rig/forge/world";
import { onlyInLongSuite } from "../rig/long";
import { startManager } from "../rig/manager";

test("a clone is cancelled, fails and succeeds; then branches, skills, a lost folder and removal", {
  timeout: 600_000,
}, async () => {
  onlyInLongSuite();
  const { home, forge } = await connected("github");
  const remote = await forge.create(NOTES.github, { "README.md": "# Notes\n" });
  const manager = await startManager({ home: path.join(home, "data") });
  const browser = await launchBrowser();
  onTestFinished(async () => {
    await browser.close();
    await manager.stop();
  });
  const page = await newPage(browser);
  const button = (name) => page.getByRole("button", { name, exact: true });
  async function sees(text) {
    await page.getByText(text).first().waitFor();
    expect(await seriousAxeFindings(page)).toEqual([]);
  }

  await signIn(page, manager, "/settings/");
  await button("Install skills").click();
  await sees("The skills are installed.");
  expect(existsSync(path.join(home, ".claude/skills/to-spec/SKILL.md"))).toBe(true);

  await button("Add a workspace").click();
  await page.getByRole("tab", { name: "Clone a URL" }).click();
  await page.getByLabel("Repository URL").fill(remote.cloneUrl);
  const stalled = new Promise((resolve) =>
    forge.once(/POST .*upload-pack/, () => new Promise(() => resolve(null))),
  );
  await button("Clone").click();
  await stalled;
  await sees("Cloning acme/notes");
  await button("Cancel").click();
  await page.getByLabel("Repository URL").fill(`${forge.url}/acme/nope.git`);
  await button("Clone").click();
  await sees("Check the URL, and that your account has access to it.");
  await page.getByLabel("Repository URL").fill(remote.cloneUrl);
  await button("Clone").click();

  await button("Branch: main").waitFor();
  await remote.commit("main", { "new.txt": "new\n" });
  await button("Fetch").click();
  await button("Pull 1").click();
  await button("Pull 1").waitFor({ state: "detached" });
  await button("Branch: main").click();
  await page.getByLabel("Find or create a branch").fill("my topic");
  await sees("Create my-topic from main");
  await page.keyboard.press("Enter");
  await button("Branch: my-topic").waitFor();

  const [{ path: folder, name }] = await manager.api("/api/workspaces");
  expect(name).toBe("notes");
  expect(existsSync(path.join(folder, "new.txt"))).toBe(true);

  // A commit on a detached HEAD is not left behind unasked.
  await runGit(folder, "switch", "-q", "--detach");
  await runGit(folder, "commit", "-q", "--allow-empty", "-m", "An experiment");
  await page.reload();
  await page.getByRole("button", { name: /^Branch: Detached/ }).click();
  await page.getByLabel("Find or create a branch").fill("origin/main");
  await page.getByRole("option", { name: "main" }).click();
  await sees("Switching would leave 1 commit on no branch.");
  await button("Keep it and switch").click();
  await button("Branch: main").waitFor();
  expect(await runGit(folder, "branch", "--list", "kept/*", "--format=%(subject)")).toContain(
    "An experiment",
  );

  await button("Add a workspace").click();
  await page.getByRole("option", { name: "acme/notes" }).click();
  await sees("This repository is a workspace already: notes.");
  await button("Open it").click();
  expect(await manager.api("/api/workspaces")).toHaveLength(1);

  remote.issue("404 page is blank", null);
  await button("From issue").click();
  await page.getByLabel("Find an issue").fill("404");
  await sees("404 page is blank");

  const address = page.url();
  await page.goto("about:blank");
  writeFileSync(path.join(folder, "mine.txt"), "mine\n");
  renameSync(folder, `${folder}-moved`);
  await page.goto(address);
  await sees("This workspace's folder is gone");
  renameSync(`${folder}-moved`, folder);
  await button("Check again").click();
  await button("1 change").click();
  await sees("mine.txt");
  await page.keyboard.press("Escape");

  writeFiles(folder, { ".git/info/exclude": "specs/\n", "specs/export.md": "# Export\n" });
  await button("Workspace actions").click();
  await page.getByRole("menuitem", { name: "Remove workspace" }).click();
  await page.getByLabel("Also delete the folder").check();
  await sees("1 uncommitted file");
  await sees("Ignored files: specs/");
  await button("Remove and delete").click();
  await page.getByText("Its folder was deleted.").first().waitFor();
  expect(existsSync(folder)).toBe(false);
});
