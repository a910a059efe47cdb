import { expect, test } from "vitest";
import { inBrowserWords, refusalForBrowser } from "@/lib/view/browser-words";

test.each([
  ["Fix it, or pass --allow-red-base.", "Fix it, or use “Start although the gate fails now”."],
  ["Push it, or choose another with `--base`.", "Push it, or choose another with “Base branch”."],
  ["Switch to a branch, or pass --into BRANCH.", "Switch to a branch, or use “Target branch”."],
  ["To run without one, pass --sandbox off.", "To run without one, set “Sandbox” to Off."],
  ["Propose them with `weft pr --another`.", "Propose them with “Open another”."],
  ["One runs unless you pass --concurrency.", "One runs unless you use “Agents at once”."],
  ["Run `weft retry 'a b'` first.", "Choose “Retry” first."],
  ["Run `weft status r1` to see what it waits for.", "The run's page shows what it waits for."],
])("%s names a control in the browser", (text, expected) => {
  expect(inBrowserWords(text)).toBe(expected);
});

test.each([
  "`npm test -- --only unit` exited with 1.",
  "Run `git log --format=%H`.",
  "Set WEFT_QUEUE, or run `weft resume r1 --queue URL`.",
  "See the log, or run `weft resume r1` in a terminal.",
])("%s stays as it is", (text) => {
  expect(inBrowserWords(text)).toBe(text);
});

test("a refusal names the field on screen, and keeps a program's output as it was printed", () => {
  const worded = (code, message) => refusalForBrowser({ code, message, hint: "" }).message;
  expect(worded("bad-input", "tasks.0.content: must not be empty")).toBe(
    "“What to build” must not be empty.",
  );
  expect(worded("red-base", "It fails.\nusage: t --only X")).toBe("It fails.\nusage: t --only X");
});
