import { describe, expect, test } from "vitest";
import { pullRequestBody } from "@/lib/forge/body";
import { BODY_LIMIT } from "@/lib/forge/forge";
import { reportMarkdown } from "@/lib/report/markdown";
import { runReport, withFirstLines } from "@/lib/report/report";
import { runGraph } from "@/lib/view/graph-run";
import { runCard } from "@/lib/view/run-card";
import { runStatus } from "@/lib/view/status";
import { ended, landed, started, story } from "../view/story";

const FORGE = "https://github.com/acme/notes";
const OBSERVED = { now: 9_000_000, driverAlive: false };
const PASSED = { kind: "passed", flaky: false, warnings: [] };
const RED = { command: "npm test", cause: "exited with code 1", tail: "ok 1\nnot ok 2 - sums" };

const reportOf = (log, gathered?) => runReport(log.run(), OBSERVED, gathered);
const linesOf = (log, id) => reportOf(log).sections.find((each) => each.id === id)?.lines ?? [];
const headsOf = (log, id) => linesOf(log, id).map(({ label, title }) => `${label}: ${title}`);

function gate(id, purpose, work, commit, result) {
  return [
    { type: "gate-started", gate: id, purpose, work, commit, commands: ["npm test"] },
    { type: "gate-ended", gate: id, result },
  ];
}

function ejected(work, failure) {
  return { type: "car-ejected", work, failure, edits: { base: "base", head: "h", files: ["a"] } };
}

function raised(id, more = {}, held = false) {
  const finding = { id, source: "reviewer", severity: "blocker", title: `Title ${id}` };
  const rest = { detail: null, file: null, line: null, commit: "commit-a", caseId: null };
  return { type: "finding-raised", finding: { ...finding, ...rest, ...more }, held };
}

/** A round on task a's commit, in which the gate passes and both agents report. */
function reviewed(log, { result = PASSED, cases = [] } = {}) {
  log.at(50, { type: "round-opened", commit: "commit-a" });
  log.at(50, ...gate("g9", "final", null, "commit-a", result));
  log.at(50, { type: "round-gated", verdict: "passed" });
  for (const [kind, role] of Object.entries({ review: "reviewer", test: "tester" })) {
    log.at(50, { type: "review-assigned", work: kind, kind, findings: [] });
    log.at(50, started(`by-${role}`, kind, role));
    log.at(60, ended(`by-${role}`));
  }
  log.at(60, { type: "cases-reported", cases, nothingToRun: false });
}

function builtA(graph = { a: [] }) {
  const log = story(graph);
  log.at(0, started("a1", "a"));
  log.at(10, ended("a1"), ...landed("a"));
  return log;
}

const APPLIED = { type: "applied", commit: "commit-a", mode: "commits" };

describe("what is shown never claims more than happened", () => {
  test("skipped tasks count, and the run is not called complete", () => {
    const log = builtA({ a: [], b: [], c: ["b"], d: ["b"] });
    for (const work of "bcd") log.at(20, { type: "work-cancelled", work, reason: "Skipped." });
    reviewed(log);
    log.at(70, APPLIED);

    expect(runCard(log.run(), OBSERVED)).toMatchObject({
      message: "Applied to main. 3 of 4 tasks were skipped.",
      tasksDone: 1,
      tasksSkipped: 3,
      tasksInAll: 4,
      caveats: ["3 skipped tasks"],
    });
    expect(pullRequestBody(log.run(), FORGE)).toMatch(/^1 of 4 tasks done.*\n\n.*3 skipped tasks/);
  });

  test("a failed gate, a flaky one, a failed advisory command and a blocked case are each told", () => {
    const log = story({ a: [] });
    log.at(0, started("a1", "a"), ended("a1"));
    log.at(5, ...gate("g2", "car", "a", "c1", { kind: "failed", ...RED }));
    log.at(5, ejected("a", { reason: "gate-failed", ...RED }), started("a2", "a"), ended("a2"));
    log.at(9, ...gate("g3", "car", "a", "commit-a", { ...PASSED, flaky: true }), ...landed("a"));
    const cases = [
      { id: "one", result: "pass", evidence: "See one.png" },
      { id: "two", result: "blocked", evidence: "No browser." },
    ];
    reviewed(log, { result: { ...PASSED, warnings: ["npm run lint"] }, cases });
    log.at(70, APPLIED);

    expect(reportOf(log).caveats).toEqual([
      "1 blocked case",
      "1 failed advisory command",
      "1 flaky gate",
    ]);
    expect(linesOf(log, "setbacks")).toMatchObject([
      { label: "Gate failed", detail: "Attempt 2 mended it.", source: { of: "job", id: "g2" } },
    ]);
    const evidence = { folder: "/e", files: ["one.png", "two-error.png", "server.log"] };
    const files = reportOf(log, { evidence }).sections.flatMap(({ lines }) =>
      lines.flatMap(({ title, files }) => (files ? `${title}: ${files}` : [])),
    );
    expect(files).toEqual([
      "two: two-error.png",
      "The live test: 1 of 2 cases passed: server.log",
      "one: one.png",
    ]);
    const { nodes } = runGraph(log.run(), runCard(log.run(), OBSERVED));
    expect(nodes.filter(({ state }) => state === "partial").map(({ kind }) => kind)).toEqual([
      "validate",
      "tester",
    ]);
  });

  test("a finding that was closed unfixed is dismissed, and a comment that was approved over is open", () => {
    const log = builtA();
    reviewed(log);
    const fixed = (finding) => ({ type: "finding-judged", finding, fixed: true, evidence: "Old." });
    log.at(61, raised("f1"), { type: "finding-resolved", finding: "f1" });
    log.at(62, raised("f2"), fixed("f2"), { type: "finding-resolved", finding: "f2" });
    log.at(63, raised("f3"), fixed("f3"), { type: "finding-reopened", finding: "f3" });
    log.at(64, raised("f4", { source: "human", file: "src/a (1).js", line: 7 }, true));
    const outcomes = () =>
      runStatus(log.run(), OBSERVED).findings.map((f) => [f.id, f.state, f.dismissed, f.evidence]);
    expect(outcomes()).toHaveLength(3);
    log.at(65, { type: "approved", commit: "commit-a", overrode: ["f3", "f4"] }, APPLIED);

    expect(outcomes()).toEqual([
      ["f1", "resolved", true, null],
      ["f2", "resolved", false, "Old."],
      ["f3", "open", false, null],
      ["f4", "open", false, null],
    ]);
    expect(headsOf(log, "gaps")).toEqual([
      "Open: Title f3",
      "Open: Title f4",
      "Dismissed: Title f1",
    ]);
    expect(headsOf(log, "setbacks")).toEqual(["Fixed: Title f2"]);
    const body = pullRequestBody(log.run(), FORGE);
    expect(body).toContain("2 open findings, 1 dismissed finding");
    expect(body).toContain(`(<${FORGE}/blob/commit-a/src/a%20(1).js#L7>)`);
    expect(body.match(/Old\./g)).toHaveLength(1);
  });

  test("what checked an earlier commit is no evidence for this one", () => {
    const log = builtA({ a: [], b: [] });
    reviewed(log, { cases: [{ id: "one", result: "pass", evidence: "Tried." }] });
    log.at(80, started("a9", "b"), ended("a9"), ...landed("b"));
    expect(linesOf(log, "evidence").map(({ label }) => label)).toEqual(["Unconfined"]);
    expect(headsOf(log, "gaps")).toEqual([
      "Unchecked: The gate has not run on the result as it is now",
      "Unchecked: No reviewer or tester has looked at this result",
    ]);
  });
});

describe("the report", () => {
  function failedBy(failure) {
    const log = story({ a: [], b: ["a"] });
    log.at(0, started("a1", "a"), ended("a1"), ejected("a", failure));
    log.at(1, { type: "work-failed", work: "a" });
    return log;
  }

  test("leads a failed run with the failing lines and the likeliest next step", () => {
    const log = failedBy({ reason: "gate-failed", ...RED });
    const report = reportOf(log);
    expect(report.verdict).toBe("Failed. Nothing has been applied to main.");
    expect(report.sections[0].lines).toMatchObject([
      {
        output: RED.tail,
        detail: expect.stringContaining("refs/weft/r1/a1"),
        action: { next: "weft retry a --run r1" },
      },
    ]);
    expect(reportMarkdown(report)).toContain("  ```\n  ok 1\n  not ok 2 - sums\n  ```");
    expect(headsOf(log, "unfinished")).toEqual([
      "Failed: Task a: Task a",
      "Not started: Task b: Task b",
    ]);
  });

  test.each([
    [{ reason: "gate-failed", ...RED, cause: "exited with code 127" }, "weft resume r1"],
    [{ reason: "setup-failed", ...RED }, "weft resume r1"],
    [{ reason: "conflict", paths: ["a"] }, "weft takeover a --run r1"],
  ])("does not send another agent at %j", (failure, next) => {
    expect(linesOf(failedBy(failure), "needs")[0].action.next).toBe(next);
  });

  test("gives the command that shows a line's source, except on a forge", () => {
    const log = builtA();
    reviewed(log);
    log.at(61, raised("f1"));
    const markdown = reportMarkdown(reportOf(log));
    expect(markdown).toMatch(/Landed:.* · `weft logs a --run r1`/);
    expect(markdown).toMatch(/The gate on the result.* · `weft logs g9 --run r1`/);
    expect(markdown).toMatch(/Title f1.* · finding `f1` in `weft review show --run r1`/);
    expect(pullRequestBody(log.run(), FORGE)).not.toContain("weft logs g9");
  });

  test.each(["unreachable", "outage", "no-credit", "lost"])("tells of a delay by %s", (cause) => {
    const log = story({ a: [] });
    const outcome = { kind: "interrupted", cause, why: "Gone." };
    log.at(0, started("a1", "a"), { ...ended("a1"), outcome });
    expect(linesOf(log, "setbacks")).toMatchObject([{ label: "Held up", source: { id: "a1" } }]);
  });

  test("says where the time and the money went", () => {
    const log = story({ a: [], b: [] });
    const usage = { inputTokens: 900, outputTokens: 100, costUsd: 2 };
    log.at(0, started("a1", "a"), started("a2", "b"));
    log.at(30, ended("a2"));
    log.at(60, { ...ended("a1"), usage });
    log.at(180, started("a3", "b", "resolver"));
    log.at(190, { ...ended("a3"), usage });
    expect(linesOf(log, "spent").map(({ title, facts }) => [title, ...facts])).toEqual([
      ["3m 10s, of which 2m 00s was waiting", "2,000 tokens", "At least $4.00"],
      ["2 attempts, by claude", "1m 30s", "At least $2.00"],
      ["1 attempt, by claude", "10s", "$2.00"],
    ]);
  });

  test("gives a pull request the same body later, without what is private", () => {
    const log = builtA();
    log.at(11, { type: "noticed", text: "Kept in /home/me/junk.", work: null });
    reviewed(log);
    log.at(70, APPLIED);
    const body = pullRequestBody(log.run(), FORGE);
    log.at(9000, { type: "driver-started", pid: 7 });
    expect(pullRequestBody(log.run(), FORGE)).toBe(body);
    expect(body).not.toContain("/home/me");
    expect(reportMarkdown(reportOf(log))).toContain("/home/me");
  });

  test("names each of 300 tasks, and folds them away on a forge", () => {
    const ids = Array.from({ length: 300 }, (_, n) => `t${n}`);
    const log = story(Object.fromEntries(ids.map((id) => [id, []])));
    for (const id of ids) log.at(1, started(`a-${id}`, id), ended(`a-${id}`), ...landed(id));
    const body = pullRequestBody(log.run(), FORGE);
    expect(body.length).toBeLessThan(BODY_LIMIT);
    expect(body.match(/\*\*Landed:/g)).toHaveLength(300);
    expect(body).toContain("<summary>285 more</summary>");
    const built = withFirstLines(reportOf(log), 30).sections.find(({ id }) => id === "built");
    expect([built.lines.length, built.leftOut]).toEqual([30, 270]);
  });
});
