import { existsSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { connect } from "../rig/mcp";
import { createRig, taskIn, writesOwnFile } from "../rig/rig";

describe("a manager dispatches", () => {
  test("with .agents.yaml alone, a result is done once it is applied, though the client left", async () => {
    const rig = await createRig({ files: { "apps/web/index.js": "" } });
    const [command, ...args] = rig.agentCommand;
    const yaml = [
      `\uFEFFworker: ${JSON.stringify({ command, args })}`,
      "max_workers: 1",
      "persist_runs: true",
      "dirs: { root: ., web: ./apps/web }",
      "manager_context: |\n  Collect before you dispatch.",
    ];
    rig.write({ "weft.json": null, ".agents.yaml": yaml.join("\r\n") });
    const first = await connect(rig);
    expect(await first.call("get_pending_results")).toEqual({ results: [] });
    expect(existsSync(path.join(rig.root, ".git/weft"))).toBe(false);

    const wrongDir = await first.raw("dispatch_task", {
      tasks: [{ id: "x", dir: "api", task: "X" }],
    });
    expect(wrongDir.structuredContent).toMatchObject({
      error: { code: "unknown-dir", hint: "Use one of: root, web." },
      manager_context: "Collect before you dispatch.",
    });
    expect(wrongDir.content[1].text).toBe("Collect before you dispatch.");

    const reading = { links: ["http://127.0.0.1/ticket"], relevant_files: ["apps/web/index.js"] };
    await first.dispatch(
      { id: "page", dir: "web", context: "It must be plain.", ...reading },
      { id: "other", dir: "root" },
      { id: "after", dir: "root", depends_on: ["page"] },
    );
    const page = await rig.started("page");
    expect(page.cwd).toMatch(/slot-1\/apps\/web$/);
    expect(page.prompt).toMatch(
      /It must be plain.*\n\n## Read these first.*\n\n- http:.*ticket\n- apps/,
    );
    expect(await first.call("list_active_workers")).toMatchObject({
      running: [{ id: "page", dir: "apps/web" }],
      queued: [
        { id: "other", waits_for: "waits for a free worker" },
        { id: "after", waits_for: "waits for page" },
      ],
    });
    await first.client.close();

    rig.on.worker = writesOwnFile;
    await page.finish({ "page.js": "page\n" }, { summary: "A page.", files_changed: ["a lie"] });
    await rig.statusWhen(({ waitingFor }) => waitingFor === "tasks");
    const second = await connect(rig);
    const peeked = await second.call("get_pending_results", { drain: false });
    expect(peeked.results[0]).toMatchObject({
      id: "page",
      status: "done",
      summary: "A page.",
      files_changed: ["apps/web/page.js"],
      message: "",
    });
    expect(existsSync(peeked.results[0].logs[0])).toBe(true);
    expect(rig.read("apps/web/page.js")).toBe("page\n");
    expect(await second.call("get_pending_results")).toEqual(peeked);
    expect(await second.call("wait_for_results")).toMatchObject({ results: [], outstanding: [] });
  });

  test("managers in two worktrees share one run, and each gets only its own results", async () => {
    onlyInLongSuite();
    const rig = await createRig({ on: { worker: writesOwnFile }, config: { validate: "true" } });
    const linked = path.join(rig.folder, "linked");
    rig.commit({ "weft.json": rig.read("weft.json") });
    rig.git("worktree", "add", "-q", "-b", "side", linked);
    const [ann, bob] = await Promise.all(["ann", "bob"].map((name) => connect(rig, { name })));
    const replies = await Promise.all([ann.dispatch("a"), bob.dispatch("b")]);
    expect(replies[0].run).toBe(replies[1].run);

    const cat = await connect(rig, { name: "cat", cwd: linked });
    expect(await cat.dispatch({ id: "c", depends_on: ["a", "b"] })).toMatchObject({
      target: "main",
    });
    expect(await cat.results()).toMatchObject([{ id: "c", status: "done" }]);
    expect(await bob.results()).toMatchObject([{ id: "b" }]);
    expect(await ann.results()).toMatchObject([{ id: "a" }]);
    await ann.dispatch({ id: "b", read_only: true });
    expect(await ann.results()).toMatchObject([{ id: "b", status: "done", commit: null }]);
    expect((await rig.weft("list", "--json")).json.runs).toHaveLength(1);
  });

  test("a dependency is met by an earlier run, and refused if no run ever had it", async () => {
    onlyInLongSuite();
    const rig = await createRig({ tasks: { old: [] }, on: { worker: writesOwnFile } });
    const manager = await connect(rig);
    const started = await manager.call("start_run", {
      plan: "tasks",
      settings: { humanReview: true },
    });
    const waiting = await manager.call("wait_for_run", { timeout_seconds: 100 });
    expect(waiting).toMatchObject({ id: started.id, waitingFor: "review" });
    const tasks = (needs) => [
      { id: "fine", task: "F" },
      { id: "new", task: "N", depends_on: [needs] },
    ];
    expect(await manager.refused("dispatch_task", { tasks: tasks("old") })).toMatchObject({
      code: "not-ready",
    });
    expect(await manager.refused("dispatch_task", { tasks: tasks("odl") })).toMatchObject({
      code: "unknown-dependency",
      message: 'Task "new" depends on "odl", which no run here ever had.',
    });

    expect(JSON.stringify(await manager.call("review_diff"))).toContain("old.txt");
    await manager.call("approve_result", { commit: waiting.tip });
    expect(await manager.call("wait_for_run", { timeout_seconds: 100 })).toMatchObject({
      applied: true,
    });
    await manager.call("dispatch_task", { tasks: tasks("old") });
    await manager.results(2);
    expect(rig.landed("main").toSorted()).toEqual(["fine", "new", "old"]);
  });

  test("a conflict, a question, a failure and a cancelled worker each reach the manager once", async () => {
    onlyInLongSuite();
    const rig = await createRig({
      files: { "same.txt": "0\n" },
      config: { attempts: 1, concurrency: 5 },
    });
    const manager = await connect(rig);
    await manager.dispatch("one", "two", "asks", "fails", "slow", {
      id: "next",
      depends_on: ["slow"],
    });
    const [one, two, asks, fails, slow] = await Promise.all(
      ["one", "two", "asks", "fails", "slow"].map((id) => rig.started(id)),
    );
    await one.finish({ "same.txt": "1\n" });
    expect(await manager.results()).toMatchObject([{ id: "one", status: "done" }]);
    await two.finish({ "same.txt": "2\n" });
    await (await rig.started("two", "resolver")).finish({ "same.txt": "1\n2\n" });
    expect(await manager.results()).toMatchObject([{ id: "two", status: "done_with_conflict" }]);

    slow.write({ "half.txt": "half\n" });
    expect(await manager.call("cancel_task", { id: "slow" })).toEqual({
      cancelled: ["slow", "next"],
    });
    await slow.exited;
    const { attempts } = await manager.call("inspect_task", { task: "slow", patch: true });
    expect(attempts).toMatchObject([
      { files: ["half.txt"], patch: expect.stringContaining("+half") },
    ]);

    await asks.finish({}, { status: "needs_help", message: "Which colour?" });
    await fails.exit(1, "It broke.");
    expect(await manager.results(2)).toMatchObject([
      { id: "asks", status: "needs_help", message: "Which colour?" },
      { id: "fails", status: "error", message: expect.stringContaining("It broke.") },
    ]);
    rig.on.worker = writesOwnFile;
    await manager.call("answer_task", { task: "asks", answer: "Blue." });
    await manager.dispatch({ id: "fails", task: "Try it the other way." });
    expect((await manager.results(2)).map(({ status }) => status)).toEqual(["done", "done"]);
    expect(rig.seen.findLast(({ task }) => task === "fails").prompt).toContain("the other way");
    expect(await manager.call("get_pending_results")).toEqual({ results: [] });
  });

  test("a blocked apply is needs_help, and done follows once the way is clear", async () => {
    const rig = await createRig({ on: { worker: writesOwnFile } });
    rig.write({ "a.txt": "mine\n" });
    const manager = await connect(rig);
    await manager.dispatch("a");
    expect(await manager.results()).toMatchObject([
      { status: "needs_help", message: expect.stringContaining("uncommitted changes to a.txt") },
    ]);
    expect((await manager.call("wait_for_results")).results).toEqual([]);
    expect(rig.read("a.txt")).toBe("mine\n");

    rig.write({ "a.txt": null });
    expect(await manager.results()).toMatchObject([{ id: "a", status: "done" }]);
    expect(rig.read("a.txt")).toBe("a\n");
  });

  test("the open run is reviewed on request, and its fix is applied", async () => {
    onlyInLongSuite();
    const findings = [{ severity: "major", title: "It lacks a note" }];
    const rig = await createRig({
      on: {
        worker: writesOwnFile,
        reviewer: (agent) => agent.approve(agent.read("note.txt") ? {} : { findings }),
        fixer: (agent) => agent.finish({ "note.txt": "note\n" }),
      },
    });
    const manager = await connect(rig);
    await manager.dispatch("a");
    await manager.results();
    expect(rig.count("reviewer")).toBe(0);

    await manager.call("request_review");
    expect(await manager.call("wait_for_run", { timeout_seconds: 100 })).toMatchObject({
      waitingFor: "tasks",
      findings: [{ title: "It lacks a note", state: "fixed" }],
    });
    expect(rig.read("note.txt")).toBe("note\n");
  });
});

describe("an open run follows the user", () => {
  test("their commits, resets, branches and config are taken in, in a straight line", async () => {
    const rig = await createRig();
    const manager = await connect(rig);
    await manager.dispatch("a");
    const a = await rig.started("a");
    rig.commit({ "mine.txt": "1\n" });
    await a.finish({ "a.txt": "" });
    await manager.results();
    expect(rig.git("rev-list", "--merges", "main")).toBe("");

    rig.git("reset", "-q", "--hard", "HEAD~1");
    await manager.dispatch("b");
    const b = await rig.started("b");
    expect([b.read("mine.txt"), b.read("a.txt")]).toEqual(["1\n", null]);
    await b.finish({ "b.txt": "" });
    await manager.results();
    expect(rig.landed("main")).toEqual(["b"]);

    rig.git("switch", "-qc", "feature", "HEAD~1");
    rig.configure({ validate: "test -f README.md" });
    expect(await manager.dispatch("c")).toMatchObject({ target: "feature" });
    const c = await rig.started("c");
    expect(c.prompt).toContain("test -f README.md");
    await c.finish({ "c.txt": "" });
    await manager.results();
    expect([rig.landed("feature"), rig.landed("main")]).toEqual([["c"], ["b"]]);
  });

  test("a commit of theirs that fails the gate gets no agent until someone says so", async () => {
    onlyInLongSuite();
    const rig = await createRig({
      config: { validate: "test ! -e red" },
      on: { worker: writesOwnFile },
    });
    const manager = await connect(rig);
    await manager.dispatch("a");
    await manager.results();

    rig.commit({ red: "" });
    await manager.dispatch("b");
    expect(await manager.results()).toMatchObject([
      { id: "b", status: "needs_help", message: expect.stringContaining("does not pass the gate") },
    ]);
    expect(rig.seen).toHaveLength(1);
    rig.commit({ red: null });
    expect(await manager.results()).toMatchObject([{ id: "b", status: "done" }]);

    rig.commit({ red: "" });
    await manager.dispatch("c");
    const [{ message }] = await manager.results();
    await manager.call("answer_task", {
      task: /weft answer (\S+)/.exec(message)[1],
      answer: "Fix it",
    });
    await (await rig.started("resolver")).finish({ red: null });
    expect(await manager.results()).toMatchObject([{ id: "c", status: "done" }]);
    expect(rig.read("red")).toBeNull();
    expect(taskIn(await rig.status(), "c").commit).toBe(rig.git("rev-parse", "main"));
  });
});
