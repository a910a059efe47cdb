import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { Progress } from "@/lib/agents/progress";
import { readClaudeEvent } from "@/lib/agents/streams/claude";
import { readQwenEvent } from "@/lib/agents/streams/qwen";
import { runListing } from "@/lib/view/run-list";
import { runStatus } from "@/lib/view/status";
import { liveFrame } from "@/server/cli/views/live-view";
import { colorsFor } from "@/server/cli/views/style";
import { summaryText } from "@/server/cli/views/summary";
import { UsageMeter } from "@/server/workshop/usage-meter";
import { Model, saying, task } from "../rules/model";

const used = (inputTokens, outputTokens = null, costUsd = null) => ({
  inputTokens,
  outputTokens,
  costUsd,
});

function working(provider) {
  const model = new Model([task("a"), task("b")], { provider });
  model.send({ type: "start-driver", pid: 100 });
  model.decide();
  const observed = { now: model.now, driverAlive: true };
  return {
    model,
    observed,
    status: () => runStatus(model.run, observed),
    report: (attempt, usage) => model.send({ type: "report-usage", attempt, usage }),
  };
}

function recordedLines(name) {
  const file = new URL(`../fixtures/agent-streams/${name}.jsonl`, import.meta.url);
  return readFileSync(file, "utf8").trim().split("\n");
}

function usageAfterEach(readEvent, lines) {
  const progress = new Progress(readEvent);
  return lines.map((line) => progress.read(`${line}\n`) && progress.usage);
}

test("Claude Code's input is counted once for each answer, and its result replaces the count", () => {
  const [init, first, ...rest] = recordedLines("claude-success");
  const seen = usageAfterEach(readClaudeEvent, [init, first, first, ...rest]);
  expect(seen.slice(1)).toEqual([
    used(100),
    used(100),
    used(100),
    used(200),
    used(200, 40, 0.0016),
  ]);
});

test("Qwen Code's tokens rise with each answer", () => {
  expect(usageAfterEach(readQwenEvent, recordedLines("qwen-success")).slice(-4)).toEqual([
    used(100, 20),
    used(100, 20),
    used(200, 40),
    used(200, 40),
  ]);
});

test("tokens and cost rise while an attempt works, and nothing counts twice", () => {
  const { model, observed, status, report } = working("opencode");
  const { id } = model.attemptOn("a");
  report(id, used(100, 10, 0.25));
  report(id, used(300, 20, 0.5));
  const events = model.log.length;
  report(id, used(100, 10, 0.25));
  report(id, used(300, 20, 0.5));
  expect(model.log.length).toBe(events);
  expect(status()).toMatchObject({ ...used(300, 20, 0.5), costIsPartial: true, usageNote: null });
  expect(runListing(model.run, observed).costUsd).toBe(0.5);

  model.end("a", saying({}, used(400, 30, 0.75)));
  expect(report(id, used(900, 90, 9)).ok).toBe(false);
  expect(status()).toMatchObject(used(400, 30, 0.75));
  expect(model.run.costUsd).toBe(0.75);
});

test("an attempt that is lost with its driver or worker keeps what it had reported", () => {
  const { model, status, report } = working("opencode");
  report(model.attemptOn("a").id, used(100, 10, 0.25));
  model.end("a", { kind: "interrupted", why: "Its worker was lost." });
  expect(status().tasks[0].attempts[0]).toMatchObject(used(100, 10, 0.25));
  expect(model.run.costUsd).toBe(0.25);
});

test("the terminal says when an agent reports its cost only at the end", () => {
  const { model, status, report } = working("claude");
  model.end("b", saying({}, used(1000, 500, 2)));
  report(model.attemptOn("a").id, used(11_000));
  const paint = colorsFor({ isTTY: false });
  const screen = { paint, columns: 200, rows: 30, now: model.now, actionOf: () => null };
  const note = "Claude Code reports its cost and its output tokens only when an attempt ends.";

  expect(liveFrame(model.run, screen)).toContain("12.5K tokens · ≥ $2.00");
  expect(liveFrame(model.run, screen)).toContain(note);
  expect(summaryText(paint, status())).toContain("cost at least $2.00 · 12,000 tokens in");
  expect(summaryText(paint, status())).toContain(note);
});

test("an hour of answers, one a second, makes some 150 events, and the last is not held back", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const reports = [];
  const meter = new UsageMeter(({ inputTokens }) => reports.push(inputTokens));
  for (let second = 1; second <= 3600; second += 1) {
    meter.note(used(second));
    vi.advanceTimersByTime(1000);
  }
  vi.runAllTimers();
  expect([reports[0], reports.at(-1)]).toEqual([1, 3600]);
  expect(reports.length).toBeLessThan(160);
});
