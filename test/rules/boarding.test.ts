import { expect, test } from "vitest";
import { standing } from "@/lib/run/standing";
import { waitOf } from "@/lib/run/waits";
import { runGraph } from "@/lib/view/graph-run";
import { runStatus } from "@/lib/view/status";
import { colorsFor } from "@/server/cli/views/style";
import { summaryText } from "@/server/cli/views/summary";
import { Model, saying, task } from "./model";

const PASSED = { kind: "passed" as const, flaky: false, warnings: [] };
const ONE_GATE = { concurrency: 8, gateConcurrency: 1 };

const onTrain = (model: Model) => model.run.train.map(({ work }) => work);

function build(model: Model, work: string, onto: string) {
  model.send({ type: "record-build", work, build: { onto, kind: "commit", commit: work } });
  model.decide();
}

function passGate(model: Model) {
  model.send({ type: "finish-gate", gate: model.run.liveGates[0], result: PASSED });
  model.decide();
}

function finishInTurn(model: Model, ids: string[]) {
  model.decide();
  for (const id of ids) {
    model.now += 1000;
    model.end(id, saying());
  }
}

test("a free gate goes to the longest chain, and then to what finished first", () => {
  const leaves = ["first", "later", "sooner"].map((id) => task(id));
  const model = new Model(
    [...leaves, task("long"), task("x", { dependencies: ["long"] })],
    ONE_GATE,
  );
  finishInTurn(model, ["first", "sooner", "later", "long"]);
  expect(onTrain(model)).toEqual(["first"]);
  expect(waitOf(model.run, model.run.work.get("long"), 0)).toBe("waits for a free gate");
  const { nodes } = runGraph(model.run, standing(model.run, { now: 0, driverAlive: true }));
  expect(nodes.find(({ id }) => id === "long").detail).toBe("In line for the gate");

  build(model, "first", "base");
  passGate(model);
  build(model, "long", "first");
  passGate(model);
  expect(onTrain(model)).toEqual(["first", "long", "sooner"]);
});

test("neither an ungated task nor one behind a conflict waits for a gate", () => {
  const model = new Model(
    [task("a"), task("b"), task("c"), task("d", { validate: false })],
    ONE_GATE,
  );
  finishInTurn(model, ["a", "b", "c", "d"]);
  expect(onTrain(model)).toEqual(["a", "d"]);

  build(model, "a", "base");
  passGate(model);
  build(model, "d", "a");
  model.send({
    type: "record-build",
    work: "b",
    build: { onto: "d", kind: "conflict", paths: ["a"] },
  });
  model.decide();
  expect(onTrain(model)).toEqual(["a", "d", "b", "c"]);
});

test("a resolver waits for finished work on its paths that only waits for a gate", () => {
  const model = new Model([task("a"), task("busy"), task("b")], ONE_GATE);
  finishInTurn(model, ["a", "busy", "b"]);
  const conflict = { onto: "base", kind: "conflict" as const, paths: ["b"] };
  model.send({ type: "record-build", work: "a", build: conflict });
  model.decide();
  const phases = () => ["a", "b"].map((id) => model.run.work.get(id).phase);
  expect(phases()).toEqual(["pending", "ready"]);

  model.send({ type: "skip", work: "b" });
  model.decide();
  expect(phases()).toEqual(["running", "cancelled"]);
});

test("after a resume, agents wait for the work at the gate, and not for the line behind", () => {
  const ids = ["a", "b", "c", "next"];
  const model = new Model(
    ids.map((id) => task(id)),
    ONE_GATE,
  );
  finishInTurn(model, ["a", "b", "c"]);
  build(model, "a", "base");
  model.send({ type: "stop" });
  model.end("next", { kind: "interrupted", why: "Stopped." });
  model.send({ type: "resume", reread: null });
  model.send({ type: "start-driver", pid: 2 });
  model.decide();
  const status = runStatus(model.run, { now: 0, driverAlive: true });
  expect(status.message).toBe("1 gate running, 2 in line for the gate.");
  expect(status.tasks[3].waitsFor).toBe("waits until the saved edits have been gated again");

  passGate(model);
  model.send({ type: "announce-landing", work: "a" });
  model.send({ type: "conclude-landing", landed: true });
  model.decide();
  const phases = ids.map((id) => model.run.work.get(id).phase);
  expect(phases).toEqual(["done", "landing", "ready", "running"]);
});

test("a long status shows the task at the gate before the line for it", () => {
  const ids = Array.from({ length: 70 }, (_, index) => `t${index}`);
  const model = new Model(
    ids.map((id) => task(id)),
    { concurrency: 70, gateConcurrency: 1 },
  );
  finishInTurn(model, ids.toReversed());
  build(model, "t69", "base");
  const status = runStatus(model.run, { now: 0, driverAlive: true });
  expect(summaryText(colorsFor({}), status)).toMatch(/t69 +at the gate/);
});
