import { chmodSync, mkdirSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { readIn, resultBlock, writeFiles } from "../rig/steered";
import { expectRefused, gitIn, oneTask, repositoryBeside, writeScript } from "./helpers";

describe("where a run starts", () => {
  test("a detached HEAD is refused, and works with --into", async () => {
    const rig = await oneTask();
    rig.git("switch", "-q", "--detach");
    expectRefused(rig, await rig.run(), /HEAD is detached.*--into/);

    rig.commit({ ahead: "" });
    const { code, json } = await rig.run("--into", "main");
    expect(code).toBe(0);
    expect(json.notices.join()).toContain("1 commit that main lacks");
    expect(rig.landed("main")).toEqual(["a"]);
    expect(rig.git("branch", "--show-current")).toBe("");
  });

  test("a run builds on a target that is ahead, or that only origin has", async () => {
    const rig = await oneTask({ on: { worker: null } });
    rig.git("switch", "-qc", "release");
    rig.commit({ "theirs.txt": "theirs" });
    rig.git("update-ref", "refs/remotes/origin/release", "HEAD");
    rig.git("switch", "-q", "main");
    rig.git("branch", "-qD", "release");
    expectRefused(rig, await rig.run("--into", "origin/release"), /the branch alone: release/);

    const running = rig.start("--into", "release");
    const worker = await rig.started("a");
    expect(worker.read("theirs.txt")).toBe("theirs");
    await worker.finish({ "a.txt": "a" });
    expect((await running.ended).stderr).toContain("starts from origin/release");
    expect(rig.git("rev-parse", "release~")).toBe(rig.git("rev-parse", "origin/release"));
  });

  test("a subfolder of a linked worktree works, and the main checkout is left alone", async () => {
    const rig = await oneTask({ files: { "src/deep/file": "" } });
    const linked = path.join(rig.folder, "linked");
    rig.git("worktree", "add", "-qb", "feature", linked);
    writeFiles(linked, { "weft.json": rig.read("weft.json") });
    const cwd = path.join(linked, "src/deep");
    const { code, json } = await rig.spawn(["../../../repo/tasks", "--json"], { cwd }).ended;

    expect({ code, target: json.target }).toEqual({ code: 0, target: "feature" });
    expect([readIn(linked, "a.txt"), rig.read("a.txt")]).toEqual(["a\n", null]);
    expect((await rig.status()).id).toBe(json.id);
  });

  test.each([
    ["a submodule", ["submodule", "add", "-q", "../lib", "here"]],
    [
      "a checkout with a separate git folder",
      ["clone", "-q", "--separate-git-dir=../git", "../lib", "here"],
    ],
    [
      "a worktree of a bare repository",
      ["--git-dir=../bare", "worktree", "add", "-q", "here", "main"],
    ],
  ])("in %s, the result reaches the checkout", async (_, command) => {
    const rig = await oneTask();
    repositoryBeside(rig, "lib", { "weft.json": rig.read("weft.json") });
    gitIn(rig, rig.folder, "clone", "-q", "--bare", "lib", "bare");
    gitIn(rig, rig.root, ...command);
    const cwd = path.join(rig.root, "here");
    writeFiles(cwd, { "a.txt": "a\n" });

    expect((await rig.spawn(["../tasks"], { cwd }).ended).code).toBe(0);
    expect(gitIn(rig, cwd, "ls-files")).toBe("a.txt\nweft.json");
    expect(gitIn(rig, cwd, "status", "--porcelain")).toBe("");
  });

  test("a branch named graph is refused, as is a target of that name", async () => {
    const rig = await oneTask();
    expectRefused(rig, await rig.run("--into", "graph"), /named graph/);
    rig.git("branch", "graph");
    expectRefused(rig, await rig.run(), /named graph exists.*git branch -m graph/);
  });

  test("from inside another agent, its variables reach neither git nor the agents", async () => {
    const rig = await oneTask();
    const outer = repositoryBeside(rig, "outer", { file: "" });
    const env = {
      CLAUDECODE: "1",
      CODEX_THREAD_ID: "outer",
      WEFT_RUN: "outer",
      WEFT_TASK: "outer",
      GIT_DIR: `${outer}/.git`,
      GIT_INDEX_FILE: `${outer}/.git/index`,
    };
    await rig.spawn(["tasks", "--detach"], { env }).ended;

    expect((await rig.weft("wait")).code).toBe(0);
    const inherited = Object.keys(env).filter((name) => rig.seen[0].env[name] === env[name]);
    expect(inherited).toEqual([]);
    expect(rig.landed("main")).toEqual(["a"]);
    expect(gitIn(rig, outer, "status", "--porcelain", "--branch")).toBe("## main");
  });

  test("a data folder that cannot be written is refused", async () => {
    const rig = await oneTask();
    const env = { WEFT_HOME: path.join(rig.root, "README.md", "data") };
    expectRefused(rig, await rig.spawn(["tasks", "--json"], { env }).ended, /cannot write to/);
  });
});

describe("kinds of clone", () => {
  const twoTasks = { tasks: { a: [], b: [] }, config: { validate: "true" } };

  test("a shallow clone works, also when the target moves", async () => {
    const rig = await oneTask(twoTasks);
    rig.commit({ second: "" });
    const cwd = path.join(rig.folder, "shallow");
    rig.git("clone", "-q", "--depth=1", `file://${rig.root}`, cwd);
    writeFiles(cwd, { "weft.json": rig.read("weft.json") });
    rig.on.worker = (agent) => {
      gitIn(rig, cwd, "commit", "-q", "--allow-empty", "-m", "Mine");
      return agent.finish({ [agent.task]: "" });
    };

    expect((await rig.spawn(["../repo/tasks"], { cwd }).ended).code).toBe(0);
    expect(gitIn(rig, cwd, "ls-files")).toBe("README.md\na\nb\nsecond");
  });

  test("safe.bareRepository=explicit does not stop a merge", async () => {
    const rig = await oneTask({ tasks: { a: [], b: [] }, on: {} });
    rig.git("config", "--global", "safe.bareRepository", "explicit");
    const running = rig.start();
    const agents = await Promise.all([rig.started("a"), rig.started("b")]);
    await Promise.all(agents.map((agent) => agent.finish({ [agent.task]: "" })));

    expect((await running.ended).json).toMatchObject({ state: "done", applied: true });
  });

  test("a SHA-256 repository works", async () => {
    const rig = await oneTask({ ...twoTasks, init: ["--object-format=sha256"] });
    const { code, json } = await rig.run();

    expect(code).toBe(0);
    expect(json.tip).toHaveLength(64);
    expect(rig.landed("main").toSorted()).toEqual(["a", "b"]);
  });

  test("a sparse checkout is announced, and edits outside it land too", async () => {
    const rig = await oneTask({ files: { "in/file": "", "out/file": "old", "out/kept": "" } });
    rig.git("sparse-checkout", "set", "in");
    rig.on.worker = (agent) => agent.finish({ "in/new": "", "out/file": "new", "other/new": "" });
    const { code, json } = await rig.run();

    expect(code).toBe(0);
    expect(json.notices.join()).toContain("sparse");
    expect(rig.git("show", "--name-only", "--format=")).toBe("in/new\nother/new\nout/file");
    expect([rig.read("in/new"), rig.read("out/kept")]).toEqual(["", null]);
  });

  test("spaces and Unicode work in folders, files, ids and branches", async () => {
    const [first, second] = ["기능 하나", "it's «two» 🧵"];
    const rig = await oneTask({
      name: "my répo (한글)",
      tasks: { [first]: [], [second]: [first] },
      files: { ".gitignore": "dépôt local/\n" },
      config: { setup: "mkdir -p 'dépôt local'", validate: "test -d 'dépôt local'" },
    });
    rig.env.WEFT_HOME = path.join(rig.folder, "data földer");
    rig.git("switch", "-qc", "été/기능");

    expect((await rig.run()).code).toBe(0);
    expect(rig.landed("été/기능")).toEqual([first, second]);
    expect(rig.read(`${second}.txt`)).toBe(`${second}\n`);
  });
});

describe("a custom provider", () => {
  const body = `echo "$0" > by.txt; cat <<'END'\n${resultBlock()}END`;

  test("is found from the repository's root, committed or not, whatever the task's folder", async () => {
    const providers = {
      kept: { command: ["./tools/kept.sh"] },
      loose: { command: ["sh", "tools/loose.sh"] },
    };
    const rig = await oneTask({
      tasks: { a: { provider: "kept", dir: "one" }, b: { provider: "loose", dir: "two" } },
      config: { providers, provider: "kept" },
    });
    writeScript(rig.root, "tools/kept.sh", body);
    rig.commit({ "tools/kept.sh": rig.read("tools/kept.sh") });
    chmodSync(writeScript(rig.root, "tools/loose.sh", body), 0o644);
    mkdirSync(path.join(rig.root, "sub"));

    expect((await rig.spawn(["../tasks"], { cwd: `${rig.root}/sub` }).ended).code).toBe(0);
    expect(rig.read("one/by.txt")).toContain(rig.env.WEFT_HOME);
    expect(rig.read("two/by.txt")).toBe(`${rig.root}/tools/loose.sh\n`);
  });

  test("whose script does not exist is refused", async () => {
    const providers = { steered: { command: ["node", "tools/agent.mjs"] } };
    const rig = await oneTask({ config: { providers } });
    expectRefused(rig, await rig.run(), /runs tools\/agent.mjs, which does not exist/);
  });
});
