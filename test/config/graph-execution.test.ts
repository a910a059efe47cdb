import { expect, test } from "vitest";
import { fromGraphExecution } from "@/lib/config/graph-execution";
import { resolveSettings } from "@/lib/config/resolve";
import { MOST_SECONDS } from "@/lib/config/schema";
import { promptFor } from "@/lib/prompts/prompt";
import { Model, saying, task } from "../rules/model";

const read = (written) => fromGraphExecution("theirs.json", written, ["claude", "codex"]);
const settingsOf = (written) => ({
  ...resolveSettings([read(written).config]),
  provider: "claude",
});
const reviewers = (choice) => ({ roles: { reviewer: choice, tester: choice } });

test.each([
  [{ idleTimeoutMinutes: 20 }, { timeouts: { idle: 1200 } }],
  [{ idleTimeoutMinutes: 0.03 }, { timeouts: { idle: 1.8 } }],
  [{ idleTimeoutMinutes: 0 }, { timeouts: { idle: MOST_SECONDS } }],
  [{ idleTimeoutMinutes: 1e9 }, { timeouts: { idle: MOST_SECONDS } }],
  [{ loopDetection: false }, { loopDetection: false }],
  [{ loopDetection: { repeats: 3 } }, { loopDetection: 3 }],
  [{ loopDetection: {} }, { loopDetection: 5 }],
  [{ escalation: false }, { questions: false }],
  [{ e2eReview: false }, { jointReview: false }],
  [{ reviewProvider: "codex" }, reviewers({ provider: "codex" })],
  [{ reviewModel: "opus" }, reviewers({ model: "opus" })],
  [
    { reviewModel: "gpt", planAttempts: 2, reviewProvider: "codex" },
    {
      roles: { ...reviewers({ provider: "codex", model: "gpt" }).roles, planner: { attempts: 2 } },
    },
  ],
  [{ validateParallel: false, keepRuns: 0, improveDocs: false }, {}],
])("%j means %j", (written, config) => {
  expect(read(written)).toEqual({ config, unused: [], remarks: [] });
});

test.each([
  [{ validationRounds: 0 }, "`attempts`"],
  [{ keepRuns: 1 }, "keeps every run"],
  [{ sandbox: { image: "node" } }, "no container"],
  [{ setupSnapshot: { paths: ["node_modules"] } }, "by itself"],
  [{ improveDocs: true }, "no edits"],
  [{ reviewProvider: "pi", reviewModel: "m" }, "not one of Weft's agents"],
  [{ reviewProvider: "qwen" }, "not installed"],
  [{ idleTimeoutMinutes: -1 }, "0 or more"],
  [{ loopDetection: { repeats: 1 } }, "2 to 1000"],
])("%j changes nothing, and is named: %s", (written, words) => {
  const { config, unused, remarks } = read(written);
  expect({ config, unused }).toEqual({ config: {}, unused: Object.keys(written) });
  expect(remarks.map((remark) => remark.split(":")[0])).toEqual(unused);
  expect(remarks[0]).toContain(words);
});

test("no value of a key that Weft once passed over is refused, or dropped without a word", () => {
  const keys = `idleTimeoutMinutes loopDetection escalation e2eReview planAttempts reviewProvider
    reviewModel validateParallel validationRounds keepRuns sandbox setupSnapshot improveDocs typo`;
  for (const key of keys.split(/\s+/)) {
    for (const value of [null, "", " ", "five", -1, 1.5, 1e300, true, [], { repeats: "x" }]) {
      const { config, unused } = read({ [key]: value });
      expect(Object.keys(config).length + unused.length, `${key}: ${value}`).toBe(1);
    }
  }
  expect(() => read({ attempts: 0 })).toThrow('"attempts" must be a whole number');
});

test("without escalation an agent is told to decide, and a question costs it the attempt", () => {
  const model = new Model([task("a")], settingsOf({ escalation: false }));
  model.decide();
  const prompt = promptFor(model.run, model.attemptOn("a"), {
    files: [],
    conflicts: [],
    findings: [],
    reports: [],
  });
  expect(prompt).toContain("You cannot ask the user anything");
  expect(prompt).not.toContain("needs_help");

  model.end("a", saying({ status: "needs_help", message: "Which colour?" }));
  expect(model.run.work.get("a")).toMatchObject({
    phase: "running",
    question: null,
    setback: { message: expect.stringMatching(/turned off.*Which colour\?/) },
  });
});

test("the planner has attempts of its own, and may always ask", () => {
  const phaseAfter = (written, said) => {
    const model = new Model(null, settingsOf(written), [], "sealed", { request: { text: "Do." } });
    model.decide();
    model.end("weft:plan-1", saying(said));
    return model.run.work.get("weft:plan-1").phase;
  };
  expect(phaseAfter({ attempts: 3, planAttempts: 1 }, { status: "error" })).toBe("failed");
  expect(phaseAfter({ attempts: 1, planAttempts: 2 }, { status: "error" })).toBe("running");
  expect(phaseAfter({ escalation: false }, { status: "needs_help" })).toBe("blocked");
});
