import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { createRig, type Rig, taskIn } from "../rig/rig";
import { readIn, writeFiles } from "../rig/steered";

/** `weft task`, for commands that must succeed. */
function hand(rig: Rig) {
  const task = async (...args: string[]) => {
    const { code, stdout, stderr } = await rig.weft("task", ...args);
    expect(code, stdout + stderr).toBe(0);
    return args.includes("--json") ? JSON.parse(stdout) : stdout.trim();
  };
  const refused = async (...args: string[]) => {
    const { code, json } = await rig.weft("task", ...args, "--json");
    expect(code).toBe(2);
    return json.error;
  };
  const open = async (name: string, files = {}, ...flags: string[]) => {
    await task("create", name, ...flags);
    const worktree = await task("start", name, "--no-exec");
    writeFiles(worktree, files);
    return worktree;
  };
  return { task, refused, open };
}

describe("weft task", () => {
  test("with no agent at all, work in a worktree lands only once it passes the gate", async () => {
    const validate = "test ! -e bad || { echo Remove bad.; exit 1; }";
    const rig = await createRig({ config: { provider: null, validate } });
    const { task, refused, open } = hand(rig);
    const worktree = await open(
      "api",
      { "src/a.ts": "a\n", stray: "", bad: "" },
      "--files",
      "src/**,bad",
    );
    await task("create", "ui", "--depends", "api");
    expect((await task("claimable", "--json")).tasks).toEqual([]);
    expect(await refused("start", "ui")).toMatchObject({ message: "Task ui waits for api." });
    expect(await refused("done", "api")).toMatchObject({
      message: expect.stringContaining("claims: stray"),
    });

    writeFiles(worktree, { stray: null });
    rig.git("-C", worktree, "switch", "-qc", "my-own");
    rig.git("-C", worktree, "add", "src");
    rig.git("-C", worktree, "commit", "-qm", "Mine");
    const inside = (...args: string[]) => rig.spawn(["task", ...args], { cwd: worktree }).ended;
    expect((await inside("done", "api")).stdout).toContain("Next: weft task merge api");
    expect(await inside("merge", "api")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Remove bad."),
    });
    expect(rig.landed("main")).toEqual([]);

    writeFiles(worktree, { bad: null });
    await inside("done", "api");
    writeFiles(worktree, { "src/late.ts": "" });
    expect((await inside("merge", "api")).stdout).toMatch(/Task api landed in main as \w{8}\./);
    expect(rig.git("show", "--name-only", "--format=", "main")).toBe("src/a.ts\nsrc/late.ts");
    expect((await task("claimable", "--json")).tasks).toMatchObject([{ id: "ui" }]);

    expect((await rig.weft("resume", "--json")).json).toMatchObject({ next: "weft task start ui" });
    expect(existsSync(worktree)).toBe(false);
    await rig.weft("clean");
    const shown = await task("show", "api", "--patch", "--json");
    expect(shown.attempts[0]).toMatchObject({
      files: ["bad", "src/a.ts"],
      patch: expect.stringContaining("+a"),
    });
    expect(shown.gates.map(({ result }) => result.kind)).toEqual(["failed", "passed"]);
    expect((await rig.weft("logs", "api")).stdout).toContain("Remove bad.");
  });

  test("a dry run reports and changes nothing; a conflict is resolved by hand; a skipped gate shows", async () => {
    onlyInLongSuite();
    const rig = await createRig({
      files: { "same.txt": "0\n" },
      config: { validate: "test ! -e red" },
    });
    const { task, refused, open } = hand(rig);
    const worktree = await open("a", { "same.txt": "a\n", red: "" }, "--files", "same.txt");
    expect(await refused("create", "b", "--files", "*.txt", "--strict-locks")).toMatchObject({
      code: "claimed",
    });
    rig.commit({ "same.txt": "mine\n" });

    const state = async () => [
      rig.git("for-each-ref"),
      rig.git("-C", worktree, "status", "-s"),
      (await rig.status()).updatedAt,
    ];
    const before = await state();
    expect(await task("merge", "a", "--dry-run", "--json")).toMatchObject({
      clean: false,
      conflicts: ["same.txt"],
      outsideClaims: ["red"],
    });
    expect(await state()).toEqual(before);

    writeFiles(worktree, { red: null });
    await task("done", "a");
    expect(await refused("merge", "a")).toMatchObject({
      hint: expect.stringContaining("start a --no-exec"),
    });
    const resolving = await task("start", "a", "--no-exec");
    expect(readIn(resolving, "same.txt")).toContain("<<<<<<<");
    writeFiles(resolving, { "same.txt": "mine\na\n" });
    await task("done", "a");
    rig.configure({ validate: "false" });
    const byAgent = rig.spawn(["task", "merge", "a", "--skip-gates"], {
      env: { WEFT_ROLE: "worker" },
    });
    expect((await byAgent.ended).stderr).toContain("Only a person");
    expect(await task("merge", "a", "--skip-gates")).toContain("with its gate skipped");
    expect(rig.read("same.txt")).toBe("mine\na\n");
    expect(taskIn(await rig.status(), "a").gateSkipped).toBe(true);
    expect(rig.seen).toEqual([]);
  });

  test("a parent's preview sees its late edits, and a conflicted subtask holds its merge", async () => {
    onlyInLongSuite();
    const rig = await createRig();
    const { task, refused, open } = hand(rig);
    const parent = await open("parent", { "src/a.txt": "1\n" }, "--files", "src/**");
    await open("child", { "src/a.txt": "child\n" }, "--parent", "parent");
    writeFiles(parent, { "src/a.txt": "parent\n" });
    await task("done", "child");
    await refused("merge", "child");
    await task("done", "parent");
    expect(await refused("merge", "parent")).toMatchObject({
      message: expect.stringContaining("child"),
    });

    writeFiles(parent, { "outside.txt": "" });
    const { json } = await rig.weft("task", "merge", "parent", "--dry-run", "--json");
    expect(JSON.stringify(json)).toContain('"outsideClaims":["outside.txt"]');
  });

  test("a subtask starts from its parent's worktree, and lands back in it", async () => {
    onlyInLongSuite();
    const rig = await createRig();
    const { task, refused, open } = hand(rig);
    const parent = await open("parent", { "src/p.txt": "1\n" }, "--files", "src/**");
    const command = 'cp src/p.txt "src/$RUAH_TASK.txt"';
    await task(
      "create",
      "child",
      "--parent",
      "parent",
      "--executor",
      "script",
      "--prompt",
      command,
    );
    await task("start", "child");
    writeFiles(parent, { "src/p.txt": "2\n" });
    expect(await task("merge", "child")).toContain("landed in parent");
    expect([readIn(parent, "src/child.txt"), readIn(parent, "src/p.txt")]).toEqual(["1\n", "2\n"]);

    await open("last", { "src/last.txt": "" }, "--parent", "parent");
    await task("done", "parent");
    expect(await refused("merge", "parent")).toMatchObject({
      message: expect.stringContaining("last"),
    });
    await task("done", "last");
    await task("merge", "last");
    expect((await task("children", "parent", "--json")).tasks).toMatchObject([
      { state: "done" },
      { state: "done" },
    ]);
    await task("merge", "parent");
    expect(rig.landed("main")).toEqual(["parent"]);
    expect(rig.git("ls-tree", "-r", "--name-only", "main", "src")).toBe(
      "src/child.txt\nsrc/last.txt\nsrc/p.txt",
    );
  });

  test("takeover, cancel and retry each go on from the edits so far", async () => {
    onlyInLongSuite();
    const rig = await createRig();
    const { task } = hand(rig);
    await task("create", "a", "--prompt", "Build a.");
    expect(await task("start", "a", "--dry-run")).toContain("It would run: steered");
    const starting = rig.spawn(["task", "start", "a"]);
    const agent = await rig.started("a");
    agent.write({ "agent.txt": "" });

    const mine = await task("takeover", "a", "--no-exec");
    await Promise.all([agent.exited, starting.ended]);
    expect(readIn(mine, "agent.txt")).toBe("");
    writeFiles(mine, { "person.txt": "" });
    await task("cancel", "a");

    rig.on.worker = (next) =>
      next.finish({ "seen.txt": `${next.read("agent.txt")}+${next.read("person.txt")}` });
    expect((await task("retry", "a", "--json")).task).toMatchObject({ unmerged: true });
    expect(await rig.status()).toMatchObject({ waitingFor: "merge", next: "weft task merge a" });
    await task("merge", "a");
    expect(rig.read("seen.txt")).toBe("+");
  });

  test("edits made after `done` are in the retry of a cancelled task", async () => {
    onlyInLongSuite();
    const rig = await createRig();
    const { task, open } = hand(rig);
    const worktree = await open("a", { "early.txt": "early" });
    await task("done", "a");
    writeFiles(worktree, { "late.txt": "late" });
    await task("cancel", "a");

    const again = await task("retry", "a", "--no-exec");
    expect([readIn(again, "early.txt"), readIn(again, "late.txt")]).toEqual(["early", "late"]);
    await task("done", "a");
    await task("merge", "a");
    expect(rig.read("late.txt")).toBe("late");
  });

  test("what was handed in outlives a worktree that is tidied before a cancel", async () => {
    const rig = await createRig();
    const { task, open } = hand(rig);
    const worktree = await open("a", { "a.txt": "a" });
    await task("done", "a");
    writeFiles(worktree, { "a.txt": null });
    await task("cancel", "a");
    expect(rig.git("show", `refs/weft/${(await rig.status()).id}/a1-handed-in:a.txt`)).toBe("a");
  });

  test("files in a folder that is no worktree any more are kept, and do not land", async () => {
    onlyInLongSuite();
    const rig = await createRig();
    const { task, open } = hand(rig);
    const worktree = await open("a", { "a.txt": "a" });
    await task("done", "a");
    rig.git("worktree", "remove", "--force", worktree);
    writeFiles(worktree, { "late.txt": "late" });

    await task("merge", "a");
    expect(rig.git("ls-tree", "--name-only", "main")).toBe("README.md\na.txt");
    const { id } = await rig.statusWhen(({ notices }) => notices.join().includes("/a1-found"));
    expect(rig.git("show", `refs/weft/${id}/a1-found:late.txt`)).toBe("late");
  });
});

test("weft workflow plans, runs, explains, resumes and lists by name", async () => {
  onlyInLongSuite();
  const workflow = [
    "# Workflow: ship\n## Config\n- parallel: true\n## Tasks",
    "### one\n- files: *.txt\n- executor: script\n- prompt: echo 1 > one.txt",
    '### two\n- files: two.txt\n- executor: raw\n- prompt: cp "$HOME/two" two.txt',
  ];
  const files = { ".ruah/workflows/ship.md": workflow.join("\n") };
  const rig = await createRig({ files, config: { attempts: 1, review: false } });
  const workflows = (...args: string[]) => rig.weft("workflow", ...args, "--json");

  expect((await workflows("plan", "ship")).json.format).toBe("ruah");
  expect((await workflows("run", "ship", "--strict-locks")).json.error.message).toContain(
    "one and two",
  );
  expect((await workflows("run", ".ruah/workflows/ship.md")).code).toBe(1);
  expect(taskIn((await workflows("explain", "ship")).json, "two").state).toBe("failed");
  writeFiles(rig.env.HOME, { two: "2\n" });
  expect((await workflows("resume", "ship")).code).toBe(0);
  expect(rig.read("two.txt")).toBe("2\n");

  await workflows("create", "next");
  expect((await workflows("run", "next", "--dry-run")).json.tasks).toHaveLength(2);
  expect((await workflows("list")).json.workflows).toMatchObject([
    { name: "next", run: null },
    { name: "ship", run: { state: "done" } },
  ]);
});
