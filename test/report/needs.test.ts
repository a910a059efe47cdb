import { describe, expect, test } from "vitest";
import { dueAlerts } from "@/lib/run/alerts";
import { runCard, runCards } from "@/lib/view/run-card";
import { runStatus } from "@/lib/view/status";
import { colorsFor } from "@/server/cli/views/style";
import { summaryText } from "@/server/cli/views/summary";
import { agentEnding, Model, saying, task } from "../rules/model";

const ASKS = saying({ status: "needs_help", message: "Which port?\n\n- 80\n- 8080" });
const CRASHES = agentEnding({ kind: "crashed", message: "exit 1" });

function started(ids: string[], settings = {}) {
  const model = new Model(
    ids.map((id) => task(id)),
    { attempts: 1, concurrency: ids.length, ...settings },
  );
  model.decide();
  return model;
}

const statusOf = ({ run, now }, driverAlive = true) => runStatus(run, { now, driverAlive });
const needsOf = (model, driverAlive = true) =>
  statusOf(model, driverAlive).needs.map(({ kind, task }) => [kind, task]);

/** What `notify` would be run for now, as the driver records it. */
function tell(model) {
  const alerts = dueAlerts(model.run, model.now);
  for (const key of alerts.flatMap(({ keys }) => keys)) model.send({ type: "record-alert", key });
  return alerts.map(({ state, waitingFor, need, work }) => [state, waitingFor, need, work]);
}

describe("what needs a person", () => {
  test("is listed at once, whatever else is running", () => {
    const model = started(["limited", "asks", "fails", "works"]);
    expect(needsOf(model)).toEqual([]);
    model.end("asks", ASKS);
    model.end("fails", CRASHES);
    const resetsAt = model.now + 3_600_000;
    model.end("limited", agentEnding({ kind: "usage-limit", message: "Limit.", resetsAt }));

    const status = statusOf(model);
    expect(status.state).toBe("running");
    expect(status.needs).toMatchObject([
      { kind: "usage-limit", task: null, next: "weft resume r --provider NAME" },
      { kind: "answer", task: "asks", message: "Task asks asks: Which port?\n\n- 80\n- 8080" },
      { kind: "failure", task: "fails", next: "weft retry fails --run r" },
    ]);
    expect(summaryText(colorsFor({}), status)).toMatch(
      /Needs you\n.*usage limit.*\n.*weft resume.*\n.*Which port\?\n.*weft answer.*\n.*failed.*\n.*weft retry/,
    );

    model.end("works", CRASHES);
    expect(statusOf(model).waitingFor).toBe("usage-limit");
    expect(needsOf(model)).toHaveLength(4);
    // With no driver the run does not go on by itself.
    expect(needsOf(model, false).map(([kind]) => kind)).toEqual([
      "interrupted",
      "answer",
      "failure",
      "failure",
    ]);
  });

  test("stays until it is dealt with or dismissed, and comes back when it is news again", () => {
    const model = started(["a", "b"]);
    model.end("a", CRASHES);
    model.end("b", ASKS);
    const { updatedAt } = model.run;
    model.now += 60_000;
    model.send({ type: "dismiss-needs", keys: [statusOf(model).needs[1].key] });
    expect(needsOf(model)).toEqual([["answer", "b"]]);
    expect(model.run.updatedAt).toBe(updatedAt);

    model.send({ type: "answer", work: "b", answer: "80" });
    model.send({ type: "retry", work: "a", agent: null });
    model.decide();
    expect(needsOf(model)).toEqual([]);
    model.end("a", CRASHES);
    expect(needsOf(model)).toEqual([["failure", "a"]]);
    model.send({ type: "drop" });
    expect(needsOf(model)).toEqual([]);
  });

  test("holds a hand-in, but not a client's claim or a provider's short overload", () => {
    const model = new Model([task("mine"), task("theirs"), task("busy")]);
    model.send({ type: "take", work: "mine", holder: "a person" });
    model.send({ type: "take", work: "theirs", holder: "client" });
    model.decide();
    model.end("busy", agentEnding({ kind: "overloaded", message: "529" }));
    expect(statusOf(model).needs).toMatchObject([
      { kind: "claim", task: "mine", next: "weft hand-in mine --run r" },
    ]);
  });

  test("holds a lost process, but not one that is starting or that the user stopped", () => {
    const kinds = ({ run, now }) =>
      runCard(run, { now, driverAlive: false }).needs.map(({ kind }) => kind);
    expect(kinds(new Model([task("a")]))).toEqual([]);
    const model = started(["a"]);
    expect(kinds(model)).toEqual(["interrupted"]);
    model.send({ type: "stop" });
    expect(kinds(model)).toEqual([]);
  });
});

test("a task's own command is not called an agent", () => {
  const tasks = ["a", "b"].map((id) => ({ ...task(id), command: "make" }));
  const model = new Model([...tasks, task("c")], { attempts: 1, concurrency: 3 });
  model.decide();
  model.end("a", CRASHES);
  model.end("b", agentEnding({ kind: "timed-out", seconds: 5 }));
  model.end("c", CRASHES);
  expect(statusOf(model).needs.map(({ message }) => message)).toEqual([
    "Task a failed. Its command failed: exit 1",
    "Task b failed. Its command was stopped at the time limit of 5 s (timeouts.agent).",
    "Task c failed. The agent failed: exit 1",
  ]);
});

test("a failed run of the first release needs nobody once a later run has started", () => {
  const needsBeside = (defaultSandbox, laterBy) => {
    const failed = started(["a"], { defaultSandbox });
    failed.end("a", CRASHES);
    const later = { ...started(["a"]).run, startedAt: failed.run.updatedAt + laterBy };
    const observed = { now: failed.now, driverAlive: false };
    return runCards([later, failed.run].map((run) => ({ run, observed })))[1].needs.length;
  };
  expect([needsBeside(null, 1), needsBeside(null, -1), needsBeside("guard", 1)]).toEqual([0, 1, 1]);
});

describe("notify", () => {
  test("tells of a failure at once, and says `failed` only when the run has", () => {
    const model = started(["a", "b", "c"]);
    model.end("a", CRASHES);
    expect(tell(model)).toEqual([["running", null, "failure", "a"]]);
    model.end("b", ASKS);
    expect(tell(model)).toEqual([["waiting", "answer", "answer", "b"]]);
    model.send({ type: "skip", work: "b" });
    model.end("c", CRASHES);
    expect(tell(model)).toEqual([["failed", null, "failure", "a"]]);

    model.send({ type: "retry", work: "a", agent: null });
    model.decide();
    expect(tell(model)).toEqual([]);
  });

  test("tells of a takeover once", () => {
    const model = new Model([task("a")]);
    model.send({ type: "recall", work: "a" });
    expect(tell(model)).toEqual([["waiting", "claim", "claim", "a"]]);
    model.send({ type: "take", work: "a", holder: "a person" });
    expect(tell(model)).toEqual([]);
  });

  test("is not run for each of many failures", () => {
    const ids = [..."abcdefgh"];
    const model = started(ids);
    const told = ids.flatMap((id) => {
      model.end(id, CRASHES);
      return tell(model);
    });
    expect(told.map(([state]) => state)).toEqual(["running", "running", "running", "failed"]);
  });
});
