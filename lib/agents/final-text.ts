import { Ending } from "./excerpt";

export const OPENING_TAG = "<orchestrator_result>";
export const CLOSING_TAG = "</orchestrator_result>";

/** More than the fixer is shown of a reviewer's last words. */
export const ALWAYS_KEPT = 64_000;
const LONGEST = 1_000_000;
const GLANCE = 200;

/**
 * The end of what an agent said. It reaches back as far as a million characters, but only to take
 * in a result block, so a flood of other output holds little memory.
 */
export class FinalText {
  readonly #ending = new Ending(ALWAYS_KEPT);
  /** Where the opening tags within reach are, counted from the very start. */
  #openings: number[] = [];
  #length = 0;
  #last = "";

  add(piece: string): void {
    // A tag may have begun in the piece before.
    const before = this.#last.slice(1 - OPENING_TAG.length);
    const text = before + piece;
    for (let at = text.indexOf(OPENING_TAG); at !== -1; at = text.indexOf(OPENING_TAG, at + 1)) {
      this.#openings.push(this.#length - before.length + at);
    }
    this.#length += piece.length;
    this.#last = (this.#last + piece.slice(-GLANCE)).slice(-GLANCE);

    const isInReach = (at: number): boolean => this.#length - at <= LONGEST;
    if (!isInReach(this.#openings[0] ?? this.#length)) {
      this.#openings = this.#openings.filter(isInReach);
    }
    this.#ending.most = Math.max(ALWAYS_KEPT, this.#length - (this.#openings[0] ?? this.#length));
    this.#ending.add(piece);
  }

  get text(): string {
    return this.#ending.text;
  }

  get endsWithBlock(): boolean {
    return this.#last.trimEnd().endsWith(CLOSING_TAG);
  }
}
