import type { Usage } from "@/lib/agents/report";
import { type Fact, messageFacts } from "@/lib/agents/streams/fact";
import { at, listAt, numberAt, textAt, total } from "@/lib/agents/streams/json";

const INPUT_FIELDS = ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];

/** `modelUsage` counts subagents too, which `usage` does not. */
function usageOf(result: unknown): Usage {
  const models = Object.values(at(result, "modelUsage") ?? {});
  return {
    inputTokens: total(models.flatMap((model) => INPUT_FIELDS.map((key) => numberAt(model, key)))),
    outputTokens: total(models.map((model) => numberAt(model, "outputTokens"))),
    costUsd: numberAt(result, "total_cost_usd"),
  };
}

/** An answer is printed before its output has been counted, and only the result has a price. */
function stepOf(message: unknown): Fact {
  const counts = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
  const inputTokens = total(counts.map((key) => numberAt(message, "usage", key))) || null;
  const usage = { inputTokens, outputTokens: null, costUsd: null };
  return { type: "step-usage", usage, id: textAt(message, "id") };
}

/** API failures come with `subtype: "success"`, so only `is_error` is believed. */
function endingOf(result: unknown): Fact {
  const text = textAt(result, "result");
  if (at(result, "is_error") === false) return { type: "finished", text };
  const message = text || listAt(result, "errors").join("\n") || textAt(result, "subtype");
  const status = numberAt(result, "api_error_status");
  return { type: "failed", fault: { message, status, code: textAt(result, "api_error_type") } };
}

function retryOf(event: unknown): Fact {
  const status = numberAt(event, "error_status");
  const message = `The model service answered ${status ?? "nothing"} (${textAt(event, "error")}).`;
  if (status === 401) return { type: "refused", fault: { message, status } };
  const count = `${numberAt(event, "attempt")} of ${numberAt(event, "max_retries")}`;
  return { type: "notice", text: `${message} Retry ${count}.` };
}

export function readClaudeEvent(event: unknown): Fact[] {
  switch (at(event, "type")) {
    case "system":
      if (at(event, "subtype") === "api_retry") return [retryOf(event)];
      if (at(event, "subtype") !== "init") return [];
      return [{ type: "session", session: textAt(event, "session_id") }];
    case "assistant":
      return [stepOf(at(event, "message")), ...messageFacts(event)];
    case "user":
      return messageFacts(event);
    case "rate_limit_event": {
      if (at(event, "rate_limit_info", "status") !== "rejected") return [];
      const seconds = numberAt(event, "rate_limit_info", "resetsAt");
      return [{ type: "limit-reached", resetsAt: seconds === null ? null : seconds * 1000 }];
    }
    case "result":
      return [{ type: "session-usage", usage: usageOf(event) }, endingOf(event)];
    default:
      return [];
  }
}
