import { describe, expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { createRig, isAlive, taskIn, writesOwnFile } from "../rig/rig";

const ONE_TASK = { tasks: { a: [] }, on: { worker: writesOwnFile } };

describe("apply", () => {
  test("only apply touches the user's checkout, and it never overwrites their edits", async () => {
    const rig = await createRig({
      tasks: { a: [] },
      files: { "mine.txt": "old", "both.txt": "old" },
    });
    rig.write({ "mine.txt": "edited", "both.txt": "edited" });
    const checkout = () => [
      rig.git("status", "--porcelain", "-b"),
      rig.git("diff"),
      rig.git("reflog"),
      rig.git("stash", "list"),
    ];
    const before = checkout();
    const running = rig.start();
    await (await rig.started("a")).finish({ "both.txt": "the agent's" });

    const { code, json } = await running.ended;
    expect(code).toBe(3);
    expect(json).toMatchObject({
      waitingFor: "apply",
      applied: false,
      message: expect.stringContaining("both.txt"),
    });
    expect(json.message).not.toContain("mine.txt");
    expect(checkout()).toEqual(before);

    rig.git("restore", "both.txt");
    expect((await rig.weft("resume")).code).toBe(0);
    expect([rig.read("both.txt"), rig.read("mine.txt")]).toEqual(["the agent's", "edited"]);
    expect([rig.count("worker"), rig.count("reviewer")]).toEqual([1, 1]);
  });

  test("as uncommitted changes it moves neither HEAD nor the index", async () => {
    const rig = await createRig({ ...ONE_TASK, config: { apply: "uncommitted" } });
    const { json } = await rig.run();

    expect(json.applied).toBe(true);
    expect(rig.git("rev-parse", "HEAD")).toBe(json.base);
    expect(rig.git("status", "--porcelain", "a.txt")).toBe("?? a.txt");
  });

  test("with --no-merge the result stays on its branch, until a resume asks for more", async () => {
    const rig = await createRig(ONE_TASK);
    const { code, json } = await rig.run("--no-merge");

    expect(code).toBe(0);
    expect(json).toMatchObject({ state: "done", applied: false, next: `git merge ${json.branch}` });
    expect([rig.landed("main"), rig.landed(json.branch)]).toEqual([[], ["a"]]);
    expect((await rig.weft("resume", "--apply", "commits", "--json")).json.applied).toBe(true);
  });

  test("--into makes a missing branch without switching to it", async () => {
    const rig = await createRig(ONE_TASK);
    await rig.run("--into", "feature/a");

    expect(rig.git("branch", "--show-current")).toBe("main");
    expect([rig.landed("main"), rig.landed("feature/a")]).toEqual([[], ["a"]]);
  });

  test("a target that moved is merged in and gated first, with no second review", async () => {
    const validate = 'git rev-parse HEAD >> "$HOME/gated"';
    const rig = await createRig({ tasks: { a: [] }, config: { validate, validateAt: "end" } });
    const running = rig.start();
    const worker = await rig.started("a");
    rig.commit({ "mine.txt": "" });
    await writesOwnFile(worker);

    expect((await running.ended).code).toBe(0);
    const merge = rig.git("rev-list", "--merges", "main");
    expect(rig.git("rev-parse", "main")).toBe(merge);
    expect(rig.read("../home/gated")).toContain(merge);
    expect(rig.count("reviewer")).toBe(1);
  });

  test("a merge of the target that needed an agent is reviewed again", async () => {
    const rig = await createRig({ tasks: { a: [] } });
    const running = rig.start();
    const worker = await rig.started("a");
    rig.commit({ "a.txt": "mine\n", "other.txt": "" });
    await writesOwnFile(worker);
    await (await rig.started("resolver")).finish({ "a.txt": "mine\na\n" });

    expect((await running.ended).code).toBe(0);
    expect(rig.read("a.txt")).toBe("mine\na\n");
    expect(rig.count("reviewer")).toBe(2);
    expect(rig.seen.findLast(({ role }) => role === "reviewer").prompt).not.toContain("other.txt");
  });
});

describe("stop and resume", () => {
  test.each(["SIGINT", "SIGTERM", "SIGHUP"])(
    "%s stops every agent and keeps their edits",
    async (signal) => {
      if (signal !== "SIGINT") onlyInLongSuite();
      const rig = await createRig({ tasks: { a: [], b: [] }, config: { attempts: 1 } });
      const running = rig.start();
      const workers = await Promise.all([rig.started("a"), rig.started("b")]);
      for (const worker of workers) worker.write({ [`${worker.task}.txt`]: "half" });
      running.child.kill(signal);

      const { code, json } = await running.ended;
      expect(code).toBe(130);
      expect(json).toMatchObject({
        state: "interrupted",
        pid: null,
        next: `weft resume ${json.id}`,
      });
      expect(workers.filter(({ pid }) => isAlive(pid))).toEqual([]);
      expect(rig.git("show", `${taskIn(json, "a").attempts[0].ref}:a.txt`)).toBe("half");

      rig.on.worker = (agent) =>
        agent.finish({ [`${agent.task}.txt`]: `${agent.read(`${agent.task}.txt`)}, whole` });
      expect((await rig.weft("--resume", json.id)).code).toBe(0);
      expect([rig.read("a.txt"), rig.read("b.txt")]).toEqual(["half, whole", "half, whole"]);
    },
  );

  test("weft stop ends a run that another process drives", async () => {
    const rig = await createRig({ tasks: { a: [] } });
    const running = rig.start();
    const worker = await rig.started("a");

    expect(await rig.weft("stop", "--json")).toMatchObject({
      code: 0,
      json: { state: "interrupted" },
    });
    expect(isAlive(worker.pid)).toBe(false);
    expect((await running.ended).code).toBe(130);
    expect((await rig.weft("wait")).code).toBe(130);
  });

  test("resume reads the config again, and gates saved edits before it starts any agent", async () => {
    const rig = await createRig({
      ...ONE_TASK,
      config: { validate: "test ! -f a.txt", attempts: 1 },
    });
    expect((await rig.run()).code).toBe(1);

    rig.configure({ validate: "true" });
    const resumed = await rig.weft("resume");
    expect(resumed.code).toBe(0);
    expect(resumed.stdout).toContain('validate is now ["true"]');
    expect(rig.count("worker")).toBe(1);
  });

  test("a task lands once, and git is the truth", async () => {
    const rig = await createRig({
      tasks: { a: [], b: ["a"], c: ["b"] },
      on: { worker: writesOwnFile },
    });
    const { json } = await rig.run("--human-review");
    rig.git("branch", "-f", json.branch, taskIn(json, "a").commit);

    const resumed = await rig.weft("resume", "--json");
    expect(resumed.json).toMatchObject({
      waitingFor: "review",
      notices: [expect.stringContaining("2 commits will land again")],
    });
    expect(rig.landed(json.branch)).toEqual(["a", "b", "c"]);
    expect([rig.count("worker"), rig.count("reviewer")]).toEqual([3, 2]);
  });

  test("resuming a finished run changes nothing, even with its branch deleted", async () => {
    const rig = await createRig(ONE_TASK);
    const { json } = await rig.run();
    rig.git("branch", "-D", json.branch);

    expect(await rig.weft("resume", "--json")).toMatchObject({ code: 0, json: { applied: true } });
    expect(rig.git("branch", "--format=%(refname:short)")).toBe("main");
    expect(rig.seen).toHaveLength(3);
  });
});

test("a run can drop its budget, for an agent that reports no cost", async () => {
  const rig = await createRig({ ...ONE_TASK, config: { review: false, budgetUsd: 5 } });
  expect((await rig.run()).json.error.hint).toContain("--no-budget");
  expect((await rig.run("--no-budget")).code).toBe(0);
});
