import { abridged, readableTail } from "@/lib/agents/excerpt";
import { redact } from "@/lib/agents/redact";
import type { TranscriptEntry } from "@/lib/agents/transcript";
import { printable } from "@/lib/printable";
import { firstLine } from "@/lib/words";

const LONGEST_MESSAGE = 32_000;
const LONGEST_DETAIL = 16_000;
const LONGEST_LABEL = 200;

/** An entry fit to store. It is redacted before it is cut, since a cut could split a secret. */
export function storable(entry: TranscriptEntry, secrets: readonly string[]): TranscriptEntry {
  const clean = (text: string, most: number): string => abridged(redact(text, secrets), most);
  const label = (text: string): string => firstLine(redact(text, secrets), LONGEST_LABEL);
  switch (entry.type) {
    case "text":
    case "output":
    case "message":
    case "notice":
      return { ...entry, text: clean(entry.text, LONGEST_MESSAGE) };
    case "command":
      return { ...entry, command: clean(entry.command, LONGEST_DETAIL) };
    case "tool-call":
      return {
        type: "tool-call",
        id: label(entry.id),
        name: label(entry.name),
        summary: label(entry.summary),
        input: clean(entry.input, LONGEST_DETAIL),
      };
    case "tool-result":
      return { ...entry, id: label(entry.id), output: clean(entry.output, LONGEST_DETAIL) };
  }
}

/** An entry as it reads in a plain log; the results join with nothing between them. */
export function plainText(entry: TranscriptEntry): string {
  switch (entry.type) {
    case "output":
      return entry.text;
    case "text":
    case "notice":
      return `${entry.text}\n`;
    case "message":
      return `The user said: ${entry.text}\n`;
    case "command":
      return `$ ${entry.command}\n`;
    case "tool-call":
      return `> ${entry.name} ${entry.summary}\n`;
    case "tool-result":
      return entry.output.trim() === "" ? "" : `${entry.output.trimEnd()}\n`;
  }
}

function withoutResultBlock(text: string): string {
  return text.replace(/<orchestrator_result>[\s\S]*?(<\/orchestrator_result>|$)/g, "");
}

/** What an entry says about the work in hand, in one line; empty when it says nothing. */
export function actionOf(entry: TranscriptEntry): string {
  switch (entry.type) {
    case "tool-result":
      return "";
    case "output":
      return firstLine(readableTail(withoutResultBlock(entry.text), 2000).split("\n").at(-1) ?? "");
    case "tool-call":
      return firstLine(printable(`${entry.name} ${entry.summary}`));
    default:
      return firstLine(printable(withoutResultBlock(plainText(entry))));
  }
}
