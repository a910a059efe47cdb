import { CLOSING_TAG, FinalText } from "@/lib/agents/final-text";
import { LoopWatch } from "@/lib/agents/loops";
import { UNKNOWN_USAGE, type Usage } from "@/lib/agents/report";
import type { EventReader, Fact, Fault } from "@/lib/agents/streams/fact";
import { at, parseJson } from "@/lib/agents/streams/json";
import type { TranscriptEntry } from "@/lib/agents/transcript";
import { addUsage, usageSince } from "@/lib/agents/usage";

/** Events that carry screenshots run to a few megabytes. */
const LONGEST_EVENT = 16_000_000;
/** Left alone, Claude Code retries a refused login for three minutes. */
const MOST_REFUSALS = 3;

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
  readonly #loops: LoopWatch;
  #refusals = 0;
  #message = new FinalText();
  #line = "";
  #skippingLine = false;

  constructor(
    readEvent: EventReader | null,
    usedBefore: Usage = UNKNOWN_USAGE,
    loopDetection?: boolean | number,
  ) {
    this.#loops = new LoopWatch(loopDetection);
    this.#readEvent = readEvent;
    this.#usedBefore = usedBefore;
  }

  get isPlain(): boolean {
    return this.#readEvent === null;
  }

  /** The tool calls that it keeps repeating, if it does. */
  get loop(): string | null {
    return this.#loops.found;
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
    // A message of JSON-RPC has a method or an id.
    const isEvent = ["type", "method", "id"].some((key) => at(event, key) !== undefined);
    if (!isEvent) return [{ type: "output", text: `${line}\n` }];
    this.spoke = true;
    return this.#readEvent(event).flatMap((fact) => this.learn(fact));
  }

  #setMessage(text: string): void {
    this.#message = new FinalText();
    this.#message.add(text);
  }

  /** Takes one fact, and returns what belongs in the transcript. */
  learn(fact: Fact): TranscriptEntry[] {
    switch (fact.type) {
      case "session":
        this.session ??= fact.session || null;
        return [];
      case "session-usage":
        this.usage = usageSince(fact.usage, this.#usedBefore);
        return [];
      case "session-cost": {
        const { costUsd } = usageSince({ ...this.usage, costUsd: fact.costUsd }, this.#usedBefore);
        this.usage = { ...this.usage, costUsd };
        return [];
      }
      case "step-usage":
        if (fact.id && this.#countedSteps.has(fact.id)) return [];
        if (fact.id) this.#countedSteps.add(fact.id);
        this.usage = addUsage(this.usage, fact.usage);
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
      case "refused":
        this.#refusals += 1;
        if (this.#refusals >= MOST_REFUSALS) return this.learn({ ...fact, type: "hopeless" });
        return [{ type: "notice", text: `${fact.fault.message} It tries again.` }];
      case "heard":
        // What it said before is no answer to this.
        this.finished = false;
        this.#setMessage("");
        return [];
      case "text":
        if (fact.text.trim() === "") return [];
        this.worked = true;
        this.#setMessage(fact.text);
        return [fact];
      case "tool-call":
        this.worked = true;
        this.finished = false;
        this.#refusals = 0;
        this.#setMessage("");
        this.#loops.see(fact);
        return [fact];
      default:
        this.#loops.see(fact);
        return [fact];
    }
  }
}
