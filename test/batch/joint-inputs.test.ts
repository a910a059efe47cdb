import { expect, test } from "vitest";
import { chainOf, jointCases, jointSpec, remaindersOf } from "@/lib/batch/joint-inputs";
import { waitOf } from "@/lib/run/waits";
import { Model, saying, task } from "../rules/model";

const feature = (number: number, spec: string | null, cases = [], request?: string) => ({
  number,
  title: `Title ${number}`,
  run: {
    inputs: { spec: spec && { text: spec }, cases },
    origin: { request: request && { text: request } },
  },
});

test("a joint spec holds each feature's own once, and what was asked of a planner", () => {
  const features = [
    feature(1, "Shared."),
    feature(2, "Shared."),
    feature(4, "Planned.", [], "Asked."),
  ];
  const { text } = jointSpec([...features, feature(5, null)]);
  expect(text.split("\n\n---\n\n").slice(1)).toEqual([
    "# Feature 1: Title 1\n\nShared.",
    "# Feature 2: Title 2\n\nIt has the same spec as feature 1.",
    "# Feature 4: Title 4\n\nAsked.\n\nPlanned.",
    "# Feature 5: Title 5\n\nIt has no spec beside its tasks.\n",
  ]);
});

test("every case is tried once, and keeps its id unless another has it", () => {
  const of = (id: string, title = id) => ({ id, title });
  const cases = jointCases([
    feature(1, null, [of("a", "First"), of("same"), of("2-a")]),
    feature(2, null, [of("a", "Second"), of("same")]),
  ]);
  expect(cases.map(({ id }) => id)).toEqual(["1-a", "same", "2-a", "2-a-2"]);
});

test("a feature's commits keep their order, gates and decisions, and what it skipped is told", () => {
  const tasks = [task("a", { validate: false }), task("b", { validate: ["own"] }), task("c")];
  const model = new Model([...tasks, task("d")]);
  model.send({ type: "skip", work: "d" });
  model.decide();
  model.end("a", saying({ decisions: ["Use tabs."], followUps: [{ title: "Later" }] }));
  const landings = tasks.map(({ id }) => ({ work: id, commit: `commit-${id}` }));
  const commits = [...landings.map(({ commit }) => commit), "0123456789"].map((head) => ({
    edits: { base: "", head, files: [] },
    message: "By hand\n\nWeft-Run: r",
  }));
  const chain = chainOf({ number: 2, title: "", run: { ...model.run, landings } }, commits);

  expect(chain.map(({ task }) => [task.id, task.dependencies, task.validate])).toEqual([
    ["2/a", [], false],
    ["2/b", ["2/a"], ["own"]],
    ["2/c", ["2/b"], undefined],
    ["2/01234567", ["2/c"], undefined],
  ]);
  expect([chain[0].decisions, chain[3].task.content]).toEqual([["Use tabs."], "By hand"]);
  expect(remaindersOf(model.run)).toEqual([
    { label: "Skipped", title: "Task d", isSerious: true },
    { label: "Follow-up", title: "Later", isSerious: false },
  ]);
});

test("a feature's commits land after those of an earlier one, unless that cannot move", () => {
  const chains = [["1/a", "1/b"], ["2/a"]];
  const features = chains.map((tasks, index) => ({ number: index + 1, tasks }));
  const model = new Model([], {}, [], "sealed", { joint: { features, gaps: [] } });
  const brought = chains.flatMap((ids) =>
    ids.map((id, index) => ({
      task: task(id, { dependencies: ids.slice(0, index) }),
      edits: { base: "base", head: id, files: [id] },
      message: id,
      summary: null,
      decisions: [],
    })),
  );
  model.send({ type: "bring-edits", brought });
  model.decide();
  const waitOfSecond = (phases: object) => {
    const work = model.run.work.copy();
    for (const [id, phase] of Object.entries(phases)) work.set(id, { ...work.get(id), phase });
    return waitOf({ ...model.run, work }, work.get("2/a"), model.now);
  };

  expect(model.run.train.map(({ work }) => work)).toEqual(["1/a"]);
  expect(waitOfSecond({})).toBe("lands after Task 1/b");
  expect(waitOfSecond({ "1/a": "running" })).toBe("lands after Task 1/b");
  expect(waitOfSecond({ "1/a": "failed" })).toBe("landing");
  expect(waitOfSecond({ "1/a": "done", "1/b": "landing" })).toBe("landing");
});
