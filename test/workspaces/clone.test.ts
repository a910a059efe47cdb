import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { call, cloned, connected, fakeForge, filesHolding, refusal } from "../forge/setup";
import { NOTES } from "../rig/forge";
import { runGit, writeFiles } from "../rig/forge/world";

describe.each(["github", "gitlab"] as const)("%s", (kind) => {
  test("a private repository is cloned and fetched, and the token is left nowhere", async () => {
    const { home, forge } = await connected(kind);
    writeFileSync(path.join(home, ".gitconfig"), "[credential]\n\thelper = store\n");
    const trace = path.join(home, "trace.log");
    for (const name of ["GIT_TRACE", "GIT_TRACE_CURL", "GIT_TRACE2"]) vi.stubEnv(name, trace);
    vi.stubEnv("GIT_TRACE2_ENV_VARS", "GIT_CONFIG_PARAMETERS,GIT_CONFIG_VALUE_0");
    const remote = await forge.create(NOTES[kind], { "README.md": "# Notes\n" });

    const said = [];
    const progress = (line) => said.push(line);
    const workspace = await call("workspace-clone", { url: ` ${remote.cloneUrl}\n` }, { progress });
    expect(workspace).toMatchObject({ name: "notes", cloned: true });
    expect(said.join("\n")).toMatch(/objects: \d+%/);

    const cwd = workspace.path;
    await remote.commit("main", { "new.txt": "new\n" });
    expect(await call("workspace-fetch", {}, { cwd })).toMatchObject({ behind: 1 });
    expect(await call("workspace-fast-forward", {}, { cwd })).toMatchObject({ behind: 0 });
    expect(readFileSync(path.join(cwd, "new.txt"), "utf8")).toBe("new\n");
    expect(await call("workspace-status", {}, { cwd })).toMatchObject({
      forge: { fullName: NOTES[kind], connection: { kind } },
    });

    expect(readFileSync(trace, "utf8")).toContain("Authorization: Basic <redacted>");
    expect(filesHolding(home, forge.token)).toEqual(["data/credentials/forges.json"]);
    await runGit(cwd, "fsck", "--connectivity-only");
  });
});

test("a second clone of the same name gets a folder of its own", async () => {
  const { remote, workspace } = await cloned("github");
  const second = await call("workspace-clone", { url: remote.cloneUrl });
  expect(second.path).toBe(`${workspace.path}-2`);
});

test("a cancelled or failed clone leaves nothing, and a failure names the next step", async () => {
  const { home, forge } = await connected("github");
  const { cloneUrl: url } = await forge.create(NOTES.github, { "README.md": "# Notes\n" });

  const cancel = new AbortController();
  forge.once(/POST .*git-upload-pack/, () => new Promise(() => cancel.abort()));
  await expect(call("workspace-clone", { url }, { signal: cancel.signal })).rejects.toThrow(
    /abort/,
  );

  expect(await refusal(call("workspace-clone", { url: `${forge.url}/acme/nope.git` }))).toEqual({
    code: "not-found",
    message: expect.stringContaining("Could not clone acme/nope."),
    hint: "Check the URL, and that your account has access to it.",
  });
  forge.grants.clear();
  expect(await refusal(call("workspace-clone", { url }))).toMatchObject({
    code: "git-auth",
    hint: expect.stringContaining("connect again"),
  });
  expect(await call("workspaces")).toEqual([]);
  expect(readdirSync(path.join(home, "data/workspaces"))).toEqual([]);
});

test("a clone takes no local path, however it is dressed, and no submodule", async () => {
  const { home, forge, remote, cwd } = await cloned("github");
  for (const url of [cwd, `file://${cwd}`, "ext::true"]) {
    expect((await refusal(call("workspace-clone", { url }))).code).toBe("bad-clone-url");
  }

  const library = await forge.create("acme/library", { "library.txt": "x\n" });
  const commit = await library.tip("main");
  writeFileSync(
    path.join(cwd, ".gitmodules"),
    `[submodule "l"]\npath = l\nurl = ${library.cloneUrl}\n`,
  );
  await runGit(cwd, "add", ".gitmodules");
  await runGit(cwd, "update-index", "--add", "--cacheinfo", `160000,${commit},l`);
  await runGit(cwd, "commit", "-qm", "Add a submodule");
  await runGit(cwd, "push", "-q", remote.folder, "main");
  const rewrite = `[url "${remote.folder}"]\ninsteadOf = ${forge.url}/acme/local.git\n`;
  writeFileSync(path.join(home, ".gitconfig"), `[submodule]\nrecurse = true\n${rewrite}`);

  const again = await call("workspace-clone", { url: remote.cloneUrl });
  expect(existsSync(path.join(again.path, ".gitmodules"))).toBe(true);
  expect(forge.count(/library/)).toBe(0);
  const local = await refusal(call("workspace-clone", { url: `${forge.url}/acme/local.git` }));
  expect(local.message).toContain("transport 'file' not allowed");
});

test("a proxy set in the repository's config is not handed the token", async () => {
  const { remote, cwd } = await cloned("gitlab");
  const proxy = await fakeForge("gitlab");
  vi.stubEnv("no_proxy", undefined);
  vi.stubEnv("NO_PROXY", undefined);
  await runGit(cwd, "config", "http.proxy", proxy.url);
  const commit = await remote.commit("topic", { "topic.txt": "x\n" });
  await call("workspace-fetch", {}, { cwd });
  expect(await runGit(cwd, "rev-parse", "origin/topic")).toBe(commit);
  expect(proxy.seen).toEqual([]);
});

test("ignored folders and a linked worktree's work are listed before a clone is deleted", async () => {
  const { home, workspace, cwd } = await cloned("github");
  writeFiles(cwd, {
    ".git/info/exclude": "specs/\ntasks\n*.db\nnode_modules\n",
    "specs/export.md": "# Export",
    "tasks/1.json": "{}",
    "data/notes.db": "rows",
    "node_modules/left-pad/index.js": "",
  });
  const linked = path.join(home, "linked");
  await runGit(cwd, "worktree", "add", "-q", "--detach", linked);
  await runGit(linked, "commit", "-q", "--allow-empty", "-m", "On no branch");
  writeFiles(linked, { "staged.txt": "mine" });
  await runGit(linked, "add", "staged.txt");
  expect((await call("workspace-removal", { id: workspace.id })).unpushed).toEqual([
    `1 uncommitted file in the linked worktree ${linked}`,
    "1 commit on no remote",
    "Ignored files: data/notes.db, specs/, tasks/",
  ]);
});

test("removing warns of unpushed work, and deletes only what the user saw listed", async () => {
  const { workspace, cwd } = await cloned("github");
  const { id } = workspace;
  expect(await call("workspace-removal", { id })).toMatchObject({ canDelete: true, unpushed: [] });
  await runGit(cwd, "commit", "-q", "--allow-empty", "-m", "Mine");
  writeFileSync(path.join(cwd, "README.md"), "stashed");
  await runGit(cwd, "stash");
  writeFileSync(path.join(cwd, ".git/info/exclude"), ".env\n");
  writeFileSync(path.join(cwd, ".env"), "A=1");
  const { unpushed } = await call("workspace-removal", { id });
  expect(unpushed).toEqual(["1 commit on no remote", "1 stash", "Ignored files: .env"]);

  const remove = (discard) => call("workspace-remove", { id, deleteFolder: true, discard });
  expect((await refusal(remove([]))).code).toBe("unpushed-work");
  writeFileSync(path.join(cwd, "later.txt"), "written since");
  expect((await refusal(remove(unpushed))).message).toContain("1 uncommitted file");
  await remove([...unpushed, "1 uncommitted file"]);
  expect(existsSync(cwd)).toBe(false);
  expect(await call("workspaces")).toEqual([]);
});
