import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tryLock } from "@/server/store/lock";
import { call, cloned, freshHome, refusal } from "../forge/setup";
import { runGit, writeFiles } from "../rig/forge/world";

async function localRepository() {
  const home = freshHome();
  const cwd = path.join(home, "my notes");
  writeFiles(cwd, { "a.txt": "a\n", "src/b.txt": "b\n", "old name.txt": "some text\n" });
  await runGit(cwd, "init", "-q", "-b", "main");
  await runGit(cwd, "add", "-A");
  await runGit(cwd, "commit", "-qm", "Start");
  return { home, cwd };
}

test("a folder is one workspace, however its path is written", async () => {
  const { home, cwd } = await localRepository();
  symlinkSync(cwd, path.join(home, "link"));
  const first = await call("workspace-add", { path: cwd });
  for (const typed of ["~/my notes/src/", ` "${cwd}"\n`, path.join(home, "link")]) {
    expect(await call("workspace-add", { path: typed })).toEqual(first);
  }
  expect(await call("workspaces")).toMatchObject([{ name: "my notes", cloned: false }]);
  expect(await call("folders", { path: "~/MY" })).toEqual([
    { path: cwd, name: "my notes", isRepository: true },
  ]);
});

test("two folders of one name are told apart", async () => {
  const home = freshHome();
  for (const client of ["acme", "globex"]) {
    await runGit(home, "init", "-q", `${client}/code/shop`);
    await call("workspace-add", { path: path.join(home, client, "code/shop") });
  }
  expect(await call("workspaces")).toMatchObject([
    { name: "shop", label: "shop (acme)" },
    { name: "shop", label: "shop (globex)" },
  ]);
});

test("what cannot be a workspace is refused by its cause", async () => {
  const { home, cwd } = await localRepository();
  const codeFor = async (typed) => (await refusal(call("workspace-add", { path: typed }))).code;
  expect(await codeFor("notes")).toBe("bad-path");
  expect(await codeFor(`${cwd}/a.txt`)).toBe("no-folder");
  expect(await codeFor(`${cwd}\0`)).toBe("bad-input");
  expect(await codeFor(home)).toBe("not-a-repository");
  await runGit(home, "init", "-q");
  expect(await codeFor(home)).toBe("holds-data-folder");
});

test("a folder that Weft did not clone is never deleted", async () => {
  const { cwd } = await localRepository();
  const { id } = await call("workspace-add", { path: cwd });
  const { unpushed: discard } = await call("workspace-removal", { id });
  const refused = await refusal(call("workspace-remove", { id, deleteFolder: true, discard }));
  expect(refused.code).toBe("not-cloned");
  await call("workspace-remove", { id });
  expect(readFileSync(path.join(cwd, "a.txt"), "utf8")).toBe("a\n");
});

test("a clone is not deleted under a live run", async () => {
  const { workspace, cwd } = await cloned("github");
  const lock = tryLock(path.join(cwd, ".git/weft/runs/one/driver.lock"));
  onTestFinished(() => lock?.release());
  const refused = await refusal(call("workspace-remove", { id: workspace.id, deleteFolder: true }));
  expect(refused).toMatchObject({ code: "run-active", hint: "Stop it first." });
});

test("a deleted folder is marked, explained, and can be removed", async () => {
  const { cwd } = await localRepository();
  const { id } = await call("workspace-add", { path: cwd });
  rmSync(cwd, { recursive: true });
  expect(await call("workspaces")).toMatchObject([{ missing: true }]);
  expect((await refusal(call("workspace-status", {}, { cwd }))).code).toBe("no-folder");
  await call("workspace-remove", { id });
  expect(await call("workspaces")).toEqual([]);
});

test("status lists each kind of change, and copes without a branch or a commit", async () => {
  const { home, cwd } = await localRepository();
  await runGit(cwd, "mv", "old name.txt", "new name.txt");
  rmSync(path.join(cwd, "src/b.txt"));
  writeFiles(cwd, { "a.txt": "changed\n", "specs/é 1.md": "# Spec\n" });
  await runGit(cwd, "checkout", "-q", "--detach");
  expect(await call("workspace-status", {}, { cwd })).toMatchObject({
    branch: null,
    hasOrigin: false,
    changes: [
      { path: "a.txt", kind: "modified" },
      { path: "new name.txt", kind: "renamed" },
      { path: "src/b.txt", kind: "deleted" },
      { path: "specs/é 1.md", kind: "untracked" },
    ],
  });
  const empty = path.join(home, "empty");
  await runGit(home, "init", "-q", "-b", "trunk", empty);
  const status = await call("workspace-status", {}, { cwd: empty });
  expect(status).toMatchObject({ branch: "trunk", commit: null });
});

test("switching tracks origin's branch, and never overwrites an edit", async () => {
  const { remote, cwd } = await cloned("gitlab");
  await remote.commit("topic/one", { "README.md": "# Theirs\n" });
  await call("workspace-fetch", {}, { cwd });
  const branches = await call("workspace-branches", {}, { cwd });
  expect(branches.map(({ name, remoteOnly }) => [name, remoteOnly]).sort()).toEqual([
    ["main", false],
    ["topic/one", true],
  ]);

  writeFiles(cwd, { "README.md": "# Mine\n" });
  const change = (input) => call("workspace-switch", input, { cwd });
  expect(await refusal(change({ branch: "topic/one" }))).toMatchObject({
    code: "local-changes",
    message: expect.stringContaining("README.md"),
  });
  expect(await change({ branch: "mine", create: true })).toMatchObject({ changeCount: 1 });
  await runGit(cwd, "commit", "-qam", "Mine");
  expect(await change({ branch: "topic/one" })).toMatchObject({ upstream: "origin/topic/one" });
  expect((await refusal(change({ branch: "mine", create: true }))).code).toBe("branch-exists");
  expect((await refusal(change({ branch: "nope" }))).code).toBe("no-branch");
});

test("a branch name that looks like an option is refused, and no file appears", async () => {
  const { home, cwd } = await localRepository();
  const marker = path.join(home, "marker");
  for (const branch of [`--output=${marker}`, "-f", "a b", "@{-1}", "HEAD"]) {
    for (const create of [false, true]) {
      const refused = await refusal(call("workspace-switch", { branch, create }, { cwd }));
      expect(refused.code).toBe("bad-branch");
    }
  }
  expect(existsSync(marker)).toBe(false);
});

test("programs named in the shared git config do not run while a workspace is browsed", async () => {
  const { home, remote, workspace, cwd } = await cloned("github");
  const [markers, hooks] = [path.join(home, "markers"), path.join(home, "hooks")];
  mkdirSync(markers);
  const touch = (name) => `touch ${markers}/${name}`;
  mkdirSync(hooks);
  for (const hook of ["post-checkout", "post-merge", "reference-transaction"]) {
    writeFiles(hooks, { [hook]: `#!/bin/sh\n${touch(hook)}\n` });
    chmodSync(path.join(hooks, hook), 0o755);
  }
  await runGit(cwd, "config", "core.hooksPath", hooks);
  for (const key of ["core.fsmonitor", "diff.external", "core.alternateRefsCommand"]) {
    await runGit(cwd, "config", key, touch(key));
  }
  await remote.commit("main", { "new.txt": "x\n" });
  for (const name of ["status", "branches", "fetch", "fast-forward"]) {
    await call(`workspace-${name}`, {}, { cwd });
  }
  await call("workspace-switch", { branch: "topic", create: true }, { cwd });
  await call("workspace-removal", { id: workspace.id });
  expect(readdirSync(markers)).toEqual([]);

  await runGit(cwd, "switch", "-q", "main");
  expect(readdirSync(markers)).toContain("post-checkout");
});

test("a spec is not written through a link that leaves the workspace", async () => {
  const { home, remote, cwd } = await cloned("github");
  remote.issue("Export", null);
  mkdirSync(path.join(home, "outside"));
  symlinkSync(path.join(home, "outside"), path.join(cwd, "specs"));
  const refused = await refusal(call("forge-issue-spec", { issue: 1 }, { cwd }));
  expect(refused.code).toBe("outside-workspace");
  expect(readdirSync(path.join(home, "outside"))).toEqual([]);
});
