import fc from "fast-check";
import { expect, test } from "vitest";
import { answeredBy } from "@/lib/forge/answer";
import { answeredKeys, asksForNothing, commentFeedback, passedNames } from "@/lib/forge/feedback";
import { BODY_LIMIT } from "@/lib/forge/forge";
import { quoted } from "@/lib/forge/markdown";
import { withSection } from "@/lib/forge/sections";

const ANSWER = "Changed in 1234abcd.\n\n<!-- weft-answers line-1 line-2 -->";
const CHOICE = { taken: new Set(["line-1"]), fromAnyone: false, accepted: [], self: "me" };
const said = (key, author, body) => ({ key, author, body, thread: "t", authorCanWrite: false });

test("only a remark that is nothing but courtesy is passed over", () => {
  const courtesies = ["Thanks, LGTM otherwise!", "Looks good to me now. 👍", "thank you", " "];
  const requests = ["LGTM, but rename it", "Looks good?", "Thanks. Add a test", "+1", "不要", "❌"];
  expect([...courtesies, ...requests].filter(asksForNothing)).toEqual(courtesies);
});

test("Weft's replies are no feedback, though the user's own words from that account are", () => {
  const thread = [said("line-1", "me", "Shout it"), said("line-3", "me", ANSWER)];
  expect(commentFeedback(thread, CHOICE, "head")).toEqual([]);

  const quoting = said("line-4", "me", `${quoted(ANSWER)}\n\nLouder`);
  const [feedback] = commentFeedback([...thread, quoting], CHOICE, "head");
  expect(feedback).toMatchObject({ keys: ["line-4"], title: "Louder" });
  expect(feedback.detail).toContain("Weft wrote earlier:\n\nChanged in 1234abcd.\n\nme wrote");
  expect(answeredBy(`Louder\n\n${quoted(ANSWER)}`)).toBeNull();
  expect(answeredBy(`${ANSWER.replaceAll("\n", "\r\n")}\r\n`)).toEqual(["line-1", "line-2"]);
});

test("a stranger's copy of Weft's mark answers nothing", () => {
  expect(answeredKeys([said("line-3", "stranger", ANSWER)], "me")).toEqual([]);
  expect(answeredKeys([said("line-3", "me", ANSWER)], "me")).toEqual(["line-1", "line-2"]);
});

test("a check has passed only if it has wherever it ran", () => {
  const checks = [
    ["unit", "passed"],
    ["unit", "skipped"],
    ["build", "passed"],
    ["build", "running"],
    ["lint", "skipped"],
  ].map(([name, state]) => ({ name, state }));
  expect(passedNames(checks)).toEqual(["unit"]);
});

test("each run keeps one part of a shared body, in order and within the limit", () => {
  const update = fc.record({
    run: fc.constantFrom("a", "b", "c"),
    size: fc.constantFrom(9, 25_000),
  });
  fc.assert(
    fc.property(fc.array(update, { maxLength: 8 }), (updates) => {
      let body = "[a0]";
      const latest = new Map([["a", "[a0]"]]);
      for (const [index, { run, size }] of updates.entries()) {
        latest.set(run, `[${run}${index + 1}]`);
        const text = `${latest.get(run)}${"x".repeat(size)}`;
        body = withSection(body, { run, text, isFirst: run === "a" });
        expect(body).toContain(text);
        expect(body.length).toBeLessThanOrEqual(BODY_LIMIT);
      }
      if (updates.every(({ size }) => size === 9)) {
        expect(body.match(/\[\w+\]/g)).toEqual([...latest.values()]);
      }
    }),
    { seed: 1 },
  );
});
