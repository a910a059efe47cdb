import { describe, expect, test } from "vitest";
import { CommandLog } from "@/lib/agents/commands";
import { storable } from "@/lib/agents/entries";
import { toolCall } from "@/lib/agents/streams/fact";
import { NOTHING_SURVEYED } from "@/lib/proof/types";
import { reviewStage } from "@/lib/run/review/rounds";
import { runStatus } from "@/lib/view/status";
import { Model, saying, task } from "../rules/model";

const PASSED = { kind: "passed", flaky: false, warnings: [] };
const failing = (tail = "AssertionError") => ({
  kind: "failed",
  command: "check",
  cause: "exited with code 1",
  tail,
});
const skipped = (name: string) => ({
  file: "a.test.js",
  why: `"${name}" is skipped`,
  mark: name,
  commit: "base+a",
});
const trial = (...marks: string[]) => ({
  commit: "swapped",
  files: [{ file: "a.test.js", marks }],
});
const survey = (more: object) => ({ ...NOTHING_SURVEYED, commands: ["check"], ...more });
const MAJOR = { severity: "major", title: "Something else" };

/** A run whose one task has landed. Git and the gate on each commit go well by themselves. */
function reviewed(found: object = {}, settings = {}, cases = []) {
  const model = new Model([task("a")], settings, cases);
  const live = (role) =>
    [...model.run.work.values()].find(({ kind, current }) => kind === role && current);
  const trialGate = () =>
    model.run.liveGates
      .map((id) => model.run.gates.get(id))
      .find(({ purpose }) => purpose.endsWith("tests"));
  function settle() {
    for (;;) {
      const [{ type = "", work = "", onto = "" } = {}] = model.decide().effects;
      const gate = model.run.liveGates.find((id) => id !== trialGate()?.id);
      if (type === "build") {
        model.send({
          type: "record-build",
          work,
          build: { onto, kind: "commit", commit: `${onto}+${work}` },
        });
      } else if (type === "land") {
        model.send({ type: "announce-landing", work });
        model.send({ type: "conclude-landing", landed: true });
      } else if (gate) model.send({ type: "finish-gate", gate, result: PASSED });
      else return;
    }
  }
  const run = {
    model,
    live,
    trialGate,
    settle,
    stage: () => reviewStage(model.run).at,
    status: () => runStatus(model.run, { now: model.now, driverAlive: true }),
    answer(role: string, fields: object, report = {}) {
      const ending = saying(fields);
      model.end(live(role).id, { ...ending, report: { ...ending.report, ...report } });
      settle();
    },
    endTrial(result: object) {
      model.send({ type: "finish-gate", gate: trialGate().id, result });
      settle();
    },
    /** The reviewer gives this verdict on all that it is handed, and the tester finds nothing. */
    judge(fixed: boolean, findings = []) {
      run.answer("review", {
        findings,
        verdicts: live("review").findings.map((id) => ({ id, fixed })),
      });
      run.answer("test", { findings: [] });
    },
    fix(next: object) {
      model.survey = survey(next);
      run.answer("fix", {});
    },
  };
  model.survey = survey(found);
  settle();
  run.answer("task", {});
  return run;
}

describe("the proof in a round", () => {
  const both = {
    weakened: [skipped("x")],
    trials: { "old-tests": trial("x"), "new-tests": trial() },
  };

  test("the old tests run before the reviewer, and the new ones block nothing", () => {
    const run = reviewed(both);
    expect([run.trialGate().purpose, run.live("review")]).toEqual(["old-tests", undefined]);
    run.endTrial(failing());
    expect([run.trialGate().purpose, run.live("review").findings, run.live("test")]).toEqual([
      "new-tests",
      ["f1", "f2"],
      undefined,
    ]);
    run.endTrial(PASSED);
    run.judge(true);

    expect(run.stage()).toBe("passed");
    expect(run.status()).toMatchObject({
      proof: {
        weakened: [{ task: "a", file: "a.test.js" }],
        oldTests: "fail",
        newTests: "pass-without",
      },
      findings: Array(2).fill({ source: "proof", state: "fixed", justified: true }),
    });
  });

  test("a justified change is not raised again unless it changed", () => {
    const found = { weakened: [skipped("x")], trials: { "old-tests": trial("x") } };
    const run = reviewed(found);
    run.endTrial(failing());
    run.judge(true, [MAJOR]);
    run.fix(found);
    run.endTrial(failing());
    expect(run.live("review").findings).toEqual(["f3"]);

    run.judge(false);
    run.fix({ weakened: [skipped("x"), skipped("y")], trials: { "old-tests": trial("x", "y") } });
    run.endTrial(failing());
    expect(run.live("review").findings).toEqual(["f3", "f4", "f5"]);
    expect(run.status().findings[3].detail).toBe('- `a.test.js` (Task a): "y" is skipped');
  });

  test("a change that is undone closes its finding, and is raised again if it comes back", () => {
    const found = { weakened: [skipped("x")] };
    const run = reviewed(found);
    run.judge(false, [MAJOR]);
    expect(run.live("fix").findings).toEqual(["f1", "f2"]);
    run.fix({});
    expect(run.status().findings[0]).toMatchObject({
      state: "fixed",
      evidence: expect.stringContaining("undone"),
    });
    run.judge(false);
    run.fix(found);
    expect(run.live("review").findings).toEqual(["f2", "f3"]);
  });

  test("one that a reviewer passes over shows as unjudged, and a person can still send it to the fixer", () => {
    const run = reviewed({ weakened: [skipped("x")] });
    run.answer("review", { findings: [] });
    run.answer("test", { findings: [] });
    expect([run.stage(), run.status().findings]).toMatchObject([
      "passed",
      [{ state: "open", unjudged: true }],
    ]);

    run.model.send({ type: "reopen", finding: "f1" });
    run.model.send({ type: "request-changes", commit: run.model.run.tip });
    run.settle();
    expect(run.live("fix").findings).toEqual(["f1"]);
  });

  test("with review off they are notices", () => {
    const run = reviewed(both, { review: false });
    run.endTrial(failing());
    run.endTrial(failing());
    expect([run.stage(), run.status().findings]).toEqual(["passed", []]);
    expect(run.status().notices).toEqual([
      expect.stringContaining('"x" is skipped'),
      expect.stringContaining("old tests fail"),
    ]);
  });

  test("a failure to compile raises nothing, and is called inconclusive", () => {
    const run = reviewed({ trials: both.trials });
    run.endTrial(failing("error TS2304: Cannot find name 'add'."));
    run.endTrial(failing("error TS2304: Cannot find name 'plus'."));
    expect(run.status()).toMatchObject({
      findings: [],
      proof: {
        oldTests: null,
        newTests: null,
        notes: Array(2).fill(expect.stringContaining("inconclusive")),
      },
    });
  });

  test("the extra runs wait for a place under a limit on gates, and say so", () => {
    const run = reviewed(both);
    const gates = { most: 0, why: "a place under the limit of 1 gate" };
    run.model.send({ type: "see-ceilings", ceilings: { agents: null, gates } });
    run.endTrial(PASSED);
    run.answer("review", { findings: [] });
    expect([run.trialGate(), run.status().waitingFor]).toEqual([undefined, "limit"]);
    run.model.send({ type: "see-ceilings", ceilings: { agents: null, gates: null } });
    run.settle();
    expect(run.trialGate().purpose).toBe("new-tests");
  });

  test("turning the proof off ends a run of the old tests, and keeps the list", () => {
    const run = reviewed(both);
    const { origin, settings, inputs, target } = run.model.run;
    run.model.send({
      type: "resume",
      reread: { origin, inputs, target, tasks: null, settings: { ...settings, proof: false } },
    });
    run.settle();
    expect([run.trialGate(), run.live("review").findings]).toEqual([undefined, ["f1"]]);
    expect(run.status().proof).toMatchObject({
      oldTests: null,
      notes: Array(2).fill(expect.stringContaining("is off")),
    });
  });
});

describe("a check that did nothing has not passed", () => {
  const CASES = [{ id: "c1", title: "Signs in", steps: [], expected: "", priority: "should" }];

  test("a review with neither findings nor verdicts, or a pass without evidence, is asked for again", () => {
    const run = reviewed({}, {}, CASES);
    run.answer("review", { summary: "BLOCKER: this deletes data." });
    run.answer("test", { summary: "Fine." });
    run.answer("test", { cases: [{ id: "c1", result: "pass", evidence: " " }] });
    expect(run.status().steps.map(({ attempts }) => attempts.map(({ error }) => error))).toEqual([
      [expect.stringContaining('neither "findings" nor "verdicts"'), null],
      [
        expect.stringContaining("couldNotRun"),
        expect.stringContaining("there is none for c1"),
        null,
      ],
    ]);
    run.answer("review", { findings: [] });
    run.answer("test", { cases: [{ id: "c1", result: "pass", evidence: "Got 200." }] });
    expect(run.stage()).toBe("passed");
  });

  test("a tester that could not run the product makes the run wait for a person, in its own words", () => {
    const run = reviewed({}, {}, CASES);
    run.answer("review", { findings: [] });
    run.answer("test", { couldNotRun: true, summary: "The app crashes on start." });
    expect(run.status()).toMatchObject({
      waitingFor: "review",
      message: expect.stringContaining("The app crashes on start."),
      couldNotRun: true,
      cases: [{ id: "c1", result: "blocked" }],
    });
    run.model.send({ type: "approve", commit: run.model.run.tip });
    expect(run.stage()).toBe("passed");
  });

  test("evidence shows the commands that the transcript holds, and no others", () => {
    const log = new CommandLog();
    const entries = [
      { type: "text", text: "I ran `npm test`." },
      toolCall("1", "Read", { file_path: "a.js" }),
      toolCall("2", "Bash", { command: "curl -H 'Key: hunter2-hunter2' localhost" }),
      { type: "tool-result", id: "2", output: "", failed: true },
      toolCall("3", "Bash", { command: `node <<A\n${"x".repeat(20_000)}\nA` }),
    ];
    for (const entry of entries) log.add(storable(entry, ["hunter2-hunter2"]));
    const run = reviewed();
    run.answer("test", { findings: [] }, { commands: log.commands });
    expect(run.status().testerCommands).toEqual([
      { command: expect.stringMatching(/^curl (?!.*hunter2)/), failed: true },
      { command: "node <<A …", failed: false },
    ]);
  });
});
