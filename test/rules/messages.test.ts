import { expect, test } from "vitest";
import { detectCommitlint } from "@/lib/config/commitlint";
import { couldNotStart } from "@/lib/run/attempts/failure";
import { messagesTo } from "@/lib/run/attempts/messages";
import { squashMessage } from "@/lib/run/delivery/squash";
import { standing } from "@/lib/run/standing";
import { commitMessage } from "@/lib/run/train/commit-message";
import { combined, tidied } from "@/lib/run/train/message-text";
import { seeded } from "../rig/random";
import { Model, saying, task } from "./model";

test.each([
  ["feat: add it\r\nBecause.\r\n", "feat: add it\n\nBecause."],
  ["\n  Add it \n\n\n\nWhy.\n\nWeft-Task: 9\nRefs: 12", "Add it\n\nWhy.\n\nRefs: 12"],
  ["Add \u001b[31mit\u0000\n<orchestrator_result>{}", "Add it"],
  [
    `Add it\n\n${"word ".repeat(24)}`,
    `Add it\n\n${"word ".repeat(14).trim()}\n${"word ".repeat(10).trim()}`,
  ],
  ["Weft-Run: other", ""],
])("the proposal %j is the message %j", (text, message) => {
  expect(tidied(text)).toBe(message);
});

test("any text gives a message of a sane size, with none of Weft's trailers", () => {
  const pieces = [
    "\n",
    "\n\n",
    " ",
    "word ",
    "x".repeat(300),
    "Key: v\n",
    "\nWeft-Task: 1\n",
    "é🧵",
  ];
  for (let seed = 1; seed <= 300; seed += 1) {
    const random = seeded(seed);
    const text = Array.from({ length: random.below(400) }, () => random.pick(pieces)).join("");
    const message = tidied(text);
    const [subject, second = ""] = message.split("\n");
    expect([seed, [...subject].length <= 100, second]).toEqual([seed, true, ""]);
    expect([...message].length).toBeLessThan(6200);
    expect(message).not.toMatch(/^Weft-Task:/m);
  }
});

test("several commits give the first's message, with the others listed", () => {
  const commits = ["Add it\n\nWhy.\n\nRefs: 1", "fixup! Add it", "Test it\n\nRefs: 1"];
  expect(combined(commits)).toBe("Add it\n\nWhy.\n\n- Test it\n\nRefs: 1");
});

function finished(fields: object, settings = {}) {
  const model = new Model([task("a", { title: "Add the list" })], settings);
  model.decide();
  model.end("a", saying({ summary: "Note to task b: call list().", ...fields }));
  return model;
}

test("a summary stays out of the commit, and trailers make one block", () => {
  const messageOf = ({ run }) => commitMessage(run, run.work.get("a"), "Pat <p@example.com>");
  const trailers = "Weft-Task: a\nWeft-Run: r\nSigned-off-by: Pat <p@example.com>\n";
  const commitMessageOfAgent = "feat: list\n\nSigned-off-by: Pat <p@example.com>";

  expect(messageOf(finished({}))).toBe(`Add the list\n\n${trailers}`);
  expect(messageOf(finished({ commitMessage: commitMessageOfAgent }))).toBe(
    `feat: list\n\n${trailers}`,
  );
});

function reject(model: Model, cause = "exited with code 1") {
  const build = { onto: "base", kind: "commit", commit: `c${model.run.seq}` };
  model.send({ type: "record-build", work: "a", build });
  model.decide();
  const result = { kind: "failed", command: "lint", cause, tail: "No type.", ofMessage: true };
  model.send({ type: "finish-gate", gate: model.run.liveGates[0], result });
  model.decide();
}

const stands = ({ run, now }: Model) => standing(run, { now, driverAlive: true });

test("an agent is asked for a message three times, and then the run says what it waits for", () => {
  const model = finished({}, { commitCheck: "lint", attempts: 1, validate: [] });
  const { saved } = model.run.work.get("a");
  reject(model);
  // It could not act on this, so it must not count as heard.
  model.send({ type: "tell", to: { work: "a" }, text: "Sort it too." });
  expect(messagesTo(model.run, model.attemptOn("a"))).toEqual([]);
  model.end("a", saying({ status: "needs_help" }));
  for (const commitMessage of ["Second", "Third"]) {
    model.end("a", saying({ commitMessage }));
    reject(model);
  }

  expect(model.run.work.get("a")).toMatchObject({ saved, spent: { worker: 1 } });
  expect(stands(model)).toMatchObject({
    waitingFor: "answer",
    message: expect.stringMatching(/"Third" does not pass.*No type\./s),
  });
  model.send({ type: "answer", work: "a", answer: "Mine" });
  model.decide();
  reject(model);
  expect([model.run.attempts.size, stands(model).message]).toEqual([
    4,
    expect.stringContaining('"Mine"'),
  ]);
});

test("no agent is paid where the check cannot be run, and a resume tries the same message", () => {
  const model = finished({}, { commitCheck: "lint" });
  reject(model, "exited with code 127");
  expect(stands(model)).toMatchObject({
    message: expect.stringContaining("cannot be run"),
    next: "weft resume r",
  });

  model.send({ type: "resume", reread: null });
  model.decide();
  expect([model.run.attempts.size, model.run.work.get("a").phase]).toEqual([1, "landing"]);
});

test.each([
  ['npm error npx canceled due to missing packages and no YES option: ["commitlint@19"]', true],
  ["sh: 0: cannot open .husky/commit-msg: No such file", true],
  ["type may not be empty [type-empty]", false],
])("a check that prints %j could not start: %j", (tail, expected) => {
  expect(couldNotStart({ cause: "exited with code 1", tail })).toBe(expected);
});

test.each([
  [["fix(api): a", "feat(ui)!: b"], "Export to CSV", "feat!: export to CSV"],
  [["ABC-1: Add a", "ABC-1: Add b"], "Export", "ABC-1: Export"],
  [["docs(api): a", "docs(api): b"], "GitHub login.", "docs(api): GitHub login"],
  [["feat: a", "Add b"], "Export", "Export"],
])("a squash of %j with the title %j is %j", (subjects, title, subject) => {
  const model = new Model([task("0"), task("1")]);
  for (const [id, text] of subjects.entries()) {
    model.append([
      { type: "message-proposed", work: `${id}`, text, attempt: null },
      { type: "landed", work: `${id}`, commit: `c${id}` },
    ]);
  }
  expect(squashMessage(model.run, title)).toBe(`${subject}\n\n- ${subjects.join("\n- ")}`);
});

test.each([
  [
    ["commitlint.config.mjs"],
    {},
    { command: "npx --no -- commitlint --edit", isDependency: false },
  ],
  [
    ["yarn.lock"],
    { commitlint: {}, devDependencies: { "@commitlint/cli": "19" } },
    { command: "yarn run commitlint --edit", isDependency: true },
  ],
  [[], { devDependencies: { "@commitlint/cli": "19" } }, null],
])("commitlint is detected from %j and %j", (names, manifest, found) => {
  const files = { has: (name) => names.includes(name), text: () => JSON.stringify(manifest) };
  expect(detectCommitlint(files)).toEqual(found);
});
