import {
  appendFileSync,
  closeSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
} from "node:fs";
import path from "node:path";

const MEGABYTE = 1_000_000;
/** No line is this long, so this much of a file's end always holds a line break. */
const LONGEST_LINE = 256 * 1024;

export interface LogLimits {
  /** Bytes written as they come. */
  start: number;
  /** Bytes of the end that are held in memory past that. */
  end: number;
  total: number;
}

const LIMITS: LogLimits = { start: 96 * MEGABYTE, end: MEGABYTE, total: 100 * MEGABYTE };

export function readEnd(file: number, most: number): Buffer {
  const { size } = fstatSync(file);
  const end = Buffer.alloc(Math.min(size, most));
  return end.subarray(0, readSync(file, end, 0, end.length, size - end.length));
}

/** A killed writer or a full disk may have left half a line. */
function dropPartialLine(file: number): void {
  if (readEnd(file, 1).every((byte) => byte === 10)) return;
  const end = readEnd(file, LONGEST_LINE);
  ftruncateSync(file, fstatSync(file).size - (end.length - end.lastIndexOf(10) - 1));
}

/** A file of whole lines that only grows. Past its limit it keeps the start and the end. */
export class LogFile {
  readonly #path: string;
  readonly #limits: LogLimits;
  readonly #gapLine: (bytes: number | null) => string;
  #file: number | null = null;
  #size = 0;
  #overflow: { lines: Buffer[]; bytes: number; dropped: number } | null = null;

  /** `gapLine` words the gap: with null when it opens, and with its size when it closes. */
  constructor(file: string, gapLine: (bytes: number | null) => string, limits = LIMITS) {
    this.#path = file;
    this.#gapLine = gapLine;
    this.#limits = limits;
    this.#write("");
  }

  append(lines: string[]): void {
    if (this.#size < this.#limits.start) {
      this.#write(lines.join(""));
      if (this.#size >= this.#limits.start) this.#write(this.#gapLine(null));
      return;
    }
    this.#overflow ??= { lines: [], bytes: 0, dropped: 0 };
    const overflow = this.#overflow;
    for (const line of lines) {
      const bytes = Buffer.from(line);
      overflow.lines.push(bytes);
      overflow.bytes += bytes.length;
    }
    // Half of the room is left for later commands that share the file.
    const room = Math.min(this.#limits.end, (this.#limits.total - this.#size) / 2);
    while (overflow.bytes > room && overflow.lines.length > 0) {
      const oldest = overflow.lines.shift()?.length ?? 0;
      overflow.bytes -= oldest;
      overflow.dropped += oldest;
    }
  }

  close(): void {
    if (this.#overflow && this.#overflow.lines.length > 0) {
      const { lines, dropped } = this.#overflow;
      this.#write((dropped > 0 ? this.#gapLine(dropped) : "") + Buffer.concat(lines).toString());
    }
    this.#overflow = null;
    this.#release();
  }

  #write(text: string): void {
    try {
      if (this.#file === null) {
        mkdirSync(path.dirname(this.#path), { recursive: true });
        this.#file = openSync(this.#path, "a+", 0o600);
        dropPartialLine(this.#file);
        this.#size = fstatSync(this.#file).size;
      }
      const bytes = Buffer.from(text);
      appendFileSync(this.#file, bytes);
      this.#size += bytes.length;
    } catch {
      // A log that cannot be written must not cost the work. The next write opens it again.
      this.#release();
    }
  }

  #release(): void {
    if (this.#file !== null) closeSync(this.#file);
    this.#file = null;
  }
}
