import { expect, test } from "vitest";
import { blockerOf } from "@/lib/run/blockers";
import { narrate } from "@/lib/view/narrate";
import { runStatus } from "@/lib/view/status";
import { timeline } from "@/lib/view/timeline";
import { Model, saying, task } from "../rules/model";

const PASSED = { kind: "passed", flaky: false, warnings: [] };
const FAILED = { kind: "failed", command: "check", cause: "exited with code 1", tail: "" };

const gating = ({ run }: Model) => run.liveGates.map((id) => run.gates.get(id).work ?? "whole");
const working = ({ run }: Model) => run.liveAttempts.map((id) => run.attempts.get(id).role);

/** Builds and lands whatever is due. A commit is named after all the tasks in it. */
function settle(model: Model) {
  for (let [effect] = model.decide().effects; effect; [effect] = model.decide().effects) {
    const { type, work, onto } = effect;
    if (type === "build") {
      model.send({
        type: "record-build",
        work,
        build: { onto, kind: "commit", commit: `${onto}+${work}` },
      });
    } else if (type === "land") {
      model.send({ type: "announce-landing", work });
      model.send({ type: "conclude-landing", landed: true });
    } else return;
  }
}

function endGate(model: Model, work: string, result) {
  model.now += 1000;
  model.send({
    type: "finish-gate",
    gate: model.run.liveGates[gating(model).indexOf(work)],
    result,
  });
  settle(model);
}

function atTheGate(ids: string[], settings = {}) {
  const model = new Model(
    ids.map((id) => task(id)),
    settings,
  );
  model.decide();
  for (const id of ids) model.end(id, saying());
  settle(model);
  return model;
}

test("a gate that failed beside others is tried alone, and if it then passes gates take turns", () => {
  const model = atTheGate(["a", "b", "c"]);
  expect(gating(model)).toEqual(["a", "b", "c"]);
  endGate(model, "a", FAILED);
  expect(gating(model)).toEqual(["a"]);
  expect(blockerOf(model.run, model.run.work.get("b"), model.now)).toEqual({ on: "gate" });

  endGate(model, "a", PASSED);
  expect(model.run.notices[0].text).toMatch(/gates take turns.*gateConcurrency/);
  for (const id of ["b", "c"]) {
    expect(gating(model)).toEqual([id]);
    endGate(model, id, PASSED);
  }
  expect(model.run.tip).toBe("base+a+b+c");
  expect(model.log.filter(({ type }) => type === "car-ejected")).toEqual([]);
});

test("a gate that fails alone too is blamed, and the others go on side by side", () => {
  const model = atTheGate(["a", "b", "c"]);
  endGate(model, "b", FAILED);
  endGate(model, "c", PASSED);
  endGate(model, "a", PASSED);
  // The last has passed on the tip, but landing it would take the ground from under the trial.
  expect([model.run.tip, gating(model), working(model)]).toEqual(["base+a", ["b"], []]);

  endGate(model, "b", FAILED);
  expect([model.run.tip, working(model)]).toEqual(["base+a+c", ["worker"]]);
  expect(model.run.gatesTakeTurns).toBe(false);
});

test("a gate that had the machine to itself is blamed at once", () => {
  const model = atTheGate(["a"]);
  endGate(model, "a", FAILED);
  expect([gating(model), working(model)]).toEqual([[], ["worker"]]);
});

test("the reviewer does not wait for the final gate on a commit that has passed already", () => {
  const [passing, failing] = [PASSED, FAILED].map((result) => {
    const model = atTheGate(["a"]);
    endGate(model, "a", PASSED);
    expect([gating(model), working(model)]).toEqual([["whole"], ["reviewer"]]);
    endGate(model, "whole", result);
    return model;
  });
  expect(working(passing)).toEqual(["reviewer", "tester"]);
  expect([...failing.run.work.values()].map(({ kind, phase }) => `${kind} ${phase}`)).toEqual([
    "task done",
    "review cancelled",
    "fix running",
  ]);
  expect(working(atTheGate(["a"], { validateAt: "end" }))).toEqual([]);
});

test("setup is a step of its own in the log, the timeline and the totals, and a slow one gets advice", () => {
  const model = new Model([task("a"), task("b")]);
  model.decide();
  model.now += 5000;
  const setup = { how: "installed", ms: 5000, repeatedMs: 4000 };
  for (const job of ["a1", "a1", "a2"]) model.send({ type: "report-setup", job, setup });
  const observed = { now: model.now + 9000, driverAlive: true };
  const status = runStatus(model.run, observed);

  expect(model.log.map((event) => narrate(model.run, event))).toContain(
    "Task a: setup installed the dependencies in 5s",
  );
  const [spans] = timeline(model.run, model.log, observed).rows.values();
  expect(spans.map(({ kind, from, to }) => [kind, to - from])).toEqual([
    ["setup", 5000],
    ["agent", 9000],
  ]);
  expect(status.setup).toEqual({ seconds: 10, installs: 2 });
  expect(status.notices).toEqual([expect.stringContaining("setupInputs")]);
});
