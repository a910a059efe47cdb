import { expect, test } from "vitest";
import { Model, saying, task } from "./model";

const STOPPED = { kind: "interrupted", why: "Stopped." } as const;

test("a resolver's half-done work is carried on, also after a try that was stopped in setup", () => {
  const model = new Model([task("a")]);
  model.decide();
  model.end("a", saying());
  const build = { onto: "base", kind: "conflict" as const, paths: ["logo.png"] };
  model.send({ type: "record-build", work: "a", build });
  model.decide();
  model.end("a", STOPPED);
  const { id, start } = model.attemptOn("a");
  expect(start.kind).toBe("continue");

  model.send({ type: "finish-attempt", attempt: id, ending: STOPPED, snapshot: null });
  model.decide();
  expect(model.attemptOn("a").start).toEqual(start);
});

test("work that a reset took off the branch is cancelled if it needs a task that was skipped since", () => {
  const model = new Model([task("a"), task("b", { dependencies: ["a"] })], { validate: [] });
  const land = (work: string, commit: string) => {
    model.decide();
    model.end(work, saying());
    model.send({
      type: "record-build",
      work,
      build: { onto: model.run.tip, kind: "commit", commit },
    });
    model.send({ type: "announce-landing", work });
    model.send({ type: "conclude-landing", landed: true });
  };
  land("a", "first");
  land("b", "second");
  model.send({ type: "observe-branch", tip: "rewritten", holds: ["second"] });
  model.send({ type: "skip", work: "a" });
  model.send({ type: "observe-branch", tip: "base", holds: [] });

  expect(model.run.work.get("b")).toMatchObject({
    phase: "cancelled",
    cancelReason: expect.stringContaining("task a"),
  });
});

test("a task that was edited while it was skipped gets a worker, also if it had a conflict", () => {
  const model = new Model([task("a")]);
  model.decide();
  model.end("a", saying());
  const build = { onto: "base", kind: "conflict", paths: ["a"] };
  model.send({ type: "record-build", work: "a", build });
  model.decide();
  model.end("a", saying({ status: "needs_help" }));
  model.send({ type: "skip", work: "a" });
  model.send({ type: "edit-task", work: "a", changes: { content: "Build it otherwise." } });
  model.send({ type: "retry", work: "a", agent: null });
  model.decide();
  expect(model.attemptOn("a").role).toBe("resolver");
  model.end("a", saying());
  expect(model.attemptOn("a")?.role).toBe("worker");
});

test.each([1, 2])(
  "a begun task that is marked done stays so when its text changes (%i builds)",
  (candidates) => {
    const model = new Model([task("a"), task("b")], { candidates });
    model.decide();
    const { origin, settings, inputs, target } = model.run;
    for (const content of ["Build a.", "Built by hand."]) {
      const tasks = [task("a", { done: true, content }), task("b")];
      model.send({ type: "resume", reread: { origin, settings, inputs, target, tasks } });
    }
    expect(model.run.work.get("a")).toMatchObject({
      phase: "done",
      task: { content: "Built by hand." },
    });
  },
);
