import type { TranscriptEntry } from "@/lib/agents/transcript";

/** An entry with its byte offset in the log, which names it for good. */
export type PlacedEntry = TranscriptEntry & { offset: number };

export type Block = { offset: number } & (
  | { type: "text" | "output" | "notice" | "command" | "message"; text: string }
  | {
      type: "tool";
      name: string;
      summary: string;
      input: string;
      output: string | null;
      failed: boolean;
    }
  /** The block with which an agent reports to Weft. */
  | { type: "report"; text: string }
);

const REPORT = /<orchestrator_result>([\s\S]*?)<\/orchestrator_result>\s*$/;

function splitOffReport(block: Block): Block[] {
  if (block.type !== "text" && block.type !== "output") return [block];
  const start = block.text.lastIndexOf("<orchestrator_result>");
  const report = start === -1 ? undefined : block.text.slice(start).match(REPORT)?.[1];
  if (report === undefined) return [block];
  return [
    { ...block, text: block.text.slice(0, start) },
    { type: "report", offset: block.offset, text: report.trim() },
  ];
}

/** A log as a person reads it: output joined up, and each tool call with its result. */
export function transcriptBlocks(entries: readonly PlacedEntry[]): Block[] {
  const blocks: Block[] = [];
  const calls = new Map<string, Extract<Block, { type: "tool" }>>();
  for (const entry of entries) {
    const { offset } = entry;
    const last = blocks.at(-1);
    if (entry.type === "tool-call") {
      const { name, summary, input } = entry;
      const call = {
        type: "tool",
        offset,
        name,
        summary,
        input,
        output: null,
        failed: false,
      } as const;
      calls.set(entry.id, call);
      blocks.push(call);
    } else if (entry.type === "tool-result") {
      const result = { output: entry.output, failed: entry.failed };
      const call = calls.get(entry.id);
      if (call) Object.assign(call, result);
      // Its call is on a page that has not been loaded.
      else blocks.push({ type: "tool", offset, name: "Result", summary: "", input: "", ...result });
    } else if (entry.type === "output" && last?.type === "output") {
      last.text += entry.text;
    } else {
      blocks.push({
        type: entry.type,
        offset,
        text: entry.type === "command" ? entry.command : entry.text,
      });
    }
  }
  return blocks
    .flatMap(splitOffReport)
    .filter((block) => block.type === "tool" || block.text.trim() !== "");
}
