// The messages are the vendors' own: Claude Code's error reference, and Codex's protocol/src/error.rs.
import { expect, test } from "vitest";
import { builtInAgent } from "@/lib/agents/catalog";
import { classify } from "@/lib/agents/classify";
import { meaningOf } from "@/lib/agents/wordings";

const MESSAGES = {
  "cut-off": [
    "API Error: Your computer went to sleep mid-response. The response above may be incomplete.",
    "Your computer went to sleep before a response was produced",
    "Connection lost while your computer was asleep",
    "Connection closed mid-response",
    "Connection lost mid-response",
    "Connection closed while thinking",
    "Response stalled mid-stream",
    "The response stopped arriving",
    "Part of the response never arrived",
    "The response stream was malformed",
    "Streaming response ended before any complete data was received",
    "API Error: Stream idle timeout - no chunks received",
    "API Error: No response from API",
    "Can't reach the API server",
    "Couldn't connect through your proxy",
    "No internet route",
    "Connection dropped",
    "Unable to connect to API",
    "Socket is closed",
    "Request timed out",
    "stream disconnected before completion: error sending request",
    "Error while reading the server response: unexpected end of file",
    "Connection failed: error sending request",
  ],
  throttled: [
    "API Error: Server is temporarily limiting requests (not your usage limit)",
    "API Error: Repeated 529 Overloaded errors",
    "API Error: 500 Internal server error",
    "Server error mid-response. The response above may be incomplete.",
    "Opus is experiencing high load",
    "API returned an empty or malformed response",
    "Could not refresh your login because another Claude Code process is refreshing it",
    "Selected model is at capacity. Please try a different model.",
    "We're currently experiencing high demand, which may cause temporary errors.",
    "exceeded retry limit, last status: 429 Too Many Requests",
  ],
  "usage-limit": [
    "You've hit your session limit",
    "You've hit your weekly limit",
    "You've hit your Opus limit",
    "You've hit your usage limit. Visit https://chatgpt.com/codex/settings/usage to purchase more credits or try again later.",
    "You've hit your usage limit. Upgrade to Plus to continue using Codex (https://chatgpt.com/explore/plus), or try again later.",
  ],
  "no-credit": [
    "Credit balance is too low",
    "You've run out of usage credits",
    "Usage credits required for 1M context",
    "You've hit your monthly spend limit",
    "You've hit your team's shared budget",
    "You've hit your individual usage limit",
    "Your workspace is out of credits. Add credits to continue.",
    "You hit your spend cap set in your workspace. Increase your spend cap to continue.",
    "To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.",
    "Quota exceeded. Check your plan and billing details.",
  ],
  "bad-login": [
    "Not logged in · Please run /login",
    "Authentication required · Sign in again to continue",
    "Could not resolve authentication method",
    "Invalid API key",
    "Invalid auth token · Fix external auth token",
    "Your apiKeyHelper script is failing",
    "This organization has been disabled",
    "Your organization has disabled API key authentication",
    "OAuth token has expired",
    "Failed to authenticate: OAuth session expired and could not be refreshed",
    "AWS credentials expired or invalid",
    "Could not load Google Cloud credentials",
    "Missing environment variable: `OPENAI_API_KEY`.",
  ],
  "own-fault": [
    "Prompt is too long",
    "Request too large",
    "Codex ran out of room in the model's context window. Start a new thread or clear earlier history before retrying.",
  ],
};

test.each(Object.entries(MESSAGES))("the vendors' words for %s", (meaning, messages) => {
  expect(messages.filter((message) => meaningOf(message, null) !== meaning)).toEqual([]);
});

test.each([
  ["You've run out of usage credits", 429, { kind: "login", isCredit: true }],
  ["API Error: Request rejected (429)", null, { kind: "overloaded" }],
  ["The flux is low", null, { kind: "crashed", isNew: true }],
])("%j with the status %j", (message, status, end) => {
  expect(classify({ message, status }, builtInAgent("claude"), 0)).toMatchObject(end);
});

test("a fault of payment names the exported key that pays, or else the login", () => {
  const fixWith = (env) =>
    classify({ message: "Credit balance is too low", status: 400 }, builtInAgent("claude"), 0, env)
      .fix;
  expect(fixWith({ ANTHROPIC_API_KEY: "k" })).toMatch(/ANTHROPIC_API_KEY pays.*unset/);
  expect(fixWith({})).toContain("claude auth login");
});
