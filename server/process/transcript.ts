import { closeSync, openSync } from "node:fs";
import path from "node:path";
import { actionOf, plainText, storable } from "@/lib/agents/entries";
import { Ending, readableTail } from "@/lib/agents/excerpt";
import { redact, StreamRedactor } from "@/lib/agents/redact";
import type { TranscriptEntry } from "@/lib/agents/transcript";
import { toJson } from "@/lib/to-json";
import { knownSecrets } from "@/server/process/environment";
import { LogFile, type LogLimits, readEnd } from "@/server/process/log-file";
import type { OutputStream } from "@/server/process/supervise";

export { redact };

const FLUSH_MS = 50;
const FLUSH_CHARACTERS = 48_000;
const OUTPUT_PIECE = 16_000;
/** Far more than any tail, since colour codes are taken out afterwards. */
const TAIL_SOURCE = 32_000;

export function transcriptFile(logFolder: string): string {
  return path.join(logFolder, "transcript.jsonl");
}

function lineOf(entry: TranscriptEntry): string {
  return `${toJson(entry)}\n`;
}

function gapLine(bytes: number | null): string {
  const text =
    bytes === null
      ? "The log is full. The end of the output is added when the program ends."
      : `${(bytes / 1e6).toFixed(1)} MB of output are left out here.`;
  return lineOf({ type: "notice", text });
}

/** Appends to a folder's transcript. Nothing reaches the file, or the tail, unredacted. */
export class TranscriptWriter {
  readonly #secrets: readonly string[];
  readonly #file: LogFile;
  readonly #redactors: Record<OutputStream, StreamRedactor>;
  readonly #ending = new Ending(TAIL_SOURCE);
  #output = "";
  #timer: NodeJS.Timeout | undefined;

  constructor(logFolder: string, secrets: readonly string[], limits?: LogLimits) {
    this.#secrets = secrets;
    this.#file = new LogFile(transcriptFile(logFolder), gapLine, limits);
    this.#redactors = { stdout: new StreamRedactor(secrets), stderr: new StreamRedactor(secrets) };
  }

  /** Gives the entry as it was stored. */
  add(entry: TranscriptEntry): TranscriptEntry {
    this.#flush();
    const stored = storable(entry, this.#secrets);
    if (stored.type !== "command") this.#ending.add(plainText(stored));
    this.#file.append([lineOf(stored)]);
    return stored;
  }

  /** Small pieces are gathered for a moment, so that a chatty program costs few writes. */
  output(text: string, stream: OutputStream): void {
    this.#output += this.#redactors[stream].push(text);
    if (this.#output.length >= FLUSH_CHARACTERS) this.#flush();
    else this.#timer ??= setTimeout(() => this.#flush(), FLUSH_MS);
  }

  tail(most: number): string {
    return readableTail(this.#ending.text + this.#output, most);
  }

  close(): void {
    this.#output += this.#redactors.stdout.end() + this.#redactors.stderr.end();
    this.#flush();
    this.#file.close();
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#output === "") return;
    const lines: string[] = [];
    for (let start = 0; start < this.#output.length; start += OUTPUT_PIECE) {
      lines.push(lineOf({ type: "output", text: this.#output.slice(start, start + OUTPUT_PIECE) }));
    }
    this.#ending.add(this.#output);
    this.#output = "";
    this.#file.append(lines);
  }
}

export function appendNotice(logFolder: string, text: string): void {
  const transcript = new TranscriptWriter(logFolder, knownSecrets());
  transcript.add({ type: "notice", text });
  transcript.close();
}

function lastLines(logFolder: string): string[] {
  try {
    const file = openSync(transcriptFile(logFolder), "r");
    try {
      return readEnd(file, 64 * 1024)
        .toString()
        .split("\n");
    } finally {
      closeSync(file);
    }
  } catch {
    return []; // Nothing has run yet.
  }
}

/** One line that says what the job is doing now. */
export function lastAction(logFolder: string): string | null {
  for (const line of lastLines(logFolder).reverse()) {
    try {
      const action = actionOf(JSON.parse(line));
      if (action) return action;
    } catch {
      // The first and the last line of the window may be cut.
    }
  }
  return null;
}
