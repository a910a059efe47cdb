import { expect, test } from "vitest";
import { reviewersFileSchema } from "@/lib/config/reviewers";
import { readWeftJson } from "@/lib/config/weft-json";
import { checksOf, judgeOf, skippedChecks } from "@/lib/run/review/checks";
import { filesFor } from "@/lib/run/review/reviewed-files";
import { problemsOf } from "@/lib/schema";
import { confinePathInputs } from "@/server/web/operation-guards";
import { Model, task } from "./model";

const FILES = ["a.sql", "db/1.sql", "db/old/2.sql", "app/(admin)/[id].tsx", ".ci/run"];

test.each([
  [["*.sql"], ["a.sql"]],
  [["db/*"], ["db/1.sql"]],
  [["**.sql"], ["a.sql", "db/1.sql", "db/old/2.sql"]],
  [["./db/", "!db/old"], ["db/1.sql"]],
  [["!**/*.sql"], ["app/(admin)/[id].tsx", ".ci/run"]],
  [["app/(admin)/**"], ["app/(admin)/[id].tsx"]],
  [
    ["db/?.sql", ".ci"],
    ["db/1.sql", ".ci/run"],
  ],
])("the globs %j take in %j", (globs, files) => {
  expect(filesFor(globs, FILES)).toEqual(files);
});

const SECURITY = { id: "security", instructions: "Look." };

test.each([
  [[{ id: "security" }], '"reviewers[0].instructions" is missing'],
  [[SECURITY, { ...SECURITY, id: "Security" }], "is the same as an earlier reviewer's"],
  [[{ ...SECURITY, id: "code" }], "must not be one of code, tester"],
  [[{ ...SECURITY, blockat: "never" }], 'Did you mean "blockAt"?'],
  [[{ ...SECURITY, files: "../x" }], "stay inside it"],
])("weft.json is refused for the reviewers %j", (reviewers, problem) => {
  expect(() => readWeftJson(JSON.stringify({ reviewers }))).toThrow(problem);
});

test.each([
  [{ type: "tester" }, 'must be "tester" for the id "tester"'],
  [{ id: "fixer" }, "must not be one of"],
  [{ repoFile: "docs/A.md" }, "at the repository's root"],
  [{ files: ["*.{js,ts}"] }, "may use only"],
  [{ colour: "red" }, 'Unknown key "colour"'],
])("a reviewers file is refused for %j", (change, problem) => {
  const entry = { id: "a", type: "diff", name: "A", repoFile: "A.md", ...change };
  const { error } = reviewersFileSchema.safeParse({ reviewers: [entry] });
  expect(problemsOf(error).join()).toContain(problem);
});

test("the first reviewer that runs judges people's comments, and those of one that is gone", () => {
  const entry = (id, more = {}) => ({ id, name: id, instructions: "", guide: null, ...more });
  const fileReviewers = [entry("tester"), entry("data", { files: ["db"] }), entry("live")];
  const { run } = new Model([task("a")], { fileReviewers, reviewers: [SECURITY] });
  const judge = (finding) => judgeOf(checksOf(run), finding).title;

  expect(skippedChecks(run).map(({ title }) => title)).toEqual(["data"]);
  expect(judge({ source: "human" })).toBe("live");
  expect(judge({ source: "reviewer", reviewer: "gone" })).toBe("live");
  expect(judge({ source: "reviewer", reviewer: "security" })).toBe("Security review");
  expect(judge({ source: "tester" })).toBe("tester");
  // Nobody knows which files the user's own commits on the branch changed.
  expect(skippedChecks({ ...run, tip: "theirs" })).toEqual([]);
});

test("only a person or their orchestrator changes the reviewers by a flag, and it is on record", () => {
  const model = new Model([task("a")], { reviewers: [SECURITY] });
  const { origin, settings, inputs, target } = model.run;
  const reread = {
    origin: { ...origin, overrides: { reviewers: [] } },
    settings: { ...settings, reviewers: [] },
    ...{ inputs, target, tasks: null },
  };
  for (const actor of [{ kind: "assistant" }, { kind: "agent", run: "r", task: "a" }]) {
    expect(model.send({ type: "resume", reread }, actor).refusal.code).toBe("not-a-person");
  }
  model.send({ type: "resume", reread });
  expect(model.run.notices).toMatchObject([{ text: "A person changed the run's reviewers." }]);
});

test("a request may name only a reviewers file of the workspace", async () => {
  const naming = (reviewersFile) =>
    confinePathInputs(process.cwd(), {}, { settings: { reviewersFile } });
  await expect(naming("../reviewers.json")).rejects.toThrow("has `..` in it");
  await expect(naming("reviewers.json")).resolves.toBeUndefined();
});
