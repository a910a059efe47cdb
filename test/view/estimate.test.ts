import { expect, test } from "vitest";
import { estimateLines, estimateOf } from "@/lib/view/estimate";
import { Model, saying, task } from "../rules/model";

const MINUTE = 60_000;
const costing = (costUsd, fields = {}) =>
  saying(fields, { inputTokens: 1, outputTokens: 1, costUsd });

/** A run whose tasks took these minutes and dollars, one after another, and then its review. */
function earlier(tasks: [number, number | null][], { review = true, ...settings } = {}) {
  const ids = tasks.map((_, index) => `t${index}`);
  const model = new Model(
    ids.map((id) => task(id)),
    { concurrency: 1, validate: [], review, ...settings },
  );
  model.decide();
  for (const [index, [minutes, cost]] of tasks.entries()) {
    const work = ids[index];
    model.now += minutes * MINUTE;
    model.end(work, costing(cost));
    const build = { onto: model.run.tip, kind: "commit", commit: `c${index}` };
    model.send({ type: "record-build", work, build });
    model.send({ type: "announce-landing", work });
    model.send({ type: "conclude-landing", landed: true });
    model.decide();
  }
  while (model.run.liveAttempts.length > 0) {
    model.now += 2 * MINUTE;
    const { work } = model.run.attempts.get(model.run.liveAttempts[0]);
    model.end(work, costing(0.5, { findings: [], cases: [], nothingToRun: true }));
  }
  return model.run;
}

const planned = (tasks, settings = {}) => new Model(tasks, settings).run;
const six = ["a", "b", "c", "d", "e", "f"].map((id) => task(id));

test("each task for an agent is a call, and so is each check of the review", () => {
  const tasks = [task("a"), task("b", { done: true }), task("c", { command: "make" })];
  expect(estimateOf(planned(tasks), [])).toEqual({
    agentCalls: 3,
    plannerCalls: 0,
    candidateCalls: 0,
    judgeCalls: 0,
    reviewCalls: 2,
    conditionalCalls: 0,
    earlierRuns: 0,
    seconds: null,
    costUsd: null,
    withoutReview: false,
  });
  expect(estimateLines(estimateOf(planned(tasks, { review: false }), []))).toEqual([
    "1 agent call, plus any repairs and fixes.",
    expect.stringContaining("No history yet"),
  ]);
});

test("a reviewer of one's own counts, and one for certain files may not be called", () => {
  const reviewers = [
    { id: "security", instructions: "Look." },
    { id: "schema", instructions: "Look.", files: ["db/**"] },
  ];
  expect(estimateLines(estimateOf(planned(six, { reviewers }), []))[0]).toBe(
    "Up to 10 agent calls (6 for tasks, 3 to 4 for the review), plus any repairs and fixes.",
  );
});

test("time follows the longest chain or the agents at once, and cost the number of tasks", () => {
  const history = [earlier([[2, 1]]), earlier([[10, 3]])];
  const wide = estimateOf(planned(six, { concurrency: 3 }), history);
  expect(wide).toMatchObject({
    seconds: { low: (2 * 2 + 4) * 60, high: (2 * 10 + 4) * 60 },
    costUsd: { low: 6 * 1 + 1, high: 6 * 3 + 1 },
  });
  expect(estimateLines(wide)).toEqual([
    "8 agent calls (6 for tasks, 2 for the review), plus any repairs and fixes.",
    "Going by 2 earlier runs here: 8 min to 24 min and $7.00 to $19.00.",
  ]);

  const chain = six.map((each, index) => ({
    ...each,
    dependencies: index ? [six[index - 1].id] : [],
  }));
  expect(estimateOf(planned(chain, { concurrency: 3 }), history).seconds.low).toBe(
    (6 * 2 + 4) * 60,
  );
});

test("what history cannot say is not claimed", () => {
  const outlook = (history) => estimateLines(estimateOf(planned([task("a")]), history))[1];
  expect(outlook([earlier([[2, 1]], { provider: "opencode" })])).toContain("No history yet");
  expect(outlook([earlier([[2, null]])])).toBe(
    "Going by 1 earlier run here: about 6 min. The agent reported no cost.",
  );
  expect(outlook([earlier([[2, 1]], { review: false })])).toBe(
    "Going by 1 earlier run here: about 2 min and about $1.00, without the review.",
  );
});

test("before a planner has written the tasks, only the fewest calls are known", () => {
  const intended = { ...planned([task("a")]), hasPlanner: true };
  expect(estimateLines(estimateOf(intended, [earlier([[2, 1]])]))).toEqual([
    "At least 4 agent calls (1 to plan, 1 for each task, 2 for the review), plus any repairs and fixes.",
    "Time and cost are estimated once there is a plan.",
  ]);
});
