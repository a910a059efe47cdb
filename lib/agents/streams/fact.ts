import type { Usage } from "@/lib/agents/report";
import { at, listAt, textAt } from "@/lib/agents/streams/json";
import type { TranscriptEntry } from "@/lib/agents/transcript";

/** What a CLI says went wrong. */
export interface Fault {
  message: string;
  /** The model service's HTTP status. */
  status: number | null;
  /** The service's or the CLI's own word for it, such as `insufficient_quota`. */
  code?: string;
}

/** What one event of an agent's stream tells us, the same for every CLI. */
export type Fact =
  | TranscriptEntry
  | { type: "session"; session: string }
  /** The whole session's usage, earlier attempts included. */
  | { type: "session-usage"; usage: Usage }
  | { type: "session-cost"; costUsd: number | null }
  /** One answer of the model. A CLI that prints an answer in parts repeats its `id`. */
  | { type: "step-usage"; usage: Usage; id?: string }
  /** A good terminal event; without `text`, the last message is the final one. */
  | { type: "finished"; text?: string }
  | { type: "failed"; fault: Fault }
  /** It would go on retrying for minutes or hours, so it is stopped. */
  | { type: "hopeless"; fault: Fault }
  /** Its login was refused, and it tries again. It may renew the login first. */
  | { type: "refused"; fault: Fault }
  /** The model has been given the message with this id. */
  | { type: "heard"; id: string }
  | { type: "limit-reached"; resetsAt: number | null };

export type EventReader = (event: unknown) => Fact[];

/** The inputs that say most about a call, in the CLIs' several spellings. */
const TELLING_INPUTS = [
  "command",
  "pattern",
  "file_path",
  "filePath",
  "path",
  "url",
  "query",
  "description",
];

export function toolCall(id: string, name: string, input: unknown): Fact {
  const summary = TELLING_INPUTS.map((key) => textAt(input, key)).find(Boolean) ?? "";
  return { type: "tool-call", id, name, summary, input: JSON.stringify(input ?? {}, null, 2) };
}

/** A tool's `content`: a string, or a list of blocks. */
export function contentText(holder: unknown): string {
  const blocks = listAt(holder, "content");
  if (blocks.length === 0) return textAt(holder, "content");
  return blocks.map((block) => textAt(block, "text") || `[${textAt(block, "type")}]`).join("\n");
}

/** The blocks of an `assistant` or `user` event, which Claude Code and Qwen Code write alike. */
export function messageFacts(event: unknown): Fact[] {
  const fromMainAgent = at(event, "type") === "assistant" && !at(event, "parent_tool_use_id");
  return listAt(event, "message", "content").flatMap((block): Fact[] => {
    switch (at(block, "type")) {
      case "text":
        return fromMainAgent ? [{ type: "text", text: textAt(block, "text") }] : [];
      case "tool_use":
        return [toolCall(textAt(block, "id"), textAt(block, "name"), at(block, "input"))];
      case "tool_result":
        return [
          {
            type: "tool-result",
            id: textAt(block, "tool_use_id"),
            output: contentText(block),
            failed: at(block, "is_error") === true,
          },
        ];
      default:
        return [];
    }
  });
}
