import { abridged } from "@/lib/agents/excerpt";
import type { TranscriptEntry } from "@/lib/agents/transcript";
import { firstLine } from "@/lib/words";

const LONGEST_CYCLE = 4;
/** How often a cycle may come round with the same results, and with any. */
const MOST_ROUNDS = { unchanged: 8, any: 25 };
const COMPARED_CHARACTERS = 4000;
/** Waiting for a long job is the same call over and over too. */
const WAITING = /\bsleep \d|^(BashOutput|TaskOutput|Monitor)\b/;

interface Step {
  label: string;
  call: string;
  output: string;
}

function goesRound(steps: Step[], length: number, rounds: number, by: (keyof Step)[]): boolean {
  const recent = steps.slice(-length * rounds);
  return (
    recent.length === length * rounds &&
    recent.every((step, index) => by.every((key) => step[key] === recent[index % length]?.[key]))
  );
}

/** Notices an agent that makes one tool call, or a short cycle of them, over and over. */
export class LoopWatch {
  /** The calls of the cycle, in words, once there is one. */
  found: string | null = null;
  readonly #open = new Map<string, Omit<Step, "output">>();
  readonly #mostRounds: typeof MOST_ROUNDS | null;
  #steps: Step[] = [];

  /** `detection` is the setting `loopDetection`. */
  constructor(detection: boolean | number = true) {
    if (typeof detection === "number") this.#mostRounds = { unchanged: detection, any: detection };
    else this.#mostRounds = detection ? MOST_ROUNDS : null;
  }

  see(entry: TranscriptEntry): void {
    const most = this.#mostRounds;
    if (!most) return;
    if (entry.type === "tool-call") {
      const label = firstLine(`${entry.name} ${entry.summary}`, 80);
      this.#open.set(entry.id, { label, call: `${entry.name} ${entry.summary} ${entry.input}` });
    }
    const call = entry.type === "tool-result" && this.#open.get(entry.id);
    if (!call) return;
    this.#open.delete(entry.id);
    const step = { ...call, output: abridged(entry.output, COMPARED_CHARACTERS) };
    const earlier = WAITING.test(call.call) ? [] : this.#steps;
    this.#steps = [...earlier, step].slice(-LONGEST_CYCLE * most.any);
    for (let length = 1; length <= LONGEST_CYCLE && this.found === null; length += 1) {
      const isLoop =
        goesRound(this.#steps, length, most.unchanged, ["call", "output"]) ||
        goesRound(this.#steps, length, most.any, ["call"]);
      const labels = this.#steps.slice(-length).map(({ label }) => label);
      if (isLoop) this.found = labels.join(", then ");
    }
  }
}
