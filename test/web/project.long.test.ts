import path from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { projectRig } from "../batch/project/rig";
import { call, fakeForge } from "../forge/setup";
import { launchBrowser, newPage, seriousAxeFindings, signIn } from "../rig/browser";
import { startManager } from "../rig/manager";
import { confirm, fileHeader } from "./review-rig";
import { button, node, openTab } from "./run-rig";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const agentOf = ({ agentCommand: command }) => ({
  provider: "steered",
  providers: { steered: { command } },
});
const planOf = (id: string) => ({ "tasks/1.json": JSON.stringify({ id, content: `Do ${id}.` }) });

test("one feature in two workspaces is started, reviewed as one diff, and ends as two pull requests in order", async () => {
  const mismatch = { severity: "major", title: "Reads dollars", detail: "", file: "show.txt" };
  const findings = [{ ...mismatch, repository: "client" }];
  const { rig, api, client, docs } = await projectRig({
    files: { api: planOf("serve"), client: planOf("show") },
    on: {
      tester: (agent) => agent.approve({ findings: findings.splice(0) }),
      fixer: (agent) => agent.finish({ "repos/client/show.txt": "cents\n" }),
    },
  });
  for (const { commit } of [api, client])
    commit({ "weft.json": JSON.stringify({ ...agentOf(rig), review: false }) });
  const forge = await fakeForge("github");
  vi.stubEnv("WEFT_HOME", rig.env.WEFT_HOME);
  onTestFinished(() => void vi.unstubAllEnvs());
  await call("forge-connect", { kind: "github", url: forge.apiUrl, token: forge.token });
  for (const [name, { git }] of Object.entries({ api, client })) {
    const remote = forge.list(`acme/${name}`);
    git("clone", "-q", "--bare", ".", remote.folder);
    git("remote", "add", "origin", remote.cloneUrl);
  }
  const manager = await startManager({ cwd: api.root, home: rig.env.WEFT_HOME, env: rig.env });
  onTestFinished(manager.stop);
  const [{ id: workspace }] = await manager.api("/api/workspaces");
  for (const { root } of [client, docs]) await manager.api("/api/workspace-add", { path: root });

  const page = await newPage(browser, { reducedMotion: "reduce" });
  await signIn(page, manager, `/new-batch/?workspace=${workspace}`);
  await page.getByRole("radio", { name: "Across repositories" }).click();
  for (const name of ["client", "api", "docs"]) await page.getByRole("checkbox", { name }).click();
  await button(page, "Merge api earlier").click();
  for (const name of ["api", "client"])
    await page.getByLabel(`Plan for ${name}`).selectOption("tasks");
  await page.getByLabel("Name of the feature").fill("Prices");
  await page.getByLabel("Contract").fill("Prices are in cents.");
  await page.getByRole("switch", { name: "Human review" }).click();
  await page.getByRole("checkbox", { name: "I approve these commands" }).click();
  expect(await seriousAxeFindings(page)).toEqual([]);
  await button(page, "Start batch").click();

  await node(page, "2/show", "done").click();
  await page.waitForURL(/node=show/);
  await page.getByRole("link", { name: "Batch", exact: true }).click();
  await node(page, "3/weft:approval", "waiting").waitFor();
  const repositories = page.getByRole("region", { name: "Repositories" }).getByRole("listitem");
  expect(await repositories.allTextContents()).toEqual([
    "apiNot applied yet",
    "clientNot applied yet",
    "docsUnchanged",
  ]);
  expect(rig.seen.find(({ task }) => task === "show").prompt).toContain("Prices are in cents.");

  await page.getByRole("link", { name: /^Home/ }).first().click();
  await page.getByRole("link", { name: "Open the batch" }).click();
  await page.getByRole("link", { name: "Review", exact: true }).click();
  for (const file of ["serve.txt", "show.txt"])
    await page.getByRole("list", { name: "Changed files" }).getByText(file).waitFor();
  expect(await page.getByText("Ungated").count()).toBe(0);
  await page.setViewportSize({ width: 390, height: 800 });
  await fileHeader(page, "repos/api/serve.txt").getByText("api", { exact: true }).waitFor();
  await page.setViewportSize({ width: 1360, height: 850 });
  await openTab(page, "Findings");
  await page.getByRole("region", { name: "Closed" }).getByText("client", { exact: true }).waitFor();
  await openTab(page, "Review");
  await confirm(page, "Approve", "Approve");

  await page.getByRole("link", { name: "Batch", exact: true }).click();
  await page.getByText("Merge the pull requests in this order: api, client.").waitFor();
  expect(await repositories.allTextContents()).toEqual([
    expect.stringMatching(/^1\. apiApplied to feature\/prices.*#\d+$/),
    expect.stringMatching(/^2\. clientApplied to feature\/prices.*#\d+$/),
    "docsUnchanged",
  ]);
  expect(client.git("show", "feature/prices:show.txt")).toBe("cents");
});

test("a project folder in the workspace is offered, and a fault in it is shown before the start", async () => {
  const { rig, api, client } = await projectRig();
  const repos = [api, client].map(({ root }) => ({ name: path.basename(root), path: root }));
  api.write({
    "shop/project.json": JSON.stringify({ name: "shop", repos }),
    "shop/contract.md": "Prices are in cents.\n",
    "shop/specs/api.md": "# Serve prices\n",
    "shop/tasks/api/1.json": JSON.stringify({ id: "serve", content: "Serve them." }),
    "shop/weft.json": JSON.stringify(agentOf(rig)),
    "other/project.json": "{}",
  });
  const manager = await startManager({ cwd: api.root, home: rig.env.WEFT_HOME, env: rig.env });
  onTestFinished(manager.stop);
  const [{ id: workspace }] = await manager.api("/api/workspaces");
  expect((await manager.api(`/api/workspaces/${workspace}/find-plans`)).projects).toEqual(["shop"]);

  const page = await newPage(browser, { expectedErrors: [/status of 4/] });
  await signIn(page, manager, `/new-batch/?workspace=${workspace}`);
  for (const name of ["Across repositories", "Use a project folder"])
    await page.getByRole("radio", { name }).click();
  await page.getByLabel("Project folder", { exact: true }).selectOption("shop");
  await page.getByRole("alert").getByText("is not a workspace").waitFor();
  expect(await button(page, "Start batch").isDisabled()).toBe(true);

  await manager.api("/api/workspace-add", { path: client.root });
  await page.getByRole("checkbox", { name: "I approve these commands" }).click();
  await button(page, "Start batch").click();
  await page.getByText("Applied in api.").waitFor();
  expect(api.git("show", "feature/shop:serve.txt")).toBe("serve");
});
