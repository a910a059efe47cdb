import { expect, test } from "vitest";
import { builtInAgent } from "@/lib/agents/catalog";
import { classify } from "@/lib/agents/classify";
import { LOGIN_CHECKS } from "@/lib/agents/login";
import { Progress } from "@/lib/agents/progress";
import { resetTime } from "@/lib/agents/reset-time";
import { readClaudeEvent } from "@/lib/agents/streams/claude";
import { dialectOf } from "@/server/agents/invocation";
import { judge } from "@/server/agents/judge";

const local = (...parts) => new Date(...parts).getTime();
const NOON = local(2026, 11, 25, 12, 0);

test.each([
  ["try again at 1:24 PM.", local(2026, 11, 25, 13, 25)],
  ["try again at 12:05 AM.", local(2026, 11, 26, 0, 6)],
  ["try again at 12:00 PM.", local(2026, 11, 25, 12, 1)],
  ["try again at 11:58 AM.", null],
  ["You've hit your limit · resets 3pm (Europe/Berlin)", local(2026, 11, 25, 15, 1)],
  ["Try again at Jan 2nd, 2027 9:30 AM.", local(2027, 0, 2, 9, 31)],
  ["Weekly limit reached · resets Dec 28, 10am", local(2026, 11, 28, 10, 1)],
  ["Try again in 2 hours 5 minutes.", NOON + 125 * 60_000],
  ["Claude AI usage limit reached|1800000000", 1_800_000_000_000],
  ["Try again later.", null],
])("the reset time in %j", (message, time) => {
  expect(resetTime(message, NOON)).toBe(time);
});

test.each([
  [{ message: "Credit balance is too low", status: 400 }, "login"],
  [
    { message: "You exceeded your current quota", status: 429, code: "insufficient_quota" },
    "login",
  ],
  [{ message: "You've hit your session limit", status: 429 }, "usage-limit"],
  [{ message: "Overloaded", status: 529 }, "overloaded"],
  [{ message: "API Error: Unable to connect to API", status: null }, "overloaded"],
  [{ message: "Prompt is too long", status: 400 }, "crashed"],
  [{ message: "write failed: Disk quota exceeded", status: null }, "crashed"],
])("%j is %s", (fault, kind) => {
  expect(classify(fault, builtInAgent("claude"), NOON).kind).toBe(kind);
});

const EXITED = { kind: "crashed", message: "claude exited with code 1." };
const unknown = (line) => ({
  ...EXITED,
  message: `claude exited with code 1: ${line}`,
  isNew: true,
});

test.each([
  ["Warming up\nThe flux is low", false, unknown("The flux is low")],
  ["The flux is low", true, unknown("The flux is low")],
  ["fetch failed", false, { kind: "overloaded", message: "fetch failed", isCutOff: true }],
  ["Invalid API key", true, unknown("Invalid API key")],
  ["error: unexpected argument '--x' found\nFor more information, try '--help'.", false, EXITED],
  ["Error loading config.toml: expected a string", false, EXITED],
  ["Prompt is too long", true, EXITED],
  ["", false, EXITED],
])("a CLI that exits with only %j on stderr, having worked: %j", (stderr, worked, end) => {
  const dialect = dialectOf({ provider: "claude", custom: null });
  const progress = Object.assign(new Progress(readClaudeEvent), { worked });
  const evidence = { program: "claude", dialect, env: {}, progress, stderr };
  expect(judge({ kind: "exited", code: 1 }, evidence)).toEqual(end);
});

test("a script that cannot find its CLI is no outage, whatever its shell says", () => {
  const dialect = dialectOf({ provider: "claude", custom: null });
  const progress = new Progress(readClaudeEvent);
  const evidence = { program: "claude", dialect, env: {}, progress, stderr: "exec: x: not found" };
  expect(judge({ kind: "exited", code: 127 }, evidence)).toEqual({
    kind: "crashed",
    message: "claude exited with code 127.",
  });
});

const MAX_PLAN = '{"loggedIn":true,"apiProvider":"firstParty","subscriptionType":"max"}';

test.each([
  ["claude", MAX_PLAN, {}, "logged-in", "Your max plan pays"],
  ["claude", MAX_PLAN, { ANTHROPIC_API_KEY: "k" }, "logged-in", "ANTHROPIC_API_KEY is exported"],
  ["claude", '{"loggedIn":false}', {}, "not-logged-in", "claude auth login"],
  ["claude", "unknown command", {}, "unknown", "did not say"],
  ["codex", "Logged in using ChatGPT", { OPENAI_API_KEY: "k" }, "logged-in", "not the exported"],
  ["codex", "Not logged in", {}, "not-logged-in", "codex login"],
  ["opencode", "0 credentials", {}, "unknown", "may still work"],
  ["qwen", "", { OPENAI_API_KEY: "k" }, "unknown", "OPENAI_API_KEY"],
])("the login of %s, which says %j", (name, stdout, env, state, words) => {
  expect(LOGIN_CHECKS[name].read({ code: 0, stdout, stderr: "", env })).toEqual({
    state,
    detail: expect.stringContaining(words),
  });
});
