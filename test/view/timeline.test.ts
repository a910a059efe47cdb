import { expect, test } from "vitest";
import { UNKNOWN_USAGE } from "@/lib/agents/report";
import { costText } from "@/lib/view/cost";
import { ownJobsOfNode, resolverId } from "@/lib/view/graph-nodes";
import { runCard } from "@/lib/view/run-card";
import { type Interval, timeline } from "@/lib/view/timeline";
import { ended, landed, started, story } from "./story";

const inSeconds = ({ label, from, to }: Interval & { label: string }) => [
  label,
  from / 1000,
  to / 1000,
];

function chartOf({ events, run }: ReturnType<typeof story>, second: number, driverAlive = true) {
  const { rows, waits } = timeline(run(), events, { now: second * 1000, driverAlive });
  return { row: (id: string) => rows.get(id)?.map(inSeconds), waits: waits.map(inSeconds) };
}

test("a task that was ready before it started shows the wait", () => {
  const log = story({ a: [], b: [], c: ["a"] }, { concurrency: 1 });
  log.at(0, started("a1", "a"));
  log.at(10, ended("a1"), ...landed("a"), started("a2", "b"));
  log.at(30, ended("a2"), ...landed("b"), started("a3", "c"));
  const chart = chartOf(log, 35);
  expect(chart.row("c")).toEqual([
    ["Attempt 1: running", 30, 35],
    ["Ready, waiting for its turn", 10, 30],
  ]);
  expect(chart.waits).toEqual([]);
});

test("a finished task shows its wait for the gate, and then for its repair", () => {
  const log = story({ a: [] }, { validate: ["check"] });
  log.at(0, started("a1", "a"));
  log.at(10, ended("a1"));
  expect(chartOf(log, 20).row("a").at(-1)).toEqual(["In line for the gate", 10, 20]);

  const gate = { gate: "g2", purpose: "car", work: "a", commit: "c", commands: ["check"] };
  log.at(30, { type: "gate-started", ...gate });
  log.at(40, { type: "gate-ended", gate: "g2", result: { kind: "dropped" } });
  log.at(50, started("a2", "a"));
  expect(chartOf(log, 60).row("a").slice(-2)).toEqual([
    ["In line for the gate", 10, 30],
    ["Waiting for its next attempt", 40, 50],
  ]);
});

test("a time when nothing ran is named by what the run waited for", () => {
  const log = story({ a: [] });
  log.at(0, started("a1", "a"));
  log.at(5, ended("a1", { kind: "needs-help", question: "Which?" }));
  expect(chartOf(log, 20, false).waits).toEqual([["Waiting for an answer", 5, 20]]);

  log.at(
    60,
    { type: "answered", work: "a", answer: "This." },
    { type: "driver-started", pid: 101 },
    started("a2", "a"),
  );
  log.at(70, { type: "stop-requested" }, ended("a2", { kind: "interrupted", why: "Stopped." }));
  log.at(100, { type: "run-resumed" }, { type: "driver-started", pid: 102 }, started("a3", "a"));
  expect(chartOf(log, 110).waits).toEqual([
    ["Waiting for an answer", 5, 60],
    ["Stopped", 70, 100],
  ]);
});

test("a stop is called so when an edit ends it", () => {
  const log = story({ a: [] });
  log.at(0, started("a1", "a"));
  log.at(5, { type: "stop-requested" }, ended("a1", { kind: "interrupted", why: "Stopped." }));
  log.at(27, { type: "task-edited", task: { ...log.run().tasks[0], title: "Another" } });
  expect(chartOf(log, 27, false).waits).toEqual([["Stopped", 5, 27]]);
});

test("a resolver's attempt is counted in its own row only, and a missing cost is owned up to", () => {
  const log = story({ a: [] });
  const paid = (attempt) => ({ ...ended(attempt), usage: { ...UNKNOWN_USAGE, costUsd: 2 } });
  log.at(0, started("a1", "a"), paid("a1"));
  log.at(5, started("a2", "a", "resolver"), ended("a2"));
  const jobs = (node) => ownJobsOfNode(log.run(), node).map(({ id }) => id);
  expect([jobs("a"), jobs(resolverId("a"))]).toEqual([["a1"], ["a2"]]);
  expect(costText(runCard(log.run(), { now: 0, driverAlive: true }))).toBe("At least $2.00");
});

test("an attempt lost with its driver is not drawn as working until the resume", () => {
  const log = story({ a: [] });
  log.at(0, started("a1", "a"));
  log.at(4, { type: "session-opened", attempt: "a1", session: "s" });
  log.at(
    900,
    { type: "run-resumed" },
    { type: "driver-started", pid: 101 },
    ended("a1", { kind: "interrupted", why: "Lost." }),
    started("a2", "a"),
  );
  const chart = chartOf(log, 901);
  expect(chart.row("a")?.[0]).toEqual(["Attempt 1: interrupted", 0, 4]);
  expect(chart.waits).toEqual([["Stopped", 4, 900]]);
});

test("a run whose driver is only just starting is not called interrupted", () => {
  const run = story({ a: [] }).run();
  expect(runCard(run, { now: 1_000, driverAlive: false }).state).toBe("running");
  expect(runCard(run, { now: 60_000, driverAlive: false }).state).toBe("interrupted");
});
