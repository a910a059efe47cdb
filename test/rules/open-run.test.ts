import { expect, test } from "vitest";
import { pageOf } from "@/lib/compat/pages";
import { AUTOMATIC } from "@/lib/run/state";
import { runStatus } from "@/lib/view/status";
import { Model, saying, task } from "./model";

const costing = (costUsd) => saying({}, { inputTokens: 1, outputTokens: 1, costUsd });
const statusOf = ({ run, now }) => runStatus(run, { now, driverAlive: true });

function openRun(settings = {}) {
  return new Model([], { validate: [], concurrency: 1, ...settings }, [], "open");
}

function add(model, ...ids) {
  const added = model.send({
    type: "add-tasks",
    tasks: ids.map((id) => task(id)),
    control: AUTOMATIC,
  });
  model.decide();
  return added;
}

function landAndApply(model, work, costUsd = 0) {
  model.end(work, costing(costUsd));
  const commit = `c${model.run.seq}`;
  model.send({
    type: "record-build",
    work,
    build: { onto: model.run.tip, kind: "commit", commit },
  });
  model.send({ type: "announce-landing", work });
  model.send({ type: "conclude-landing", landed: true });
  model.send({ type: "record-apply", commit, mode: "commits" });
  model.decide();
}

test("a landed task's name can be used again, and an unfinished one's cannot", () => {
  const model = openRun();
  add(model, "a");
  expect(add(model, "a").ok).toBe(false);
  landAndApply(model, "a");
  expect(add(model, "a").ok).toBe(true);
  expect(
    statusOf(model).tasks.map(({ id, state, attempts }) => [id, state, attempts.length]),
  ).toEqual([
    ["a~1", "done", 1],
    ["a", "running", 1],
  ]);
});

test("an open run's budget bounds one stretch of work, not its whole life", () => {
  const model = openRun({ budgetUsd: 1 });
  add(model, "a");
  landAndApply(model, "a", 2);
  add(model, "b", "c");
  landAndApply(model, "b", 2);
  add(model, "d");
  expect(statusOf(model)).toMatchObject({ waitingFor: "budget", costUsd: 4 });
  expect(statusOf(model).message).toContain("spent $2.00 of its $1.00");
});

test("a reply's first page has all unfinished tasks, and the pages together have every task once", () => {
  const model = openRun();
  for (let index = 0; index < 45; index += 1) {
    add(model, `t${index}`);
    landAndApply(model, `t${index}`);
  }
  add(model, "x", "y");
  const pages = [1, 2, 3].map((page) => pageOf(statusOf(model), page));
  expect(pages.map(({ tasks, pages: count }) => [tasks.length, count])).toEqual([
    [22, 3],
    [20, 3],
    [5, 3],
  ]);
  expect(pages[0].tasks.slice(-3).map(({ id }) => id)).toEqual(["t44", "x", "y"]);
  expect(new Set(pages.flatMap(({ tasks }) => tasks.map(({ id }) => id))).size).toBe(47);
});

test("a repair gets a dependency back that a reset to someone else's commit had cut off", () => {
  const model = openRun();
  add(model, "a");
  landAndApply(model, "a");
  const tasks = [task("b", { dependencies: ["a"], validate: ["check"] })];
  model.now += 1000;
  model.send({ type: "add-tasks", tasks, control: AUTOMATIC });
  model.decide();
  model.end("b", saying());
  model.send({ type: "observe-branch", tip: "theirs", holds: [] });
  const edits = { base: "base", head: model.run.applied.commit, files: ["a"] };
  model.send({ type: "observe-target", edits });
  model.decide();

  const build = (work, commit) =>
    model.send({ type: "record-build", work, build: { onto: "theirs", kind: "commit", commit } });
  build("b", "without-a");
  model.decide();
  const result = { kind: "failed", command: "check", cause: "exited with code 1", tail: "" };
  model.send({ type: "finish-gate", gate: model.run.liveGates[0], result });
  model.decide();
  build("weft:merge-1", "with-a");
  model.send({ type: "announce-landing", work: "weft:merge-1" });
  model.send({ type: "conclude-landing", landed: true });
  model.decide();
  expect(model.attemptOn("b").start).toMatchObject({ kind: "merge", onto: "with-a" });
});
