import { printable } from "@/lib/printable";

const SMALL_PIECE = 4000;

/** Keeps the last `most` characters of a text that may grow without end. Adding copies nothing. */
export class Ending {
  readonly #pieces: string[] = [];
  #length = 0;

  constructor(public most: number) {}

  add(text: string): void {
    const pieces = this.#pieces;
    const joinsLast = (pieces.at(-1)?.length ?? SMALL_PIECE) < SMALL_PIECE;
    pieces.push(joinsLast ? pieces.pop() + text : text);
    this.#length += text.length;
    while (this.#length - (pieces[0]?.length ?? Infinity) >= this.most) {
      this.#length -= pieces.shift()?.length ?? 0;
    }
  }

  get text(): string {
    return this.#pieces.join("").slice(-this.most);
  }
}

/** The end of some output as a person would read it. */
export function readableTail(output: string, most: number): string {
  return printable(output.replace(/\r+\n?/g, "\n"))
    .trim()
    .slice(-most);
}

/** The start and the end of a long text, saying how much is missing between them. */
export function abridged(text: string, most: number): string {
  if (text.length <= most) return text;
  const half = Math.floor(most / 2);
  const gap = `\n[${text.length - 2 * half} characters left out]\n`;
  return text.slice(0, half) + gap + text.slice(-half);
}
