import { expect, test } from "vitest";
import { promptFor } from "@/lib/prompts/prompt";
import { decisionsOf, followUpsOf } from "@/lib/run/notes/notes";
import { findingsToFix } from "@/lib/run/review/rounds";
import { Model, saying, snapshotOf, task } from "./model";

const NO_MATERIALS = { port: 1, files: [], conflicts: [], findings: [], reports: [], diff: null };

function started(tasks = [task("a"), task("b")]) {
  const model = new Model(tasks);
  model.decide();
  return model;
}

function failGate(model: Model, work: string) {
  const build = { onto: "base", kind: "commit", commit: `c${model.run.seq}` };
  model.send({ type: "record-build", work, build });
  model.decide();
  const result = { kind: "failed", command: "check", cause: "exited with code 1", tail: "" };
  model.send({ type: "finish-gate", gate: model.run.liveGates[0], result });
  model.decide();
}

test("a repair adds to the summary, and repeats no note", () => {
  const model = started([task("a")]);
  const notes = { decisions: ["Errors are {error}."], followUps: [{ title: "Do R5" }] };
  model.end("a", saying({ summary: "R5 is NOT done", ...notes }));
  failGate(model, "a");
  expect(promptFor(model.run, model.attemptOn("a"), NO_MATERIALS)).toMatch(
    /Task a: Errors are \{error\}\.[\s\S]*R5 is NOT done/,
  );
  model.end("a", saying({ summary: "Fixed the missing brace", ...notes }));

  expect(model.run.work.get("a").summary).toBe("R5 is NOT done. Then: Fixed the missing brace");
  expect(decisionsOf(model.run)).toEqual([{ task: "a", text: "Errors are {error}." }]);
  expect(followUpsOf(model.run)).toEqual([{ task: "a", title: "Do R5", content: "Do R5" }]);
});

test("what was said of edits that were sent back is kept, and of no edits is not", () => {
  const model = started();
  const end = (work, snapshot) => {
    const ending = saying({ summary: "Half of it.", decisions: [work] });
    model.send({ type: "finish-attempt", attempt: model.attemptOn(work).id, ending, snapshot });
  };
  end("a", { ...snapshotOf({ base: "base", head: "h", files: ["a"] }), markers: ["a"] });
  end("b", snapshotOf({ base: "base", head: "base", files: [] }));

  expect(["a", "b"].map((id) => model.run.work.get(id).summary)).toEqual(["Half of it.", null]);
  expect(decisionsOf(model.run)).toEqual([{ task: "a", text: "a" }]);
  model.send({ type: "skip", work: "a" });
  expect(decisionsOf(model.run)).toEqual([]);
});

test.each([
  [{ decisions: "One.", followUps: "Two" }, 1],
  [{ decisions: [7, null, { text: "One." }, " "], followUps: [{ content: "Two" }, {}] }, 1],
  [{ decisions: null, followUps: 3, commitMessage: 4 }, 0],
])("notes of the shape %j cost no attempt", (fields, count) => {
  const model = started();
  model.end("a", saying(fields));
  expect(model.run.work.get("a").phase).toBe("landing");
  expect([decisionsOf(model.run).length, followUpsOf(model.run).length]).toEqual([count, count]);
});

test("a flood of decisions is bounded, and the prompt keeps the latest", () => {
  const model = started([task("a"), task("b"), task("c")]);
  for (const id of ["a", "b"]) {
    const decisions = Array.from({ length: 500 }, (_, n) => `${id}${n} ${"x".repeat(5000)}`);
    model.end(id, saying({ decisions }));
  }
  const prompt = promptFor(model.run, model.attemptOn("c"), NO_MATERIALS);

  expect(decisionsOf(model.run)).toHaveLength(40);
  expect(model.run.notices).toHaveLength(2);
  expect(prompt.length).toBeLessThan(25_000);
  expect(prompt).toMatch(/b19 x+…\n- The 21 before these are under `decisions`/);
});

test("a follow-up becomes one task, which waits for the task that proposed it", () => {
  const model = started();
  model.end("a", saying({ followUps: [{ title: "Page it", content: "Fifty to a page." }] }));
  const take = (number, actor?) => model.send({ type: "take-follow-up", number }, actor);

  expect(take(1, { kind: "agent", run: "r", task: "b" }).refusal.code).toBe("not-a-person");
  expect(take(2).refusal.message).toContain("has 1 follow-up");
  take(1);
  take(1);
  expect(model.run.tasks.slice(2)).toMatchObject([
    { id: "follow-up-1", title: "Page it", content: "Fifty to a page.", dependencies: ["a"] },
  ]);
  expect(followUpsOf(model.run)[0].addedAs).toBe("follow-up-1");
});

test("the fixer gets blockers first, and a finding that two agents raised once", () => {
  const model = started();
  const raised = [
    ["reviewer", "major", "Slow"],
    ["tester", "blocker", "Crashes"],
    ["reviewer", "blocker", "Crashes"],
    ["human", "blocker", "Rename it"],
  ].map(([source, severity, title], n) => ({ id: `f${n + 1}`, source, severity, title }));
  const place = { detail: null, file: null, line: null, commit: "base", caseId: null };
  model.append(
    raised.map((found) => ({
      type: "finding-raised",
      held: false,
      finding: { ...found, ...place },
    })),
  );
  const findings = findingsToFix(model.run);
  const fixer = { ...model.attemptOn("a"), role: "fixer" };
  const prompt = promptFor(model.run, fixer, { ...NO_MATERIALS, findings });

  expect(findings.map(({ id }) => id)).toEqual(["f4", "f3", "f2", "f1"]);
  expect(prompt.match(/^## f\d|also reported as f\d/gm)).toEqual([
    "## f4",
    "## f3",
    "also reported as f2",
    "## f1",
  ]);
});
