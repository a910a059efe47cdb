import { expect, test } from "vitest";
import { runReport } from "@/lib/report/report";
import { lettersFor, messagesToBuilders } from "@/lib/run/attempts/messages";
import { standing } from "@/lib/run/standing";
import { AUTOMATIC } from "@/lib/run/state";
import { estimateLines, estimateOf } from "@/lib/view/estimate";
import { runGraph } from "@/lib/view/graph-run";
import { runStatus } from "@/lib/view/status";
import { timeline } from "@/lib/view/timeline";
import { summaryText } from "@/server/cli/views/summary";
import { agentEnding, Model, saying, snapshotOf, task } from "./model";

const [ONE, TWO, THREE] = [1, 2, 3].map((number) => `weft:candidate-${number}`);
const JUDGE = "weft:judge-1";
const CRASH = agentEnding({ kind: "crashed", message: "exited with code 1" });
const ASKS = saying({ status: "needs_help", message: "Which one?" });

function begin(settings = {}, tasks = [task("a")]) {
  const model = new Model(tasks, { candidates: 2, gateConcurrency: 1, ...settings });
  model.decide();
  return model;
}

function endGate(model: Model, passes: boolean) {
  const result = passes
    ? { kind: "passed", flaky: false, warnings: [] }
    : { kind: "failed", command: "check", cause: "exited with code 1", tail: "" };
  model.send({ type: "finish-gate", gate: model.run.liveGates[0], result });
  model.decide();
}

function build(model: Model, candidate: string, passes = true, fields = {}) {
  model.end(candidate, saying(fields));
  endGate(model, passes);
}

const observed = (model: Model) => ({ now: model.now, driverAlive: true });
const statusOf = (model: Model) => runStatus(model.run, observed(model));
const taskOf = (model: Model) => statusOf(model).tasks[0];
const live = ({ run }: Model) => run.liveAttempts.map((id) => run.attempts.get(id));

test("candidates take the providers in turn, and each takes a place and the task's claim", () => {
  const tasks = [task("a", { candidates: 3, files: ["src/**"] }), task("b", { files: ["src/b"] })];
  const settings = { candidates: 1, candidateProviders: ["codex", "claude"], model: "opus" };
  const model = begin({ ...settings, concurrency: 2 }, tasks);
  expect(live(model).map(({ provider, model }) => [provider, model])).toEqual([
    ["codex", null],
    ["claude", "opus"],
  ]);
  expect(taskOf(model)).toMatchObject({
    state: "running",
    waitsFor: "waits for its candidates (2 working, 1 to start)",
  });

  model.end(ONE, saying());
  model.end(TWO, saying());
  expect(live(model)).toMatchObject([{ work: THREE, provider: "codex" }]);
  expect(statusOf(model).tasks[1].waitsFor).toMatch(/^waits for files that Task a/);
});

test("only a task that an agent builds and that is gated by itself gets candidates", () => {
  const tasks = [
    task("script", { command: "make" }),
    task("study", { readOnly: true }),
    task("parent"),
    task("child", { parent: "parent" }),
    task("once", { candidates: 1 }),
  ];
  const model = begin({ concurrency: 9 }, tasks);
  expect(live(model).map(({ work }) => work)).toContain("parent");
  expect(model.run.work.size).toBe(tasks.length);
  model.end("parent", saying());
  expect(model.run.work.get("child").contests).toHaveLength(1);
});

test("the judge's choice goes to the train, with its notes alone, and every view says so", () => {
  const model = begin({ candidates: 3 });
  const notes = (text) => ({ summary: text, decisions: [text], followUps: [text] });
  build(model, ONE, true, notes("One"));
  build(model, THREE, false, notes("Three"));
  build(model, TWO, true, notes("Two"));
  expect(statusOf(model)).toMatchObject({ decisions: [], followUps: [], needs: [], steps: [] });
  const [node] = runGraph(model.run, standing(model.run, observed(model))).nodes;
  expect(node).toMatchObject({ id: "a", state: "running", detail: "Judging the candidates" });

  model.end(JUDGE, saying({ winner: "3", why: "Bold." }));
  expect(model.run.work.get(JUDGE).setback.problem).toContain("must be one of the ids 1, 2");
  model.end(JUDGE, saying({ winner: 2, why: "It has a test.", decisions: ["Judged"] }));

  expect(model.run.train).toMatchObject([{ work: "a" }]);
  expect(model.run.work.get("a").saved).toMatchObject({ head: "a2-edits", files: [TWO] });
  expect(statusOf(model)).toMatchObject({
    decisions: [{ task: "a", text: "Two" }],
    followUps: [{ task: "a", title: "Two" }],
    tasks: [{ summary: "Two", choice: { winner: "2", by: "judge", why: "It has a test." } }],
  });
  expect(taskOf(model).candidates.map(({ state, ref }) => [state, ref])).toEqual([
    ["passed", "refs/weft/r/a1"],
    ["passed", "refs/weft/r/a2"],
    ["failed", "refs/weft/r/a3"],
  ]);
  expect(taskOf(model).attempts.map(({ candidate, role }) => candidate ?? role)).toEqual([
    ...["1", "2", "3", "judge", "judge"],
  ]);
  const { lines } = runReport(model.run, observed(model)).sections.find(
    ({ id }) => id === "candidates",
  );
  expect(lines.map(({ label }) => label)).toEqual(["Judged best", "Not chosen", "Not chosen"]);
  const spans = timeline(model.run, model.log, observed(model)).rows.get("a");
  expect(spans.filter(({ lane }) => lane === 3).map(({ label }) => label)).toEqual([
    "Candidate 3: finished",
    "Gate of candidate 3: failed",
  ]);
});

test("a judge that never gives a verdict loses nothing: the first that passed is taken", () => {
  const model = begin({ candidates: 3, attempts: 1 });
  build(model, ONE, false);
  build(model, TWO);
  build(model, THREE);
  model.end(JUDGE, CRASH);
  expect(taskOf(model)).toMatchObject({ state: "landing", choice: { winner: "2", by: "default" } });
  expect(statusOf(model).notices).toEqual([expect.stringContaining("its judge failed")]);
});

test("one survivor needs no judge, and one that failed is not repaired, also after a resume", () => {
  const model = begin({ candidates: 3 });
  model.end(ONE, CRASH);
  build(model, TWO, false);
  model.send({ type: "resume", reread: null });
  model.decide();
  expect(statusOf(model).needs).toEqual([]);
  build(model, THREE);
  expect(taskOf(model)).toMatchObject({ state: "landing", choice: { winner: "3", by: "gate" } });
  expect(model.run.attempts.size).toBe(3);
});

test("with no survivor the one that came furthest is repaired, by its own provider", () => {
  const model = begin({ candidates: 3, attempts: 2, candidateProviders: ["a", "b", "codex"] });
  model.end(ONE, CRASH);
  const nothing = snapshotOf({ base: "base", head: "base", files: [] });
  const ending = saying({ unchanged: true });
  model.send({ type: "finish-attempt", attempt: "a2", ending, snapshot: nothing });
  build(model, THREE, false);
  expect(live(model)).toMatchObject([
    { work: "a", provider: "codex", number: 2, start: { edits: { head: "a3-edits" } } },
  ]);
  expect(model.run.work.get("a").setback.reason).toBe("gate-failed");

  model.end("a", CRASH);
  expect(taskOf(model).state).toBe("failed");
  const candidates = { count: 2, providers: ["x", "y"] };
  model.send({ type: "retry", work: "a", agent: null, candidates });
  model.decide();
  expect(live(model).map(({ provider, start }) => [provider, start.kind])).toEqual([
    ["x", "fresh"],
    ["y", "fresh"],
  ]);
});

test("a task is unchanged only if no candidate changed anything", () => {
  const model = begin();
  const snapshot = snapshotOf({ base: "base", head: "base", files: [] });
  model.send({ type: "finish-attempt", attempt: "a1", ending: saying(), snapshot });
  const ending = saying({ unchanged: true });
  model.send({ type: "finish-attempt", attempt: "a2", ending, snapshot });
  model.decide();
  expect(taskOf(model)).toMatchObject({ state: "done", commit: null, choice: { winner: "2" } });
});

test("a question is the task's, one answer reaches all that ask, and a pass ends the wait", () => {
  const model = begin();
  model.end(ONE, ASKS);
  expect(statusOf(model).needs).toMatchObject([{ kind: "answer", task: "a" }]);
  model.end(TWO, saying({ status: "needs_help", message: "How many?" }));
  expect(statusOf(model)).toMatchObject({ waitingFor: "answer", needs: [{ task: "a" }] });
  expect(taskOf(model)).toMatchObject({
    state: "blocked",
    question: "Candidate 1: Which one?\n\nCandidate 2: How many?",
  });

  model.send({ type: "answer", work: "a", answer: "Both." });
  model.decide();
  model.end(ONE, ASKS);
  build(model, TWO);
  expect(statusOf(model).needs).toEqual([]);
  expect(taskOf(model).candidates[0]).toMatchObject({ state: "stopped", trouble: "Which one?" });
  expect(taskOf(model).choice.winner).toBe("2");
});

test("a candidate at a usage limit is not waited for once another has passed", () => {
  const model = begin({ candidateProviders: ["claude", "codex"] });
  model.end(TWO, agentEnding({ kind: "usage-limit", message: "No.", resetsAt: model.now + 9e6 }));
  build(model, ONE);
  expect(taskOf(model).state).toBe("landing");
});

test("the budget counts every candidate, and holds back the judge", () => {
  const model = begin({ budgetUsd: 2 });
  for (const candidate of [ONE, TWO]) {
    model.end(candidate, saying({}, { inputTokens: 1, outputTokens: 1, costUsd: 1 }));
    endGate(model, true);
  }
  expect(statusOf(model).waitingFor).toBe("budget");
  expect(taskOf(model)).toMatchObject({ costUsd: 2, waitsFor: "waits for more budget" });
});

test.each([
  ["the run's", { budgetUsd: 1 }, null],
  ["the day's", {}, { most: 0, why: "tomorrow", until: 9e9 }],
  ["its batch's", {}, { most: 0, why: "a higher budget", batch: "batch-1" }],
])(
  "a candidate that %s budget keeps out is not waited for once another has passed",
  (_whose, budget, agents) => {
    const model = begin({ ...budget, concurrency: 1 });
    model.send({ type: "see-ceilings", ceilings: { agents, gates: null } });
    model.end(ONE, saying({}, { inputTokens: 1, outputTokens: 1, costUsd: 1 }));
    endGate(model, true);
    expect(taskOf(model)).toMatchObject({ state: "landing", choice: { winner: "1" } });
  },
);

test("a message reaches every candidate, and counts as delivered only through the winner", () => {
  const model = begin();
  build(model, ONE);
  model.send({ type: "tell", to: { work: "a" }, text: "Use tabs." });
  expect(lettersFor(model.run, model.attemptOn(TWO))).toMatchObject([{ text: "Use tabs." }]);
  model.send({ type: "deliver-message", message: "m1", attempt: "a2" });
  expect(statusOf(model).messages[0].delivered).toBe(true);
  build(model, TWO, false);
  expect(statusOf(model).messages[0]).toMatchObject({
    delivered: false,
    progress: "It reached only candidates that were not chosen.",
  });
});

test("a message for the task reaches a judge that is already at work", () => {
  const model = begin();
  build(model, ONE);
  build(model, TWO);
  model.send({ type: "tell", to: { work: "a" }, text: "Use tabs." });
  const ending = saying({ winner: "1" });
  model.send({ type: "finish-attempt", attempt: "a3", ending, snapshot: null });
  model.decide();
  expect(taskOf(model).choice).toBeNull();
  const [judge, ...others] = live(model);
  expect([judge.role, others]).toEqual(["judge", []]);
  expect(messagesToBuilders(model.run, judge)).toMatchObject([{ text: "Use tabs." }]);
});

test("a winner that fails on the train is shown with its own failure, and a fresh build mends nothing", () => {
  const model = begin({ attempts: 1, roles: { judge: { attempts: 2 } } });
  function rideTrain(passes: boolean) {
    const build = { onto: "base", kind: "commit", commit: `car-${passes}` };
    model.send({ type: "record-build", work: "a", build });
    model.decide();
    endGate(model, passes);
  }
  build(model, ONE);
  build(model, TWO);
  model.end(JUDGE, CRASH);
  model.end(JUDGE, saying({ winner: "1" }));
  rideTrain(false);
  const plain = new Proxy({}, { get: () => String });
  const [, , cause, kept] = summaryText(plain, statusOf(model)).split("\n");
  expect(cause).toContain("The gate failed");
  expect(kept).toContain("refs/weft/r/a1");

  model.send({ type: "retry", work: "a", agent: null, candidates: { count: 2 } });
  model.decide();
  build(model, THREE);
  build(model, "weft:candidate-4", false);
  rideTrain(true);
  model.send({ type: "announce-landing", work: "a" });
  model.send({ type: "conclude-landing", landed: true });
  const lines = runReport(model.run, observed(model)).sections.flatMap(({ lines }) => lines);
  expect(lines.find(({ label }) => label === "Gate failed").detail).toBe(
    "The task was then built afresh, with candidates.",
  );
});

test("the number of candidates can be edited only until the task begins", () => {
  const model = begin({}, [task("a"), task("b", { dependencies: ["a"] })]);
  const edit = (work) => model.send({ type: "edit-task", work, changes: { candidates: 3 } });
  expect(edit("a").refusal.hint).toContain("weft retry a --candidates N");
  expect(edit("b").ok).toBe(true);
});

test("an edit sends every candidate back to its agent, and voids the judge's verdict", () => {
  const model = begin();
  build(model, ONE);
  build(model, TWO);
  model.send({ type: "edit-task", work: "a", changes: { content: "Build it better." } });
  model.end(JUDGE, saying({ winner: "1" }));
  expect(taskOf(model).choice).toBeNull();
  expect(live(model).map(({ start }) => start.edits.head)).toEqual(["a1-edits", "a2-edits"]);
  expect(model.run.work.get(TWO).task.content).toBe("Build it better.");
});

test("a skip stops every candidate, and a retry goes on from their edits", () => {
  const model = begin();
  model.send({ type: "skip", work: "a" });
  const retry = { type: "retry", work: "a", agent: null };
  expect(model.send(retry).refusal.message).toBe("Task a is still stopping.");
  for (const attempt of ["a1", "a2"]) {
    const snapshot = snapshotOf({ base: "base", head: `${attempt}-half`, files: ["f"] });
    model.send({ type: "finish-attempt", attempt, ending: saying(), snapshot });
  }
  model.send(retry);
  model.decide();
  expect(live(model).map(({ start }) => start.edits.head)).toEqual(["a1-half", "a2-half"]);
});

test.each([
  ["nothing", {}, null, [TWO]],
  ["a note", { note: "Use tabs." }, null, [ONE, TWO]],
  ["a new text", {}, { content: "Build it better." }, [ONE, TWO]],
])(
  "a skip and a retry with %s: a candidate that passed is paid for again only if need be",
  (_what, more, changes, sent) => {
    const model = begin();
    build(model, ONE);
    model.send({ type: "skip", work: "a" });
    model.send({ type: "finish-attempt", attempt: "a2", ending: saying(), snapshot: null });
    if (changes) model.send({ type: "edit-task", work: "a", changes });
    expect(model.run.work.get("a").phase).toBe("cancelled");
    model.send({ type: "retry", work: "a", agent: null, ...more });
    model.decide();
    expect([live(model).map(({ work }) => work), model.run.gates.size]).toEqual([sent, 1]);
  },
);

test.each([
  ["a takeover", { type: "recall", work: "a" }],
  ["a join", { type: "join-tasks", work: "a", other: "b" }],
  ["a subtask", { type: "add-tasks", tasks: [task("c", { parent: "a" })], control: AUTOMATIC }],
])("after %s the task goes on from the candidate that came furthest", (_what, intent) => {
  const model = begin({}, [task("a"), task("b", { dependencies: ["a"] })]);
  build(model, TWO);
  expect(model.send(intent).ok).toBe(true);
  model.decide();
  expect(model.run.work.get("a").saved.head).toBe("a2-edits");
  expect(model.run.work.get(ONE)).toMatchObject({ phase: "cancelled", current: null });
});

test("a candidate's agent cannot add tasks, and a candidate is steered only through its task", () => {
  const model = begin();
  const adding = { type: "add-tasks", tasks: [task("c", { parent: "a" })], control: AUTOMATIC };
  for (const name of [ONE, "a"]) {
    const { refusal } = model.send(adding, { kind: "agent", run: "r", task: name });
    expect(refusal.hint).toContain("followUps");
  }
  expect(model.send({ type: "waive-gate", work: ONE }).refusal.hint).toBe("Name the task.");
});

test("a task that comes with its edits never gets candidates", () => {
  const model = new Model([], { candidates: 2, attempts: 1 });
  const edits = { base: "base", head: "made", files: ["f"] };
  const brought = [{ task: task("a"), edits, message: "Add a", summary: null, decisions: [] }];
  model.send({ type: "bring-edits", brought });
  model.decide();
  const build = { onto: "base", kind: "commit", commit: "car" };
  model.send({ type: "record-build", work: "a", build });
  model.decide();
  endGate(model, false);
  expect(live(model)).toMatchObject([{ work: "a", start: { kind: "continue" } }]);
  model.end("a", CRASH);
  const { refusal } = model.send({
    type: "retry",
    work: "a",
    agent: null,
    candidates: { count: 2 },
  });
  expect(refusal.message).toBe("Task a was built by another run, so it can be built only once.");
});

test("the estimate shows what candidates add", () => {
  const tasks = [task("a"), task("b", { candidates: 1 }), task("c", { command: "make" })];
  const { settings } = begin({ candidates: 3 }).run;
  expect(estimateLines(estimateOf({ tasks, settings }, []))[0]).toBe(
    "Up to 7 agent calls (2 for tasks, 2 more for candidates, up to 1 to judge them, 2 for the review), plus any repairs and fixes.",
  );
});
