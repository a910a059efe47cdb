import { CLOSING_TAG, FinalText } from "@/lib/agents/final-text";
import { UNKNOWN_USAGE, type Usage } from "@/lib/agents/report";
import type { EventReader, Fact, Fault } from "@/lib/agents/streams/fact";
import { at, parseJson, total } from "@/lib/agents/streams/json";
import type { TranscriptEntry } from "@/lib/agents/transcript";

/** Events that carry screenshots run to a few megabytes. */
const LONGEST_EVENT = 16_000_000;

function combine(
  a: Usage,
  b: Usage,
  each: (a: number | null, b: number | null) => number | null,
): Usage {
  return {
    inputTokens: each(a.inputTokens, b.inputTokens),
    outputTokens: each(a.outputTokens, b.outputTokens),
    costUsd: each(a.costUsd, b.costUsd),
  };
}

/** A total below the earlier one was counted afresh. */
function since(now: number | null, before: number | null): number | null {
  return now === null || before === null || now < before ? now : now - before;
}

/** What an agent's stdout has told us so far. Without an event reader, it is all final text. */
export class Progress {
  session: string | null = null;
  usage: Usage = UNKNOWN_USAGE;
  /** It has printed an event, or anything at all for a plain program. */
  spoke = false;
  /** The model has answered or called a tool. */
  worked = false;
  /** Its good terminal event has come, and nothing has taken it back. */
  finished = false;
  fault: Fault | null = null;
  hopeless = false;
  limit: { resetsAt: number | null } | null = null;

  readonly #readEvent: EventReader | null;
  readonly #usedBefore: Usage;
  readonly #countedSteps = new Set<string>();
  #message = new FinalText();
  #line = "";
  #skippingLine = false;

  constructor(readEvent: EventReader | null, usedBefore: Usage = UNKNOWN_USAGE) {
    this.#readEvent = readEvent;
    this.#usedBefore = usedBefore;
  }

  get finalText(): string {
    return this.#message.text;
  }

  /** It has said its last word, though its process may not have ended yet. */
  get concluded(): boolean {
    return !this.fault && (this.finished || this.#message.endsWithBlock);
  }

  /** A turn that ends without a result may be waiting on a background job, and is not over. */
  get isOver(): boolean {
    return this.fault !== null || (this.finished && this.finalText.includes(CLOSING_TAG));
  }

  /** Takes a piece of stdout, and returns what belongs in the transcript. */
  read(piece: string): TranscriptEntry[] {
    if (!this.#readEvent) {
      this.spoke = true;
      this.#message.add(piece);
      return [{ type: "output", text: piece }];
    }
    const entries: TranscriptEntry[] = [];
    for (const [index, part] of piece.split("\n").entries()) {
      if (index > 0) entries.push(...this.endLine());
      this.#skippingLine ||= this.#line.length + part.length > LONGEST_EVENT;
      this.#line = this.#skippingLine ? "" : this.#line + part;
    }
    return entries;
  }

  /** Also called when stdout closes, for a last line that has no line break. */
  endLine(): TranscriptEntry[] {
    const line = this.#line;
    this.#line = "";
    if (this.#skippingLine) {
      this.#skippingLine = false;
      return [{ type: "notice", text: "An event of more than 16 MB was left out." }];
    }
    if (!this.#readEvent || line.trim() === "") return [];
    const event = line.trimStart().startsWith("{") ? parseJson(line) : undefined;
    if (at(event, "type") === undefined) return [{ type: "output", text: `${line}\n` }];
    this.spoke = true;
    return this.#readEvent(event).flatMap((fact) => this.#learn(fact));
  }

  #setMessage(text: string): void {
    this.#message = new FinalText();
    this.#message.add(text);
  }

  #learn(fact: Fact): TranscriptEntry[] {
    switch (fact.type) {
      case "session":
        this.session ??= fact.session || null;
        return [];
      case "session-usage":
        this.usage = combine(fact.usage, this.#usedBefore, since);
        return [];
      case "step-usage":
        if (fact.id && this.#countedSteps.has(fact.id)) return [];
        if (fact.id) this.#countedSteps.add(fact.id);
        this.usage = combine(this.usage, fact.usage, (a, b) => total([a, b]));
        return [];
      case "limit-reached":
        this.limit = { resetsAt: fact.resetsAt };
        return [];
      case "finished":
        if (fact.text) this.#setMessage(fact.text);
        this.finished = true;
        return [];
      case "failed":
      case "hopeless":
        if (!this.hopeless) this.fault = fact.fault;
        this.hopeless ||= fact.type === "hopeless";
        return [];
      case "text":
        if (fact.text.trim() === "") return [];
        this.worked = true;
        this.#setMessage(fact.text);
        return [fact];
      case "tool-call":
        this.worked = true;
        this.finished = false;
        this.#setMessage("");
        return [fact];
      default:
        return [fact];
    }
  }
}
