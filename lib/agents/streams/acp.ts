import { FinalText } from "@/lib/agents/final-text";
import type { Usage } from "@/lib/agents/report";
import type { Fact } from "@/lib/agents/streams/fact";
import { at, listAt, numberAt, textAt, total } from "@/lib/agents/streams/json";

const TOOL_NAMES: Record<string, string> = {
  read: "Read",
  edit: "Edit",
  delete: "Delete",
  move: "Move",
  search: "Search",
  execute: "Shell",
  think: "Think",
  fetch: "Fetch",
};

/** All that has been said of one tool call. */
export type AcpCall = Record<string, unknown>;

function outputOf(call: AcpCall): string {
  const parts = listAt(call, "content").map((part) =>
    at(part, "type") === "diff"
      ? `Changed ${textAt(part, "path")}`
      : textAt(part, "content", "text"),
  );
  const raw = textAt(call, "rawOutput", "message") || (call.rawOutput ?? "");
  return parts.join("\n").trim() || (typeof raw === "string" ? raw : JSON.stringify(raw, null, 2));
}

/** Some agents keep a call's input to themselves, and give its edits or its places instead. */
function describedInput(call: AcpCall): string {
  const edits = listAt(call, "content").filter((part) => at(part, "type") === "diff");
  const details = edits.length > 0 ? edits : listAt(call, "locations");
  return details.length > 0 ? JSON.stringify(details, null, 2) : "";
}

export function commandOf(call: AcpCall): string {
  return textAt(call, "rawInput", "command") || textAt(call, "title");
}

export function pathsOf(call: AcpCall): string[] {
  const places = [...listAt(call, "locations"), ...listAt(call, "content")];
  return places.map((place) => textAt(place, "path")).filter(Boolean);
}

/** The tokens in the answer to a prompt. */
export function acpUsage(answer: unknown): Usage {
  const tokens = (name: string): number | null => numberAt(answer, "usage", name);
  const outputTokens = total([tokens("outputTokens"), tokens("thoughtTokens")]);
  const all = tokens("totalTokens");
  // Agents differ in whether `inputTokens` holds the cached ones.
  const inputTokens = Math.max(tokens("inputTokens") ?? 0, (all ?? 0) - (outputTokens ?? 0));
  return { inputTokens: inputTokens || null, outputTokens, costUsd: null };
}

/** Reads the updates of a session of the Agent Client Protocol, which come in pieces. */
export class AcpReader {
  readonly #calls = new Map<string, { call: AcpCall; isShown: boolean }>();
  #text = new FinalText();

  read(update: unknown): Fact[] {
    switch (at(update, "sessionUpdate")) {
      case "agent_message_chunk":
        this.#text.add(textAt(update, "content", "text"));
        return [];
      case "tool_call":
      case "tool_call_update":
        return this.#readCall(update, false).facts;
      case "plan": {
        const steps = listAt(update, "entries").map(
          (entry) =>
            `[${at(entry, "status") === "completed" ? "x" : " "}] ${textAt(entry, "content")}`,
        );
        return [{ type: "notice", text: ["Its plan:", ...steps].join("\n") }];
      }
      case "usage_update": {
        if (at(update, "cost", "currency") !== "USD") return [];
        return [{ type: "session-cost", costUsd: numberAt(update, "cost", "amount") }];
      }
      default:
        return [];
    }
  }

  /** A request for permission may be the first that is heard of a call. */
  readWish(toolCall: unknown): { call: AcpCall; facts: Fact[] } {
    return this.#readCall(toolCall, true);
  }

  get isMidMessage(): boolean {
    return this.#text.text !== "";
  }

  get hasResult(): boolean {
    return this.#text.endsWithBlock;
  }

  /** The message so far, as a whole. */
  endMessage(): Fact[] {
    const { text } = this.#text;
    this.#text = new FinalText();
    return text === "" ? [] : [{ type: "text", text }];
  }

  #readCall(update: unknown, isWish: boolean): { call: AcpCall; facts: Fact[] } {
    const id = textAt(update, "toolCallId");
    const known = this.#calls.get(id) ?? { call: {}, isShown: false };
    const news = Object.entries(update ?? {}).filter(([, value]) => value != null);
    const call: AcpCall = { ...known.call, ...Object.fromEntries(news) };
    const hasInput = Object.keys(call.rawInput ?? {}).length > 0;
    // A pending call may have its input filled in later.
    const isShown = known.isShown || isWish || hasInput || (call.status ?? "pending") !== "pending";
    const facts: Fact[] = [];
    if (isShown && !known.isShown) {
      const name = TOOL_NAMES[textAt(call, "kind")] ?? "Tool";
      facts.push(...this.endMessage(), {
        type: "tool-call",
        id,
        name,
        summary: commandOf(call),
        input: hasInput ? JSON.stringify(call.rawInput, null, 2) : describedInput(call),
      });
    }
    if (call.status === "completed" || call.status === "failed") {
      this.#calls.delete(id);
      const failed = call.status === "failed";
      facts.push({ type: "tool-result", id, output: outputOf(call), failed });
    } else this.#calls.set(id, { call, isShown });
    return { call, facts };
  }
}
