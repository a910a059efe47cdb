import { describe, expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "@/lib/config/settings";
import { budgetFault } from "@/lib/run/attempts/agent-choice";
import { standing } from "@/lib/run/standing";
import { agentEnding, Model, saying, task } from "./model";

const MINUTE = 60_000;

function started(ids: string, settings: object = {}) {
  const model = new Model(
    [...ids].map((id) => task(id)),
    { attempts: 1, ...settings },
  );
  model.decide();
  return model;
}

const stands = (model) => standing(model.run, { now: model.now, driverAlive: true });
const phases = (model) => [...model.run.work.values()].map(({ phase }) => phase);

/** Ends every agent the same way, again and again, and gives the minutes until the run gave up. */
function minutesOf(model, ending) {
  const began = model.now;
  while (model.run.liveAttempts.length > 0) {
    for (const id of model.run.liveAttempts) model.end(model.run.attempts.get(id).work, ending);
    model.now = model.decide().wakeAt ?? model.now;
    model.decide();
  }
  return (model.now - began) / MINUTE;
}

test("a night without a connection spends no attempt, and no fallback's money", () => {
  const model = started("a", { fallback: ["codex"] });
  const cutOff = agentEnding({ kind: "overloaded", message: "Asleep.", isCutOff: true });
  model.end("a", cutOff);
  expect(stands(model).message).toContain("claude cannot reach its service");
  model.now += MINUTE;
  model.decide();

  expect(minutesOf(model, cutOff) / 60).toBeCloseTo(12, 0);
  expect([...model.run.attempts.values()].every(({ provider }) => provider === "claude")).toBe(
    true,
  );
});

test("accidents that take turns are bounded as one kind alone is", () => {
  const model = started("a");
  const began = model.now;
  for (let nth = 0; nth < 100 && model.run.liveAttempts.length > 0; nth += 1) {
    const end = { kind: "overloaded", message: "No.", isCutOff: nth % 2 === 1 || undefined };
    model.now = model.end("a", agentEnding(end)).wakeAt ?? model.now;
    model.decide();
  }
  expect([phases(model), model.run.attempts.size]).toEqual([["failed"], 15]);
  expect((model.now - began) / MINUTE).toBeGreaterThan(60);
});

test("empty credit moves to the fallback, and waits for a person when nobody can pay", () => {
  const model = started("a", { fallback: ["codex"] });
  const broke = agentEnding({ kind: "login", message: "Empty.", fix: "Top up.", isCredit: true });
  model.end("a", broke);
  expect(model.attemptOn("a").provider).toBe("codex");
  expect(model.run.notices).toMatchObject([{ text: expect.stringContaining("Top up.") }]);

  expect(model.end("a", broke).wakeAt).toBeNull();
  expect(stands(model)).toMatchObject({ state: "waiting", waitingFor: "login" });
  model.send({ type: "resume", reread: null });
  model.decide();
  expect(model.attemptOn("a").provider).toBe("claude");
});

describe("a failure that Weft does not know", () => {
  const strange = agentEnding({ kind: "crashed", message: "Flux is low.", isNew: true });

  test("is the service's once it has struck every agent, and the first get their attempts back", () => {
    const model = started("abc");
    model.end("a", strange);
    model.end("b", strange);
    expect(phases(model)).toEqual(["failed", "failed", "running"]);
    const { wakeAt } = model.end("c", strange);
    expect(stands(model).message).toContain("its service may be down");

    model.now = wakeAt;
    model.decide();
    expect(phases(model)).toEqual(["running", "running", "running"]);
  });

  test("is the service's for half an hour at most", () => {
    const model = started("ab");
    const minutes = minutesOf(model, strange);
    expect(minutes).toBeGreaterThanOrEqual(30);
    expect(minutes).toBeLessThan(50);
    expect(phases(model)).toEqual(["failed", "failed"]);
  });

  test("is the task's own while another agent gets its work done, or no other is struck", () => {
    const model = started("abc");
    model.end("a", strange);
    model.end("b", saying());
    model.end("c", strange);
    expect(phases(model)).toEqual(["failed", "landing", "failed"]);
    expect(minutesOf(started("a", { attempts: 3 }), strange)).toBe(0);
  });
});

test("a job that keeps killing its remote worker is not retried for ever", () => {
  const model = started("ab");
  const lost = { kind: "interrupted", why: "The worker was lost.", isLost: true };
  for (let times = 0; times < 3; times += 1) model.end("a", lost);
  expect(model.run.work.get("a")).toMatchObject({ phase: "failed", setback: { times: 3 } });

  model.end("b", saying());
  model.send({
    type: "record-build",
    work: "b",
    build: { onto: "base", kind: "commit", commit: "c" },
  });
  for (let times = 0; times < 3; times += 1) {
    model.now += 1;
    model.decide();
    const [gate] = model.run.liveGates;
    model.send({ type: "finish-gate", gate, result: { kind: "dropped", lostWorker: true } });
  }
  model.decide();
  expect(model.run.work.get("b").setback.cause).toContain("keeps losing its remote worker");
});

test("budgetTokens pauses a run whose agent reports no cost", () => {
  const model = started("ab", { provider: "codex", budgetTokens: 1000, concurrency: 1 });
  model.end(
    "a",
    saying({ status: "error" }, { inputTokens: 900, outputTokens: 150, costUsd: null }),
  );
  expect(stands(model)).toMatchObject({
    waitingFor: "budget",
    message: expect.stringContaining("1,050 of its 1,000 tokens"),
    next: "weft resume r --budget-tokens N",
  });
});

test.each([
  ["codex", { budgetUsd: 5 }, "reports no cost"],
  ["codex", { budgetUsd: 5, budgetTokens: 9 }, undefined],
  ["claude", { budgetTokens: 9 }, undefined],
  ["acp", { budgetTokens: 9 }, undefined],
  ["plain", { budgetTokens: 9 }, "reports no tokens"],
  ["plain", {}, undefined],
])("a budget must bound every agent: %s with %j", (provider, budget, words) => {
  const providers = { plain: { command: ["x"] }, acp: { command: ["x"], acp: true } };
  const fault = budgetFault({ ...DEFAULT_SETTINGS, providers, ...budget }, provider);
  expect(fault?.message).toEqual(words && expect.stringContaining(words));
});
