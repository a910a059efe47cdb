import { describe, expect, test } from "vitest";
import { preferredAgent } from "@/lib/run/attempts/agent-choice";
import { standing } from "@/lib/run/standing";
import { runStatus } from "@/lib/view/status";
import { agentEnding, Model, saying, task } from "./model";

const HOUR = 3_600_000;

function started(tasks: object[], settings: object = {}) {
  const model = new Model(tasks, { attempts: 1, ...settings });
  model.decide();
  return model;
}

const stands = (model: Model) => standing(model.run, { now: model.now, driverAlive: true });
const limitUntil = (resetsAt) => agentEnding({ kind: "usage-limit", message: "Limit.", resetsAt });
const SILENT = agentEnding({ kind: "idle", seconds: 900, spoke: false });

describe("limits", () => {
  test("a usage limit spends no attempt: the run shows the reset, and goes on by itself then", () => {
    const model = started([task("a")]);
    const reset = model.now + HOUR;
    expect(model.end("a", limitUntil(reset)).wakeAt).toBe(reset);
    expect(stands(model)).toMatchObject({
      state: "waiting",
      waitingFor: "usage-limit",
      until: reset,
    });

    model.now = reset;
    model.decide();
    expect(model.attemptOn("a")).toMatchObject({ provider: "claude", start: { kind: "continue" } });
  });

  test("at a limit the next fallback takes over, without the first one's model, until the reset", () => {
    const settings = { model: "opus", fallback: ["codex", "qwen"], concurrency: 1 };
    const model = started([task("a"), task("b")], settings);
    model.end("a", limitUntil(model.now + HOUR));
    expect(model.attemptOn("a")).toMatchObject({ provider: "codex", model: null });
    model.end("a", limitUntil(null));
    expect(model.attemptOn("a").provider).toBe("qwen");

    model.now += HOUR;
    model.end("a", saying());
    expect(model.attemptOn("b")).toMatchObject({ provider: "claude", model: "opus" });
  });

  test("an overload backs off for longer each time, and in the end is a failure", () => {
    const model = started([task("a")], { fallback: ["codex"] });
    const waits = [];
    while (model.run.work.get("a").phase === "running") {
      expect(model.attemptOn("a").provider).toBe("claude");
      const { wakeAt } = model.end("a", agentEnding({ kind: "overloaded", message: "Busy." }));
      if (wakeAt === null) break;
      waits.push((wakeAt - model.now) / 1000);
      model.now = wakeAt;
      model.decide();
    }
    expect(waits).toEqual([15, 30, 60, 120, 240, 480, 960]);
    expect(stands(model)).toMatchObject({
      state: "failed",
      message: expect.stringContaining("Busy."),
    });
  });

  test("silence before the first event tries the fallback; silence from the last one is a failure", () => {
    const model = started([task("a")], { fallback: ["codex"] });
    model.end("a", SILENT);
    expect(model.attemptOn("a").provider).toBe("codex");
    model.end("a", SILENT);
    expect(stands(model)).toMatchObject({
      state: "failed",
      message: expect.stringContaining("silence"),
    });
  });

  test("a bad login stops the run once, with the fix, and spends no attempt", () => {
    const model = started([task("a"), task("b")], { concurrency: 1 });
    model.end("a", agentEnding({ kind: "login", message: "401", fix: "Run `claude auth login`." }));
    expect(model.run.attempts.size).toBe(1);
    expect(stands(model)).toMatchObject({
      waitingFor: "login",
      message: expect.stringContaining("claude auth login"),
    });

    model.send({ type: "start-driver", pid: 100 });
    model.decide();
    expect(model.attemptOn("a").number).toBe(2);
  });
});

describe("money", () => {
  const costing = (costUsd) => saying({}, { inputTokens: 10, outputTokens: 1, costUsd });

  test("budgetUsd pauses the run, and finished work still goes to the gate", () => {
    const model = started([task("a"), task("b")], { budgetUsd: 1, concurrency: 1, validate: [] });
    const { effects } = model.end("a", costing(1.25));
    expect(effects).toMatchObject([{ type: "build", work: "a" }]);
    model.send({
      type: "record-build",
      work: "a",
      build: { onto: "base", kind: "commit", commit: "c" },
    });
    model.send({ type: "announce-landing", work: "a" });
    model.send({ type: "conclude-landing", landed: true });
    model.decide();

    expect(model.run.liveAttempts).toEqual([]);
    expect(stands(model)).toMatchObject({
      waitingFor: "budget",
      message: expect.stringContaining("$1.25 of its $1.00"),
    });
  });

  test("tokens and cost add up by attempt, task and run, and unknown stays unknown", () => {
    const model = started([task("a"), task("b")], { attempts: 2 });
    model.end("a", saying({ status: "error" }, { inputTokens: 5, outputTokens: 2, costUsd: 0.5 }));
    model.end("a", costing(0.25));
    model.end("b", costing(null));

    expect(runStatus(model.run, { now: model.now, driverAlive: true })).toMatchObject({
      costUsd: 0.75,
      inputTokens: 25,
      tasks: [
        { costUsd: 0.75, inputTokens: 15, attempts: [{ costUsd: 0.5 }, { costUsd: 0.25 }] },
        { costUsd: null, inputTokens: 10 },
      ],
    });
  });
});

describe("which agent", () => {
  test.each([
    [{}, {}, { provider: "claude", model: "opus" }],
    [{ model: "haiku" }, {}, { provider: "claude", model: "haiku" }],
    [{ provider: "codex" }, {}, { provider: "codex", model: null }],
    [{}, { worker: { provider: "qwen", model: "max" } }, { provider: "qwen", model: "max" }],
    [
      { provider: "claude" },
      { worker: { provider: "qwen", model: "max" } },
      { provider: "claude", model: "opus" },
    ],
    [{}, { reviewer: { provider: "qwen" } }, { provider: "claude", model: "opus" }],
    [{ command: "make" }, {}, { provider: null, model: null }],
  ])("a task with %j and roles %j gets %j", (fields, roles, expected) => {
    const { run } = new Model([task("a", fields)], { model: "opus", roles });
    expect(preferredAgent(run, run.work.get("a"))).toEqual(expected);
  });

  test("provider and model can change on a retry", () => {
    const model = started([task("a", { provider: "qwen" })]);
    model.end("a", saying({ status: "error" }));
    model.send({ type: "retry", work: "a", agent: { provider: "codex", model: "large" } });
    model.decide();
    expect(model.attemptOn("a")).toMatchObject({ provider: "codex", model: "large" });
  });
});
