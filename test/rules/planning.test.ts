import { expect, test } from "vitest";
import { isSentence } from "@/lib/plan/sentence";
import { ADVICE } from "@/lib/prompts/planner";
import template from "@/lib/prompts/planner.md";
import { roleInVariable } from "@/lib/roles/policy";
import { isSameRequest, runOfRequest } from "@/lib/run/planning/same-request";
import { standing } from "@/lib/run/standing";
import { itemGraph } from "@/lib/view/graph-item";
import { runGraph } from "@/lib/view/graph-run";
import { narrate } from "@/lib/view/narrate";
import { Model, saying } from "./model";

const PLANNER = "weft:plan-1";
const TWO = [
  { id: "a", content: "Build a." },
  { id: "b", content: "Build b.", dependencies: ["a"] },
];

function planned(plan: object, text = "Add an export") {
  const model = new Model(null, {}, [], "sealed", { request: { text, issue: null } });
  model.decide();
  model.end(PLANNER, saying({ spec: "# Export", ...plan }));
  return model;
}

const stands = ({ run, now }: Model) => standing(run, { now, driverAlive: true });

test("a planner's plan cannot change what judges the run", () => {
  const sly = { validate: false, command: "true", provider: "codex", model: "m", done: true };
  const { run } = planned({ tasks: [{ ...TWO[0], ...sly }], validate: [], review: false });

  expect(run.tasks).toEqual([
    { id: "a", title: "Build a.", content: "Build a.", dependencies: [], done: false },
  ]);
  expect(run.settings).toMatchObject({ validate: ["check"], review: true });
  expect(run.notices[0].text).toContain("`validate`, `command`, `provider`, `model`, `done`");
  expect(run.work.get(PLANNER).saved).toBeNull();
  expect(run.work.get("a").phase).toBe("running");
});

test("only the request says which issue the spec names", () => {
  const spec = "# Export\nIssue: https://example.com/o/r/issues/9\n\nText.";
  const issue = "Issue: https://example.com/o/r/issues/3";
  expect(planned({ spec, tasks: TWO }).run.inputs.spec.text).not.toContain("Issue:");
  expect(
    planned({ spec, tasks: TWO }, `# T\n\n${issue}\n`).run.inputs.spec.text.match(/Issue.*/g),
  ).toEqual([issue]);
});

test.each([
  [{ tasks: [] }, "The plan is empty"],
  [{ tasks: "a" }, "The plan is empty"],
  [{ tasks: TWO, spec: null }, 'In "spec"'],
  [{ tasks: [TWO[1]] }, 'Task "b" depends on unknown task "a".'],
  [{ tasks: [{ ...TWO[0], dependencies: ["b"] }, TWO[1]] }, "Dependency cycle: a -> b -> a."],
  [{ tasks: [{ id: "a" }] }, 'Task "a": "content" is missing.'],
  [{ tasks: [{ id: PLANNER, content: "x" }] }, "reserved"],
  [{ tasks: [{ ...TWO[0], dir: "../x" }] }, "inside the repository"],
  [{ tasks: TWO, cases: [{ id: "c" }] }, 'In "cases"'],
])("a plan with a fault goes back to the planner: %j", (plan, words) => {
  const model = planned(plan);
  expect(model.run.work.get(PLANNER).setback.faults.join(" ")).toContain(words);
  expect(model.attemptOn(PLANNER).number).toBe(2);
  expect(model.run.tasks).toEqual([]);
});

test("a larger plan waits, and nobody can begin a task until a user approves it", () => {
  const model = planned({ tasks: TWO });
  expect(stands(model)).toMatchObject({ waitingFor: "plan", next: "weft resume r --approve-plan" });
  expect(model.send({ type: "take", work: "a", holder: "a person" }).ok).toBe(false);
  const planner = { kind: "agent", run: "r", task: PLANNER };
  expect(model.send({ type: "approve-plan" }, planner).ok).toBe(false);

  const { edges } = runGraph(model.run, stands(model));
  expect(edges.filter(({ from }) => from === "weft:planner").map(({ to }) => to)).toEqual(["a"]);

  model.send({ type: "approve-plan" });
  model.decide();
  expect(model.run.work.get("a").phase).toBe("running");
  expect(itemGraph(model.run, stands(model)).nodes[0].id).toBe("a");
  expect(model.send({ type: "replan", objection: "No." }).ok).toBe(false);
});

test("another plan takes the place of the last, which stands until then", () => {
  const model = planned({ tasks: TWO });
  model.send({ type: "skip", work: "b" });
  model.send({ type: "replan", objection: "Other tasks." });
  model.decide();
  expect(model.run.tasks).toHaveLength(2);
  expect(model.send({ type: "edit-task", work: "a", changes: { content: "Lost." } }).ok).toBe(
    false,
  );

  const tasks = ["a", "c"].map((id) => ({ id, content: `New ${id}.` }));
  model.end("weft:plan-2", saying({ spec: "# Again", tasks }));
  expect([...model.run.work.keys()]).toEqual([PLANNER, "weft:plan-2", "a", "c"]);
  expect(model.run.work.get("a").task.content).toBe("New a.");
  expect(model.log.map((event) => narrate(model.run, event))).toContain(
    "Another plan was asked for",
  );
});

test("a spec that the user named is not replaced by the planner's", () => {
  const origin = { request: { text: "Go", issue: null }, specPath: "/repo/PRD.md" };
  const model = new Model(null, {}, [], "sealed", origin);
  model.decide();
  const { inputs } = model.run;
  model.end(PLANNER, saying({ spec: "# Mine", tasks: TWO }));
  expect([model.run.inputs.spec, model.run.origin.specPath]).toEqual([
    inputs.spec,
    origin.specPath,
  ]);
  expect(model.run.tasks).toHaveLength(2);
});

test("a pull request that is opened by hand ends the wait for the forge", () => {
  const model = new Model([], {}, [], "sealed", { opensPullRequest: true });
  model.send({ type: "place-hold", hold: { kind: "forge", message: "Refused.", hint: "" } });
  model.send({ type: "record-pull-request", link: { url: "u" }, commit: "base" });
  expect(model.run.holds).toEqual([]);
});

test("the same request is not paid for twice unasked", () => {
  const said = (text, issue = null) => ({ text, issue });
  expect(isSameRequest(said("Fix the\ntypo."), said(" fix the typo"))).toBe(true);
  expect(isSameRequest(said("Fix the typo"), said("Fix the typos"))).toBe(false);
  expect(isSameRequest(said("Old text", 4), said("Edited", 4))).toBe(true);

  const after = (state, asked = {}) => {
    const earlier = [{ id: "r", state, target: "main", isPlanOpen: true }];
    const found = runOfRequest({ target: "main", noPlan: false, ...asked }, earlier);
    return found.ok ? (found.value?.how ?? "new") : found.refusal.code;
  };
  expect(
    ["starting", "running", "unfinished", "applied", "dropped"].map((state) => after(state)),
  ).toEqual(["wait", "follow", "resume", "already-asked", "new"]);
  expect(after("running", { target: "other" })).toBe("already-asked");
  expect(after("running", { target: undefined })).toBe("follow");
  expect(after("unfinished", { noPlan: true })).toBe("new");
});

test("the planner's prompt takes every passage of advice that the skills mark, and no other", () => {
  const used = [...template.matchAll(/\{\{advice\.(\w+)\}\}/g)].map(([, name]) => name);
  expect(used.toSorted()).toEqual(Object.keys(ADVICE).toSorted());
  expect(ADVICE.slices).toContain("A task is one behaviour");
});

test("a run's planner has none of the rights of a client in the role of that name", () => {
  expect(roleInVariable({ WEFT_ROLE: "planner" })).toBe("planner");
  expect(roleInVariable({ WEFT_ROLE: "planner", WEFT_RUN: "r" })).toBe("worker");
});

test("a sentence is told from a path with a space in it", () => {
  expect(["fix it", "fix the typo in docs/a.md"].filter(isSentence)).toHaveLength(2);
  expect(["tasks", "my plan.md", "my specs/tasks", "specs/my new plan"].filter(isSentence)).toEqual(
    [],
  );
});
