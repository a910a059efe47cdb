import { parseJson, textAt } from "@/lib/agents/streams/json";
import type { TranscriptEntry } from "@/lib/agents/transcript";

const MOST_KEPT = 100;
const LONGEST = 400;

/** The shell commands in an agent's transcript: the last ones, and how many there were. */
export interface Commands {
  last: { command: string; failed: boolean }[];
  count: number;
}

function commandIn({ name, summary, input }: TranscriptEntry & { type: "tool-call" }): string {
  const given = textAt(parseJson(input), "command");
  if (given) return given.length > LONGEST ? `${given.slice(0, LONGEST)}…` : given;
  // A long input has lost its middle and is no JSON any more, but its summary is the first line.
  if (/^\{\s*"command": "/.test(input)) return `${summary} …`;
  return name === "Shell" ? summary : "";
}

/** Collects them from a transcript's entries, in memory that does not grow. */
export class CommandLog {
  private calls: { id: string; command: string; failed: boolean }[] = [];
  private count = 0;

  add(entry: TranscriptEntry): void {
    if (entry.type === "tool-result") {
      const call = this.calls.findLast(({ id }) => id === entry.id);
      if (call) call.failed = entry.failed;
    } else if (entry.type === "tool-call") {
      const command = commandIn(entry);
      if (command === "") return;
      this.count += 1;
      this.calls = [...this.calls.slice(1 - MOST_KEPT), { id: entry.id, command, failed: false }];
    }
  }

  get commands(): Commands {
    const last = this.calls.map(({ command, failed }) => ({ command, failed }));
    return { last, count: this.count };
  }
}
