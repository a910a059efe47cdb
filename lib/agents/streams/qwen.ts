import type { Usage } from "@/lib/agents/report";
import { type Fact, messageFacts } from "@/lib/agents/streams/fact";
import { at, numberAt, textAt } from "@/lib/agents/streams/json";

/** It announces a wait this long only after dozens of refused requests, and may wait ten times. */
const RATE_LIMIT_WAIT_MS = 60_000;

function usageOf(holder: unknown): Usage {
  return {
    inputTokens: numberAt(holder, "usage", "input_tokens"),
    outputTokens: numberAt(holder, "usage", "output_tokens"),
    costUsd: null,
  };
}

function endingOf(result: unknown): Fact {
  const text = textAt(result, "result");
  // Version 0.15 reports an API error as a success.
  if (at(result, "is_error") === false && !text.startsWith("[API Error")) {
    return { type: "finished", text };
  }
  const message = textAt(result, "error", "message") || text || textAt(result, "subtype");
  return { type: "failed", fault: { message, status: null } };
}

function retryOf(event: unknown): Fact[] {
  const delay = numberAt(event, "data", "delayMs");
  if (delay === null) return [];
  if (delay < RATE_LIMIT_WAIT_MS) return [{ type: "notice", text: "Retrying the request." }];
  const message = "The model service keeps refusing requests with a rate limit.";
  return [{ type: "hopeless", fault: { message, status: 429 } }];
}

export function readQwenEvent(event: unknown): Fact[] {
  switch (at(event, "type")) {
    case "system":
      if (at(event, "subtype") === "retry") return retryOf(event);
      if (at(event, "subtype") !== "init") return [];
      return [{ type: "session", session: textAt(event, "session_id") }];
    case "assistant":
      return [{ type: "step-usage", usage: usageOf(at(event, "message")) }, ...messageFacts(event)];
    case "user":
      return messageFacts(event);
    case "result":
      return [{ type: "session-usage", usage: usageOf(event) }, endingOf(event)];
    default:
      return [];
  }
}
