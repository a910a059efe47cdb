import { contentText, type Fact, toolCall } from "@/lib/agents/streams/fact";
import { at, listAt, numberAt, textAt } from "@/lib/agents/streams/json";

/** Codex wraps every command in a login shell, which tells a reader nothing. */
function unwrapped(command: string): string {
  return /^\S*sh -l?c (['"]?)([\s\S]*)\1$/.exec(command)?.[2] ?? command;
}

/** `codex exec` writes `file_change` where `codex app-server` writes `fileChange`. */
function kindOf(item: unknown): string {
  return textAt(item, "type").replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

function callOf(item: unknown): Fact[] {
  const id = textAt(item, "id");
  switch (kindOf(item)) {
    case "command_execution":
      return [toolCall(id, "Shell", { command: unwrapped(textAt(item, "command")) })];
    case "file_change": {
      const changes = listAt(item, "changes");
      const path = changes.map((change) => textAt(change, "path")).join(", ");
      const diff = changes.map((change) => textAt(change, "diff")).join("");
      // Without its id, one edit of a file would look like a repeat of the last.
      return [toolCall(id, "Edit", diff ? { path, diff } : { path, id })];
    }
    case "mcp_tool_call": {
      const name = `${textAt(item, "server")}.${textAt(item, "tool")}`;
      return [toolCall(id, name, at(item, "arguments"))];
    }
    default:
      return [];
  }
}

function outcomeOf(item: unknown): Fact[] {
  switch (kindOf(item)) {
    case "agent_message":
      return [{ type: "text", text: textAt(item, "text") }];
    case "error":
      return [{ type: "notice", text: textAt(item, "message") }];
    case "command_execution":
    case "file_change":
    case "mcp_tool_call": {
      const output =
        textAt(item, "aggregated_output") ||
        textAt(item, "aggregatedOutput") ||
        textAt(item, "error", "message") ||
        contentText(at(item, "result"));
      const failed = at(item, "status") !== "completed";
      return [{ type: "tool-result", id: textAt(item, "id"), output, failed }];
    }
    default:
      return [];
  }
}

/** An event of `codex exec --json`. */
export function readCodexEvent(event: unknown): Fact[] {
  switch (at(event, "type")) {
    case "thread.started":
      return [{ type: "session", session: textAt(event, "thread_id") }];
    case "item.started":
      return callOf(at(event, "item"));
    case "item.completed":
      return outcomeOf(at(event, "item"));
    // These are retries and warnings; only `turn.failed` is fatal.
    case "error":
      return [{ type: "notice", text: textAt(event, "message") }];
    case "turn.completed": {
      const usage = {
        inputTokens: numberAt(event, "usage", "input_tokens"),
        outputTokens: numberAt(event, "usage", "output_tokens"),
        costUsd: null,
      };
      return [{ type: "session-usage", usage }, { type: "finished" }];
    }
    case "turn.failed":
      return [
        { type: "failed", fault: { message: textAt(event, "error", "message"), status: null } },
      ];
    default:
      return [];
  }
}

function endingOf(turn: unknown): Fact {
  if (at(turn, "status") === "completed") return { type: "finished" };
  const message = textAt(turn, "error", "message") || `Its turn was ${textAt(turn, "status")}.`;
  return { type: "failed", fault: { message, status: null } };
}

/** A notification of `codex app-server`. */
export function readCodexNotification(method: string, params: unknown): Fact[] {
  switch (method) {
    case "item/started":
      return callOf(at(params, "item"));
    case "item/completed":
      return outcomeOf(at(params, "item"));
    case "error":
      return at(params, "willRetry")
        ? [{ type: "notice", text: textAt(params, "error", "message") }]
        : [];
    case "warning":
      return [{ type: "notice", text: textAt(params, "message") }];
    case "thread/tokenUsage/updated": {
      const tokens = (name: string): number | null => numberAt(params, "tokenUsage", "total", name);
      const usage = { inputTokens: tokens("inputTokens"), outputTokens: tokens("outputTokens") };
      return [{ type: "session-usage", usage: { ...usage, costUsd: null } }];
    }
    case "turn/completed":
      return [endingOf(at(params, "turn"))];
    default:
      return [];
  }
}
