import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { createRig, eventually, taskIn, writesOwnFile } from "../rig/rig";

const LIST = "first\nlast\n";
const keepBoth = (text: string) => text.replace(/^(<{7}|={7}|>{7}).*\n/gm, "");

describe("the merge train", () => {
  test("a task starts only after all its dependencies landed, from a commit that holds them", async () => {
    const rig = await createRig({
      tasks: { api: [], docs: [], ui: ["api"] },
      config: { validate: "steered" },
    });
    const running = rig.start("--no-review");
    await (await rig.started("gate")).exit(0);
    const [api, docs] = await Promise.all([rig.started("api"), rig.started("docs")]);
    await api.finish({ "api.txt": "port 1" });
    const gate = await rig.started("api", "gate");
    expect(taskIn(await rig.status(), "ui")).toMatchObject({ state: "pending", attempts: [] });

    rig.on.gate = (each) => each.exit(0);
    await gate.exit(0);
    const ui = await rig.started("ui");
    expect(ui.read("api.txt")).toBe("port 1");
    expect(docs.running).toBe(true);
    await Promise.all([ui, docs].map(writesOwnFile));
    expect((await running.ended).code).toBe(0);
  });

  test("two tasks that pass alone and fail together never make the branch red", async () => {
    const validate = 'if [ -f a.txt ] && [ -f b.txt ]; then echo "a and b clash"; exit 1; fi';
    const rig = await createRig({ tasks: { a: [], b: [] }, config: { validate } });
    const running = rig.start("--no-review");
    const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
    await writesOwnFile(a);
    await rig.statusWhen((status) => taskIn(status, "a").state !== "running");
    await writesOwnFile(b);

    const repair = await rig.started("b");
    expect(repair.env.WEFT_ATTEMPT).toBe("2");
    expect(repair.prompt).toContain("a and b clash");
    expect([repair.read("a.txt"), repair.read("b.txt")]).toEqual(["a\n", "b\n"]);
    await repair.finish({ "b.txt": null, "b2.txt": "b\n" });

    const { code, json } = await running.ended;
    expect(code).toBe(0);
    expect(taskIn(json, "b").attempts[0].error).toContain("a and b clash");
    const everOnBranch = rig.git("rev-list", "--walk-reflogs", json.branch).split("\n");
    expect(everOnBranch).toHaveLength(3);
    for (const commit of everOnBranch) {
      expect(rig.git("ls-tree", "--name-only", commit).split("\n")).not.toContain("b.txt");
    }
  });

  test("every commit that Weft puts on the run's branch passed the gate as that exact tree", async () => {
    const validate = 'git add -A && git write-tree >> "$HOME/gated" && touch litter';
    const rig = await createRig({
      tasks: { a: [], b: [], c: [], d: ["a", "b"], e: ["c"] },
      config: { validate },
      on: { worker: writesOwnFile },
    });
    const { json } = await rig.run("--no-review");

    const trees = rig.git("log", "--format=%T", json.branch).split("\n");
    expect(trees).toHaveLength(6);
    expect(rig.read("../home/gated").split("\n")).toEqual(expect.arrayContaining(trees));
  });

  test("finished tasks are gated side by side, and one is not blamed for a failure ahead of it", async () => {
    const rig = await createRig({
      tasks: { bad: [], good: [] },
      config: { validate: "steered", attempts: 1 },
    });
    const running = rig.start("--no-review");
    await (await rig.started("gate")).exit(0);
    await writesOwnFile(await rig.started("bad"));
    const ahead = await rig.started("bad", "gate");
    await writesOwnFile(await rig.started("good"));
    const behind = await rig.started("good", "gate");
    expect(behind.read("bad.txt")).toBe("bad\n");

    await behind.exit(1);
    await ahead.exit(1);
    await (await rig.started("bad", "gate")).exit(1);
    const again = await rig.started("good", "gate");
    expect(again.read("bad.txt")).toBeNull();
    await again.exit(0);

    const { code, json } = await running.ended;
    expect(code).toBe(1);
    expect(taskIn(json, "good")).toMatchObject({ state: "done", attempts: [{ error: null }] });
    expect(rig.landed(json.branch)).toEqual(["good"]);
  });

  test("a conflict goes to a resolver on the merged tree, and lands as the task", async () => {
    const rig = await createRig({ tasks: { a: [], b: [] }, files: { "list.txt": LIST } });
    const running = rig.start();
    const [a, b] = await Promise.all([rig.started("a"), rig.started("b")]);
    await a.finish({ "list.txt": "first\nfrom a\nlast\n" }, { summary: "Listed a." });
    await rig.statusWhen((status) => taskIn(status, "a").state === "done");
    await b.finish({ "list.txt": "first\nfrom b\nlast\n", "b.txt": "" });

    const resolver = await rig.started("b", "resolver");
    expect(resolver.context.conflicts).toEqual(["list.txt"]);
    expect(resolver.prompt).toContain("Listed a.");
    expect(resolver.read("list.txt")).toMatch(/<{7}.*\nfrom a\n={7}\nfrom b\n>{7}/);
    await resolver.finish({ "list.txt": keepBoth(resolver.read("list.txt")) });

    const { code, json } = await running.ended;
    expect(code).toBe(0);
    expect(json.notices).toEqual([]);
    expect(rig.read("list.txt")).toBe("first\nfrom a\nfrom b\nlast\n");
    expect(rig.landed("main")).toEqual(["a", "b"]);
    expect(rig.read("b.txt")).toBe("");
  });

  test("many tasks that all conflict need one resolver each", async () => {
    onlyInLongSuite();
    const ids = ["a", "b", "c", "d", "e", "f"];
    const rig = await createRig({
      tasks: Object.fromEntries(ids.map((id) => [id, []])),
      files: { "list.txt": LIST },
      config: { concurrency: 6, attempts: 1 },
      on: { resolver: (agent) => agent.finish({ "list.txt": keepBoth(agent.read("list.txt")) }) },
    });
    const running = rig.start("--no-review");
    for (const worker of await Promise.all(ids.map((id) => rig.started(id)))) {
      worker.finish({ "list.txt": `first\n${worker.task}\nlast\n` });
    }

    expect((await running.ended).code).toBe(0);
    expect(rig.count("resolver")).toBe(5);
    expect(rig.read("list.txt").trim().split("\n").toSorted()).toEqual(
      [...ids, "first", "last"].toSorted(),
    );
  });

  test("merge attributes come from the run's commits, not from the user's checkout", async () => {
    const files = { "list.txt": LIST, ".gitattributes": "list.txt merge=union\n" };
    const rig = await createRig({ tasks: { a: [], b: [] }, files });
    rig.write({ ".gitattributes": null });
    const running = rig.start("--no-review");
    for (const worker of await Promise.all([rig.started("a"), rig.started("b")])) {
      worker.finish({ "list.txt": `first\n${worker.task}\nlast\n` });
    }

    expect((await running.ended).code).toBe(0);
    expect(rig.count("resolver")).toBe(0);
  });

  test("a gate that passes on a rerun blames nobody, and is shown as flaky", async () => {
    const validate = '[ ! -f a.txt ] || [ -f "$HOME/once" ] || { touch "$HOME/once"; exit 1; }';
    const rig = await createRig({
      tasks: { a: [] },
      config: { validate, gateRetries: 1 },
      on: { worker: writesOwnFile },
    });
    const { json } = await rig.run("--no-review");

    expect(taskIn(json, "a")).toMatchObject({ state: "done", flaky: true });
    expect(rig.count("worker")).toBe(1);
  });

  test("a failure holds back only what depends on it", async () => {
    const rig = await createRig({
      tasks: { broken: [], after: ["broken"], apart: [] },
      config: { attempts: 2 },
      on: {
        worker: (agent) =>
          agent.task === "broken" ? agent.exit(3, "Out of ideas.") : writesOwnFile(agent),
      },
    });
    const { code, json } = await rig.run();

    expect(code).toBe(1);
    expect(json).toMatchObject({ state: "failed", applied: false, next: `weft resume ${json.id}` });
    expect(json.tasks.map(({ state }) => state)).toEqual(["failed", "pending", "done"]);
    expect(taskIn(json, "broken").attempts).toHaveLength(2);
    expect(taskIn(json, "broken").attempts[1].error).toContain("Out of ideas.");
    expect(rig.read("apart.txt")).toBeNull();

    expect((await rig.weft("skip", "broken")).code).toBe(0);
    const after = await rig.weft("wait", "--json");
    expect(after.json.tasks.map(({ state }) => state)).toEqual(["cancelled", "cancelled", "done"]);
    expect(after).toMatchObject({ code: 0, json: { applied: true } });
    expect(rig.seen.find(({ role }) => role === "reviewer").prompt).toMatch(
      /Task broken .* was not built/,
    );
  });

  test("a result from a superseded attempt changes nothing", async () => {
    const rig = await createRig({ tasks: { dropped: [], kept: [] } });
    const running = rig.start("--no-review");
    const [dropped, kept] = await Promise.all([rig.started("dropped"), rig.started("kept")]);
    dropped.write({ "dropped.txt": "half" });
    dropped.print(
      '<orchestrator_result>{"status":"done","summary":"Late."}</orchestrator_result>\n',
    );
    await rig.weft("skip", "dropped");
    await dropped.exited;
    await writesOwnFile(kept);

    const { json } = await running.ended;
    expect(rig.landed("main")).toEqual(["kept"]);
    expect(taskIn(json, "dropped")).toMatchObject({
      state: "cancelled",
      commit: null,
      summary: null,
    });
    expect(rig.git("show", `${taskIn(json, "dropped").attempts[0].ref}:dropped.txt`)).toBe("half");
  });

  test("while the run's branch is checked out landing waits, and commits added there are gated", async () => {
    onlyInLongSuite();
    const rig = await createRig({ tasks: { a: [] }, config: { validate: "test ! -f red" } });
    const running = rig.start("--no-review");
    const worker = await rig.started("a");
    const { branch } = await rig.status();
    rig.git("switch", "-q", branch);
    await writesOwnFile(worker);
    expect(await running.ended).toMatchObject({ code: 3, json: { waitingFor: "branch" } });

    rig.commit({ red: "" });
    rig.git("switch", "-q", "main");
    const red = await rig.weft("resume", "--json");
    expect(red).toMatchObject({
      code: 3,
      json: { message: expect.stringContaining("fail the gate") },
    });
    expect(rig.landed(branch)).toEqual([]);

    rig.git("switch", "-q", branch);
    rig.commit({ red: null, mine: "" });
    rig.git("switch", "-q", "main");
    expect((await rig.weft("resume")).code).toBe(0);
    await eventually(() => expect([rig.read("mine"), rig.read("a.txt")]).toEqual(["", "a\n"]));
    expect(rig.count("worker")).toBe(1);
  });

  test("what setup leaves is never committed, and setup runs again when a manifest changes", async () => {
    const rig = await createRig({
      tasks: { a: [], b: ["a"], c: ["b"] },
      files: { "package.json": "{}", "stamp.txt": "old" },
      config: {
        concurrency: 1,
        setup: "cp package.json installed.json && echo new > stamp.txt",
      },
    });
    const running = rig.start("--no-review");
    await writesOwnFile(await rig.started("a"));
    const b = await rig.started("b");
    expect([b.read("installed.json"), b.read("stamp.txt")]).toEqual(["{}", "new\n"]);
    await b.finish({ "package.json": '{"name":"x"}' });
    const c = await rig.started("c");
    expect(c.read("installed.json")).toBe('{"name":"x"}');
    await writesOwnFile(c);

    const { json } = await running.ended;
    expect(rig.git("diff", "--name-only", json.base, "main")).toBe("a.txt\nc.txt\npackage.json");
  });
});
