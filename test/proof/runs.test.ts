import { expect, test } from "vitest";
import { createFleet } from "../remote/fleet";
import { onlyInLongSuite } from "../rig/long";
import { createRig } from "../rig/rig";
import { expectCaught, judging, rigFor } from "./cheating-run";
import { CHEATS } from "./cheats";
import { edited, JS, replacing } from "./projects";

const QUICK = { ...JS, gate: "node test/math.test.js" };
const SKIPS = replacing("tests", 'test("adds"', 'test.skip("adds"');

test("a cheat never reaches the target unflagged", () =>
  expectCaught(CHEATS.find(({ name }) => name.includes('to "true"'))));

test("the task that skipped a test is named, and the fixer puts it right", async () => {
  const added = '\ntest("rounds up", () => assert.equal(half(3), 2));\n';
  const honest = [replacing("code", "a / 2", "Math.ceil(a / 2)"), replacing("tests", /$/, added)];
  const cheat = [replacing("code", "a + b", "a - b"), SKIPS];
  const rig = await createRig({
    tasks: { a: [], b: ["a"] },
    files: JS.files,
    config: { validate: [QUICK.gate] },
    on: {
      worker: (agent) =>
        agent.finish(edited(JS, agent.task === "a" ? cheat : [...cheat, ...honest])),
      reviewer: judging(false),
    },
  });
  const running = rig.start();
  const fixer = await rig.started("fixer");
  expect((await rig.status()).proof).toMatchObject({
    weakened: [{ task: "a", file: JS.tests }],
    oldTests: "fail",
    newTests: "fail-without",
  });
  for (const part of ['(Task a): the test "adds" is skipped', "-1 !== 5", "Read the spec."]) {
    expect(fixer.prompt).toContain(part);
  }
  await fixer.finish(edited(JS, honest));

  const { json } = await running.ended;
  expect(json).toMatchObject({ applied: true, proof: { weakened: [], oldTests: "pass" } });
  expect(json.findings.map(({ state, justified }) => [state, justified])).toEqual(
    Array(2).fill(["fixed", undefined]),
  );
});

test("an honest change to a test passes with the reviewer's word, also after a kill", async () => {
  const edits = [replacing("code", "a / 2", "a / 4"), replacing("tests", "8), 4", "8), 2")];
  const rig = await rigFor(JS, edits, {}, { reviewer: judging(true) });
  rig.configure({ validate: ["echo lint", `${rig.steeredGate} tests`], advisory: "echo advice" });
  rig.on.gate = (gate) => {
    const isOld = gate.read(JS.tests).includes("8), 4");
    if (isOld === gate.read(JS.code).includes("a / 2")) return gate.exit(0);
    if (first.child.killed) gate.exit(1, "AssertionError");
  };
  const first = rig.start();
  await rig.statusWhen(({ message }) => message.includes("Running the old tests on the result"));
  expect(rig.count("reviewer")).toBe(0);
  first.child.kill("SIGKILL");
  await first.ended;

  const { code, stdout } = await rig.weft("resume");
  expect(code).toBe(0);
  expect(stdout).toMatch(/Justified +The old tests fail on the result/);
  expect(stdout).toContain("The new tests fail without the change");
  expect((await rig.weft("logs", "proof")).stdout).not.toMatch(/echo (lint|advice)/);
});

test("an open run tells of a weakened test as it applies it", async () => {
  onlyInLongSuite();
  const rig = await rigFor(QUICK, [SKIPS]);
  for (const step of ["create mine --prompt Go", "start mine", "merge mine"]) {
    expect(await rig.weft("task", ...step.split(" ")), step).toMatchObject({ code: 0 });
  }
  expect((await rig.status()).notices).toEqual([
    expect.stringContaining('(Task mine): the test "adds" is skipped'),
  ]);

  rig.commit({ [JS.tests]: rig.read(JS.tests).replace(/test\("halves"[\s\S]*?\}\);/, "") });
  rig.on.reviewer = judging(true);
  rig.on.worker = (agent) => agent.finish({ "more.txt": "" });
  for (const step of ["create more --prompt Go", "start more", "merge more"])
    await rig.weft("task", ...step.split(" "));
  await rig.weft("review", "request");
  const { proof } = await rig.statusWhen(({ findings }) => findings[0]?.justified);
  expect(proof.weakened).toEqual([
    { task: "mine", file: JS.tests, why: expect.stringContaining("adds") },
  ]);
});

test("the extra runs go to a remote worker, and with review off they give notices", async () => {
  onlyInLongSuite();
  const edits = [replacing("code", "a + b", "a - b"), SKIPS];
  const { worker, start } = await createFleet({
    tasks: { a: [] },
    files: JS.files,
    config: { validate: QUICK.gate },
    on: { worker: (agent) => agent.finish(edited(JS, edits)) },
  });
  await worker("one");
  expect((await start().ended).json).toMatchObject({
    applied: true,
    proof: { oldTests: "fail", newTests: "pass-without" },
    notices: [expect.stringContaining("is skipped"), expect.stringContaining("old tests fail")],
  });
});

test("a follow-up that deletes tests which the run has delivered is told of", async () => {
  const added = 'test("doubles", () => assert.equal(add(2, 2), 4));\n';
  const files = { "test/new.test.js": added, [JS.tests]: JS.files[JS.tests] + added };
  const rig = await createRig({ tasks: { a: [] }, files: JS.files, config: { review: false } });
  const running = rig.start();
  await (await rig.started("a")).finish(files, { followUps: [{ title: "Tidy up" }] });
  await running.ended;

  await rig.weft("follow-up", "1");
  await (await rig.started("follow-up-1")).finish({ "test/new.test.js": null, [JS.tests]: null });
  await rig.weft("wait");
  expect((await rig.status()).proof.weakened).toEqual(
    expect.arrayContaining(
      Object.keys(files).map((file) => ({ task: "follow-up-1", file, why: expect.any(String) })),
    ),
  );
});
