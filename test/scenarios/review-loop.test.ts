import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createRig, writesOwnFile } from "../rig/rig";
import { resultBlock } from "../rig/steered";

const CASES = [
  {
    id: "login",
    title: "Signs in",
    steps: ["Open the page"],
    expected: "A greeting",
    priority: "must",
  },
  { id: "looks", title: "Looks right", steps: [], expected: "Centred", priority: "should" },
];

async function rigWith(on: object, config: object = {}) {
  const rig = await createRig({ tasks: { a: [] }, config, on: { worker: writesOwnFile, ...on } });
  rig.write({ "PRD.md": "# The spec\n" });
  return rig;
}

function addTestPlan(rig) {
  rig.write({ "tasks/test-plan.json": JSON.stringify({ cases: CASES }) });
}

describe("the review of the whole", () => {
  test("reviewer and tester run side by side, and a blocker goes to the fixer with both reports", async () => {
    const rig = await rigWith({ reviewer: null, tester: null }, { validate: "true" });
    rig.write({ "REVIEW.md": "Mind the units.", "TESTING.md": "Use curl." });
    addTestPlan(rig);
    const running = rig.start("--spec", "PRD.md");
    const [reviewer, tester] = await Promise.all([rig.started("reviewer"), rig.started("tester")]);

    for (const part of [
      "# The spec",
      "Mind the units.",
      "+++ b/a.txt",
      "Weakened tests",
      "concrete failure scenario",
    ]) {
      expect(reviewer.prompt).toContain(part);
    }
    for (const part of [
      "# The spec",
      "Use curl.",
      "- a.txt",
      "Case login (must)",
      tester.env.WEFT_PORT,
    ]) {
      expect(tester.prompt).toContain(part);
    }
    expect(readFileSync(reviewer.context.diff, "utf8")).toContain("+a");
    expect(tester.cwd).not.toBe(reviewer.cwd);
    expect(tester.env.WEFT_PORT).not.toBe(reviewer.env.WEFT_PORT);
    expect(reviewer.task).toBeUndefined();

    const findings = [
      {
        severity: "blocker",
        title: "Wrong unit",
        detail: "1 km gives 1 m.",
        file: "a.txt",
        line: 1,
      },
      { severity: "minor", title: "A vague name" },
    ];
    await reviewer.exit(0, `I read it all.\n${resultBlock({ findings })}`);
    writeFileSync(`${tester.env.WEFT_EVIDENCE}/login.txt`, "200 OK");
    tester.write({ "scratch.txt": "" });
    tester.print("I tried it all.\n");
    await tester.approve();

    const fixer = await rig.started("fixer");
    expect(fixer.context.findings).toMatchObject([{ title: "Wrong unit", source: "reviewer" }]);
    for (const part of ["# The spec", "1 km gives 1 m.", "I read it all.", "I tried it all."]) {
      expect(fixer.prompt).toContain(part);
    }
    const [{ id }] = fixer.context.findings;
    await fixer.finish({ "a.txt": "fixed\n" }, { notes: [{ id, note: "Multiplied by 1000." }] });

    const second = await rig.started("reviewer");
    expect(second.prompt).toContain("Multiplied by 1000.");
    await Promise.all([second.approve(), (await rig.started("tester")).approve()]);
    const { code, json } = await running.ended;
    expect(code).toBe(0);
    expect(json.findings).toMatchObject([
      { id, state: "fixed", note: "Multiplied by 1000.", evidence: "Checked." },
      { severity: "minor", state: "open" },
    ]);
    expect([rig.read("a.txt"), rig.read("scratch.txt")]).toEqual(["fixed\n", null]);
    const attempt = json.steps.find(({ kind }) => kind === "test").attempts[0].id;
    expect(rig.read(`.git/weft/runs/${json.id}/${attempt}/evidence/login.txt`)).toBe("200 OK");
  });

  test("minors go in the summary and never start a fix", async () => {
    const findings = [{ severity: "minor", title: "A vague name" }];
    const rig = await rigWith({ reviewer: (agent) => agent.approve({ findings }) });
    const { code, stdout } = await rig.weft("tasks");

    expect(code).toBe(0);
    expect(stdout).toMatch(/A vague name.*minor/);
    expect(rig.count("fixer")).toBe(0);
  });

  test("a failure of the final gate goes to the fixer", async () => {
    const rig = await createRig({
      tasks: { a: [] },
      files: { ".gitignore": "deps/\n" },
      config: {
        validateAt: "end",
        setup: "mkdir -p deps",
        validate:
          '[ ! -f a.txt ] || [ -f deps/lib ] || [ -f vendored ] || { echo "lib is missing"; exit 1; }',
      },
      on: { worker: (agent) => agent.finish({ "a.txt": "", "deps/lib": "" }) },
    });
    const running = rig.start("--no-review");
    const fixer = await rig.started("fixer");
    expect(fixer.prompt).toContain("lib is missing");
    await fixer.finish({ vendored: "" });

    const { code, json } = await running.ended;
    expect(code).toBe(0);
    expect(json.findings).toMatchObject([{ source: "gate", severity: "blocker", state: "fixed" }]);
    expect(rig.count("reviewer")).toBe(0);
  });

  test("a failing case keeps one finding, and with fixPasses spent the run fails unapplied", async () => {
    const cases = CASES.map(({ id }) => ({ id, result: "fail", evidence: "It broke." }));
    const rig = await rigWith(
      { tester: (agent) => agent.approve({ cases }), fixer: (agent) => agent.finish() },
      { fixPasses: 2 },
    );
    addTestPlan(rig);
    const { code, json } = await rig.run();

    expect(code).toBe(1);
    expect(json).toMatchObject({ state: "failed", applied: false });
    expect(json.findings).toMatchObject([
      { severity: "blocker", state: "open" },
      { severity: "major", state: "open" },
    ]);
    expect([rig.count("fixer"), rig.count("tester"), rig.count("reviewer")]).toEqual([2, 3, 3]);

    rig.on.tester = (agent) => agent.approve();
    expect((await rig.weft("--resume")).code).toBe(0);
    expect(rig.count("fixer")).toBe(3);
  });

  test("a blocked must case starts no fix, and makes the run wait for review", async () => {
    const cases = CASES.map(({ id }) => ({ id, result: "blocked", evidence: "No database." }));
    const rig = await rigWith({ tester: (agent) => agent.approve({ cases }) });
    addTestPlan(rig);
    const { code, json } = await rig.run();

    expect(code).toBe(3);
    expect(json).toMatchObject({ waitingFor: "review", applied: false, findings: [] });
    expect(json.message).toContain("login");
    expect(rig.count("fixer")).toBe(0);
  });

  test("a reviewer or tester that crashed or answered nonsense has not passed the change", async () => {
    const rig = await rigWith({ reviewer: null, tester: null });
    addTestPlan(rig);
    const running = rig.start();
    await (await rig.started("tester")).approve({
      cases: [{ id: "login", result: "pass", evidence: "Tried." }],
    });
    const tester = await rig.started("tester");
    expect(tester.prompt).toContain('"cases" has no entry for looks');
    await tester.approve();

    await (await rig.started("reviewer")).exit(1, resultBlock({ findings: [] }));
    await (await rig.started("reviewer")).exit(0, "Looks good to me!");
    const third = await rig.started("reviewer");
    expect(third.prompt).toContain("no <orchestrator_result> block");
    await third.finish({}, { issues: [{ severity: "blocker", title: "Misfiled" }] });

    expect(await running.ended).toMatchObject({
      code: 1,
      json: { state: "failed", applied: false },
    });
    expect(rig.read("a.txt")).toBeNull();
  });

  test("a diff too big for a prompt goes by file", async () => {
    const rig = await rigWith({
      worker: (agent) => agent.finish({ "big.txt": "a line\n".repeat(50_000) }),
    });
    await rig.run();

    const { prompt } = rig.seen.find(({ role }) => role === "reviewer");
    expect(prompt).toMatch(/file by file[\s\S]*- big\.txt/);
    expect(prompt.length).toBeLessThan(10_000);
  });
});
