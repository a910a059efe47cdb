import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { createRig, taskIn, writesOwnFile } from "../rig/rig";

describe("a plan and a spec become applied commits", () => {
  test("an uncommitted spec and one task end as a file on the user's branch", async () => {
    const content = "Create hello.txt containing exactly: Hello, world";
    const rig = await createRig({ tasks: { 1: { content } } });
    rig.write({ "PRD.md": "# Greeting\nSay hello.\n" });
    const running = rig.start("--spec", "PRD.md");

    const worker = await rig.started("1");
    expect(worker.prompt).toContain(content);
    expect(worker.prompt).toContain("Investigate before you edit");
    expect(worker.prompt).toContain(worker.context.spec);
    expect(readFileSync(worker.context.spec, "utf8")).toContain("Say hello.");
    expect(worker.env).toMatchObject({ WEFT_TASK: "1", WEFT_ROLE: "worker", WEFT_ATTEMPT: "1" });
    expect(worker.cwd.startsWith(rig.root)).toBe(false);
    await worker.finish({ "hello.txt": "Hello, world" });

    const { code, json } = await running.ended;
    expect(code).toBe(0);
    expect(json).toMatchObject({
      state: "done",
      waitingFor: null,
      pid: null,
      target: "main",
      applied: true,
      ungated: true,
      costUsd: null,
    });
    expect(rig.read("hello.txt")).toBe("Hello, world");
    expect(rig.git("rev-parse", "main")).toBe(taskIn(json, "1").commit);
    expect(rig.landed(json.branch)).toEqual(["1"]);
    expect(rig.git("status", "--porcelain")).toBe("?? PRD.md\n?? tasks/\n?? weft.json");
    expect(rig.git("worktree", "list").split("\n")).toHaveLength(1);
    expect(existsSync(worker.cwd)).toBe(false);
  });

  test("forty tasks land once each, in reused worktrees that are set up once", async () => {
    onlyInLongSuite();
    const tasks = Object.fromEntries(
      Array.from({ length: 40 }, (_, n) => [`t${n}`, n < 4 ? [] : [`t${n - 4}`, `t${n - 3}`]]),
    );
    const rig = await createRig({
      tasks,
      files: { ".gitignore": "deps/\n" },
      config: {
        concurrency: 4,
        gateConcurrency: 2,
        setup: 'mkdir -p deps && echo "$PWD" >> "$HOME/setups"',
        setupInputs: [],
        validate: "test -d deps",
      },
      on: { worker: writesOwnFile },
    });
    const { code, json } = await rig.run("--no-review");

    expect(code).toBe(0);
    expect(rig.landed("main").toSorted()).toEqual(Object.keys(tasks).toSorted());
    expect(rig.git("rev-list", "--merges", json.branch)).toBe("");
    const setups = readFileSync(`${rig.env.HOME}/setups`, "utf8").trim().split("\n");
    expect(setups).toHaveLength(1);
    expect(new Set(rig.seen.map(({ cwd }) => cwd)).size).toBeLessThanOrEqual(4);
  });

  test("the longest chain starts first, and a worker hears what its dependencies reported", async () => {
    const rig = await createRig({
      tasks: { lone: [], api: [], ui: ["api"] },
      config: { concurrency: 1, validate: "test -f README.md" },
    });
    const running = rig.start("--no-review");
    await (await rig.started("api")).finish({ "api.txt": "" }, { summary: "Serves GET /items." });
    await (await rig.started("lone")).finish({ "lone.txt": "" });
    const ui = await rig.started("ui");

    expect(rig.seen[0].task).toBe("api");
    expect(ui.prompt).toContain("Serves GET /items.");
    expect(ui.prompt).toContain("test -f README.md");
    await ui.finish({ "ui.txt": "" });
    expect((await running.ended).code).toBe(0);
  });

  test("in a pipe it prints plain lines, then what landed and the next command", async () => {
    const rig = await createRig({
      tasks: { a: [] },
      on: {
        worker: (agent) => agent.finish({ a: "" }, { summary: "Made \u001b]52;c;eA==\u0007a." }),
        tester: (agent) => agent.approve({ nothingToRun: true, summary: "It is one text file." }),
      },
    });
    const { stdout } = await rig.weft("tasks");

    expect(stdout).toMatch(/^\d\d:\d\d:\d\d Task a landed as \w{8}$/m);
    expect(stdout).toMatch(/The tester found nothing to run\n +It is one text file\./);
    expect(stdout).toContain("1 of 1 task done · ungated");
    expect(stdout).toMatch(/Applied to main\.\nNext: git log/);
    expect(stdout).not.toContain("\u001b");
  });

  test("a detached run is followed by list, logs and wait", async () => {
    onlyInLongSuite();
    const rig = await createRig({ tasks: { a: [] } });
    const started = await rig.run("--detach");
    expect(started).toMatchObject({ code: 0, json: { state: "running", pid: expect.any(Number) } });

    const worker = await rig.started("a");
    const following = rig.spawn(["logs", "a", "-f"]);
    const waiting = rig.spawn(["wait", "--json"]);
    worker.print("Reading the code.\n");
    await expect
      .poll(() => following.output.stdout, { timeout: 60_000 })
      .toContain("Reading the code.");
    await worker.finish({ a: "" });

    expect(await waiting.ended).toMatchObject({
      code: 0,
      json: { id: started.json.id, applied: true },
    });
    expect((await following.ended).code).toBe(0);
    expect((await rig.weft("list")).stdout).toMatch(new RegExp(`${started.json.id} +done +1/1`));
    expect((await rig.weft("logs")).stdout).toContain("Task a: worker started");
    expect(await rig.weft("logs", "nope")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no task "nope"'),
    });
  });

  test("command, read-only and unchanged tasks need no commit of an agent's", async () => {
    const rig = await createRig({
      tasks: {
        script: { command: "echo made > made.txt" },
        study: { readOnly: true },
        same: ["study"],
      },
    });
    const running = rig.start();
    await (await rig.started("study")).finish({ "notes.txt": "x" }, { summary: "Use the cache." });
    const same = await rig.started("same");
    expect(same.prompt).toContain("Use the cache.");
    await same.finish({}, { unchanged: true });

    const { code, json } = await running.ended;
    expect(code).toBe(0);
    expect(rig.landed("main")).toEqual(["script"]);
    expect(rig.read("notes.txt")).toBeNull();
    expect(rig.git("show", `${taskIn(json, "study").attempts[0].ref}:notes.txt`)).toBe("x");
    expect(rig.seen.find(({ role }) => role === "reviewer").prompt).toMatch(
      /Task same .* changed nothing/,
    );
  });

  test("subtasks start from their parent's edits and land with it as one commit", async () => {
    const rig = await createRig({
      tasks: { parent: [], one: { parent: "parent" }, two: { parent: "parent" }, after: ["one"] },
    });
    rig.on.worker = (agent) =>
      agent.finish({ [`${agent.task}.txt`]: agent.read("parent.txt") ?? "p" });
    const { code } = await rig.run("--no-review");

    expect(code).toBe(0);
    expect(rig.landed("main")).toEqual(["parent", "after"]);
    expect(rig.git("show", "--name-only", "--format=", "main~1")).toBe(
      "one.txt\nparent.txt\ntwo.txt",
    );
  });
});
