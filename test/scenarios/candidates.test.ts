import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { onlyInLongSuite } from "../rig/long";
import { CLI, createRig, taskIn, writesOwnFile } from "../rig/rig";

const GATE = "test ! -e broken";

async function candidatesOf(rig, task: string, count: number) {
  const agents = [];
  while (agents.length < count) agents.push(await rig.started(task));
  return agents.sort((a, b) => a.env.WEFT_CANDIDATE - b.env.WEFT_CANDIDATE);
}

test("of three candidates the judge compares the two that pass, and only its choice lands", async () => {
  const rig = await createRig({ tasks: { a: [] }, config: { validate: GATE } });
  const running = rig.start("--candidates", "3");
  const [one, two, three] = await candidatesOf(rig, "a", 3);
  expect([one, two, three].map(({ env }) => env.WEFT_CANDIDATE)).toEqual(["1", "2", "3"]);
  expect(two.context.task.id).toBe("a");
  await one.finish({ "one.txt": "plain\n" }, { summary: "Plain.", decisions: ["Be plain."] });
  await two.finish({ broken: "" });
  await three.finish({ "three.txt": "tested\n" }, { summary: "Tested.", decisions: ["Test."] });

  const judge = await rig.started("a", "judge");
  expect(judge.context.candidates).toEqual([
    { id: "1", summary: "Plain.", diff: expect.any(String) },
    { id: "3", summary: "Tested.", diff: expect.any(String) },
  ]);
  expect(readFileSync(judge.context.candidates[1].diff, "utf8")).toContain("+tested");
  expect(judge.prompt).toMatch(/Build a\.[\s\S]*\+plain[\s\S]*\+tested/);
  await judge.finish({ "judge.txt": "" }, { winner: "3", why: "It has a test." });

  const { code, json } = await running.ended;
  expect(code).toBe(0);
  expect(rig.landed("main")).toEqual(["a"]);
  expect(rig.git("diff", "--name-only", json.base, "main")).toBe("three.txt");
  expect(rig.count("worker")).toBe(3);
  expect(rig.seen.find(({ role }) => role === "reviewer").context.decisions).toEqual([
    { task: "a", text: "Test." },
  ]);
  const { candidates, choice } = taskIn(json, "a");
  expect(choice).toEqual({ winner: "3", by: "judge", why: "It has a test." });
  expect(rig.git("show", `${candidates[0].ref}:one.txt`)).toBe("plain");
});

test("candidates share the machine's places, and a resume can give them another agent", async () => {
  onlyInLongSuite();
  const rig = await createRig({ tasks: { a: [] } });
  const providers = Object.fromEntries(
    ["left", "right", "spare"].map((name) => [name, { command: rig.agentCommand }]),
  );
  rig.configure({ provider: "left", providers, review: false });
  await rig.weft("limits", "--agents", "1");
  const running = rig.start("--candidates", "2", "--candidate-providers", "left,right");
  await rig.started("a");
  const waiting = taskIn(await rig.status(), "a").candidates;
  expect(waiting.map(({ state, provider }) => [state, provider])).toEqual([
    ["working", "left"],
    ["waiting", "right"],
  ]);
  await rig.weft("stop");
  await running.ended;

  rig.on.worker = (agent) => agent.finish({ "a.txt": agent.env.WEFT_CANDIDATE });
  rig.on.judge = (judge) => judge.finish({}, { winner: 2, why: "Later is better." });
  const { json } = await rig.weft("resume", "--provider", "spare", "--json");
  expect(taskIn(json, "a").candidates.map(({ provider }) => provider)).toEqual(["spare", "spare"]);
  expect(rig.read("a.txt")).toBe("2");
});

test("a task that failed is retried with candidates, and a person takes one of them over", async () => {
  onlyInLongSuite();
  const rig = await createRig({ tasks: { a: [] }, config: { validate: GATE, attempts: 1 } });
  const failing = rig.start();
  const first = await rig.started("a");
  expect(first.env.WEFT_CANDIDATE).toBeUndefined();
  await first.finish({ broken: "" });
  expect((await failing.ended).code).toBe(1);

  const unknown = await rig.weft("retry", "a", "--candidates", "2", "--candidate-providers", "x");
  expect(unknown.stderr).toContain('"x"');
  await rig.weft("retry", "a", "--candidates", "2");
  const [one, two] = await candidatesOf(rig, "a", 2);
  expect([one.read("broken"), one.prompt]).toEqual([null, expect.stringContaining(GATE)]);
  const adding = spawnSync(process.execPath, [CLI, "add", "part", "Build a part."], {
    cwd: one.cwd,
    env: { ...rig.env, WEFT_ROLE: "worker", WEFT_RUN: one.env.WEFT_RUN, WEFT_TASK: "a" },
    encoding: "utf8",
  });
  expect(adding.stderr).toContain("none of their agents can add tasks");
  one.write({ "a.txt": "one's half" });
  two.write({ "a.txt": "two's half" });

  const { json: taken } = await rig.weft("takeover", "a", "--no-exec", "--json");
  expect(readFileSync(`${taken.worktree}/a.txt`, "utf8")).toBe("one's half");
  await two.exited;
  await rig.weft("hand-in", "a");
  const status = await rig.statusWhen(({ state }) => state === "done");
  expect(rig.read("a.txt")).toBe("one's half");
  expect(rig.git("show", `${taskIn(status, "a").candidates[1].ref}:a.txt`)).toBe("two's half");
});

test("a judge is asked again after it names a loser or a message comes, and a winner that conflicts is resolved", async () => {
  onlyInLongSuite();
  const rig = await createRig({
    tasks: { a: { candidates: 3 }, b: [] },
    config: { validate: GATE, review: false, concurrency: 4, attempts: 4 },
  });
  await rig.weft("limits", "--gates", "1");
  const running = rig.start();
  const [one, two, three] = await candidatesOf(rig, "a", 3);
  await (await rig.started("b")).finish({ "list.txt": "b\n" });
  await one.finish({ broken: "" });
  await two.finish({ "list.txt": "two\n" });
  await three.finish({ "list.txt": "three\n" });
  await (await rig.started("judge")).finish({}, { winner: "1" });

  const silent = await rig.started("judge");
  expect(silent.prompt).toContain("must be one of the ids 2, 3");
  await rig.weft("tell", "a", "Prefer odd numbers.");
  await silent.exited;
  const judge = await rig.started("judge");
  expect(judge.context.messages).toEqual(["Prefer odd numbers."]);
  await judge.finish({}, { winner: 3, why: "It is odd." });

  const resolver = await rig.started("a", "resolver");
  expect(resolver.env.WEFT_CANDIDATE).toBe("3");
  await resolver.finish({ "list.txt": "b\nthree\n" });
  expect((await running.ended).code).toBe(0);
  expect(rig.landed("main")).toEqual(["b", "a"]);
  expect(rig.read("list.txt")).toBe("b\nthree\n");
});

test("what candidates cost is said before a planner starts, and so are providers that go unused", async () => {
  onlyInLongSuite();
  const rig = await createRig({
    tasks: { a: [] },
    config: { review: false, attempts: 1 },
    on: { worker: writesOwnFile, planner: (planner) => planner.exit(1) },
  });
  const once = await rig.run("--candidate-providers", "steered");
  expect(once.stderr).toContain("each task is built only once");
  const planned = await rig.weft("do", "Build more.", "--yes", "--candidates", "3");
  expect(planned.stderr).toContain("3 for each task");
});
