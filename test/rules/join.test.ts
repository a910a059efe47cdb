import { expect, test } from "vitest";
import { Model, saying, task } from "./model";

function land(model: Model, work: string) {
  model.now += 1000;
  model.end(work, saying());
  const build = { onto: model.run.tip, kind: "commit", commit: `${work}-commit` };
  model.send({ type: "record-build", work, build });
  model.decide();
  const result = { kind: "passed", flaky: false, warnings: [] };
  model.send({ type: "finish-gate", gate: model.run.liveGates[0], result });
  model.send({ type: "announce-landing", work });
  model.send({ type: "conclude-landing", landed: true });
  expect(model.run.tip).toBe(build.commit);
  model.decide();
}

test.each([
  ["first", "second"],
  ["second", "first"],
])("after a reset, joining %s to %s keeps the edits of both", (work, other) => {
  const model = new Model([task("first"), task("second"), task("third")], { concurrency: 1 });
  model.decide();
  land(model, "first");
  land(model, "second");
  model.send({ type: "observe-branch", tip: "base", holds: [] });
  expect(model.run.work.get("second").saved.base).toBe("first-commit");

  expect(model.send({ type: "join-tasks", work, other }).ok).toBe(true);
  // Merged the other way round, the edits of the first would look as if they were there already.
  expect(model.run.work.get("second").task.parent).toBe("first");
});

test("a task that is joined to a read-only one starts from a commit that holds what it needs", () => {
  const later = task("later", { dependencies: ["first", "reader"] });
  const model = new Model([task("first"), task("reader", { readOnly: true }), later]);
  model.decide();
  model.end("reader", saying({ status: "needs_help" }));
  land(model, "first");
  model.send({ type: "join-tasks", work: "later", other: "reader" });
  model.send({ type: "answer", work: "reader", answer: "Go on." });
  model.decide();
  model.end("reader", saying());

  expect(model.attemptOn("later").start).toEqual({ kind: "fresh", base: "first-commit" });
});

test("a read-only parent that catches up takes along what its subtasks have landed in it", () => {
  const parent = "reader";
  const subtasks = [task("one", { parent }), task("two", { parent, dependencies: ["one"] })];
  const model = new Model([task("first"), task("reader", { readOnly: true }), ...subtasks]);
  model.decide();
  model.end("reader", saying());
  model.end("one", saying());
  const build = { onto: "base", kind: "commit", commit: "with-one" };
  model.send({ type: "record-build", work: "one", build });
  model.decide();
  const result = { kind: "passed", flaky: false, warnings: [] };
  model.send({ type: "finish-gate", gate: model.run.liveGates[0], result });
  model.send({ type: "announce-landing", work: "one" });
  model.send({ type: "conclude-landing", landed: true });
  model.send({ type: "edit-task", work: "reader", changes: { dependencies: ["first"] } });
  land(model, "first");
  const placement = { worktree: "/w", base: "first-commit", head: "merged", conflicts: [] };
  model.send({ type: "place-attempt", attempt: model.attemptOn("reader").id, placement });
  model.end("reader", saying());

  const saved = { base: "first-commit", head: "merged", files: ["one"] };
  expect(model.run.work.get("reader").saved).toEqual(saved);
  expect(model.attemptOn("two").start).toEqual({ kind: "fresh", base: "merged" });
});

test("a task that was joined to a later one holds no files against what that one waits for", () => {
  const files = ["early"];
  const later = task("later", { dependencies: ["needed"] });
  const model = new Model([task("early", { files }), task("needed", { files }), later]);
  model.send({ type: "recall", work: "needed" });
  model.decide();
  model.end("early", saying());
  expect(model.send({ type: "join-tasks", work: "early", other: "later" }).ok).toBe(true);
  model.send({ type: "entrust", work: "needed" });
  model.decide();

  expect(model.run.work.get("early").task.parent).toBe("later");
  expect(model.run.work.get("needed").phase).toBe("running");
});
