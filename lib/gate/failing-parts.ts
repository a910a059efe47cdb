import { printable } from "@/lib/printable";
import { counted } from "@/lib/words";

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

/** How test runners, compilers and linters begin to report a failure. */
const VERDICT = anyOf(
  /^\s*not ok \d+(?!.*# (TODO|SKIP))/, // TAP, as from node:test
  /^\s*[✖✕×✗●] (?!Console$)/, // node:test, jest, vitest
  /^\s*(--- )?FAIL\b|\bFAILED\b/, // go, jest, vitest, cargo, pytest
  /^ {2,}\d+\) \S/, // mocha
  /^_+ \S.* _+$/, // pytest
  /^---- .* stdout ----$|^error(\[\w+\])?: /, // cargo
  /^panic: |^\S+\.go:\d+:\d+: /, // go
  /\berror TS\d+: |:\d+: (fatal )?error: /, // tsc, C compilers, mypy
  /^\s+\d+:\d+\s+error\s/, // eslint
);

/** Tests that pass print such lines too, so these count only where there is no verdict. */
const COMPLAINT = /error\b|exception\b|\bfail(ed|ure)?\b|\bfatal\b|^Traceback/i;

/** A test that passed, or a warning. Either ends the report of a failure. */
const HARMLESS = anyOf(
  /^\s*([✓✔√] |ok\s|# Subtest: |(--- )?PASS\b|=== (RUN|PAUSE|CONT)\b)/,
  / \.\.\. ok$| PASSED\b/,
  /^warning: |^\s+\d+:\d+\s+warning\s|^=+ warnings summary/,
);

/** Stack frames inside the runtime or the test runner. */
const FOREIGN_FRAME = anyOf(
  /\(node:[\w/]+:\d+:\d+\)|^\s+at (node:|\/rustc\/|.*\/node_modules\/)/,
  /^\s+\d+: (__rustc|core|std|<fn\(\))/,
);

/** A linter names a file once, above all its messages. */
const FILE_HEADING = /^\S*\/\S+\.\w+$/;

const LONGEST_LINE = 400;
const LINES_BEFORE = 6;
const LINES_AFTER = 40;
const CLOSING_LINES = 12;

interface Line {
  number: number;
  text: string;
}

/** The earliest lines around a mark, since later failures often follow from the first. */
class Passages {
  readonly lines: Line[] = [];
  private before: Line[] = [];
  private heading: Line | null = null;
  private wanted = 0;

  constructor(
    private readonly mark: RegExp,
    private room: number,
  ) {}

  add(line: Line, isHarmless: boolean): void {
    if (this.room <= 0) return;
    if (isHarmless) {
      this.wanted = 0;
      this.before = [];
    } else if (this.mark.test(line.text)) {
      this.keep(...(this.heading ? [this.heading] : []), ...this.before, line);
      this.heading = null;
      this.before = [];
      this.wanted = LINES_AFTER;
    } else if (this.wanted > 0) {
      this.keep(line);
      this.wanted -= 1;
    } else if (FILE_HEADING.test(line.text)) {
      this.heading = line;
      this.before = [];
    } else {
      this.before = line.text === "" ? [] : [...this.before.slice(1 - LINES_BEFORE), line];
    }
  }

  private keep(...lines: Line[]): void {
    for (const line of lines) {
      if (this.room > 0) this.lines.push(line);
      this.room -= line.text.length + 1;
    }
  }
}

function lastThatFit(lines: Line[], room: number): Line[] {
  let length = 0;
  const tooEarly = lines.findLastIndex(({ text }) => {
    length += text.length + 1;
    return length > room;
  });
  return lines.slice(Math.min(tooEarly + 1, lines.length - 1));
}

/**
 * Picks what shows why a command failed, in about `most` characters: the first failures, and the
 * closing lines. Where it recognises no failure it gives the end. Its memory does not grow.
 */
export class FailingParts {
  private readonly verdicts: Passages;
  private readonly complaints: Passages;
  private ending: Line[] = [];
  private count = 0;
  private unfinished = "";
  /** Null once it is too long to show. */
  private whole: string | null = "";

  constructor(private readonly most: number) {
    this.verdicts = new Passages(VERDICT, most * 0.75);
    this.complaints = new Passages(COMPLAINT, most * 0.5);
  }

  add(output: string): void {
    const lines = (this.unfinished + output).split(/\r*\n|\r+(?=[^\r\n])/);
    this.unfinished = (lines.pop() ?? "").slice(0, 2 * this.most);
    for (const line of lines) this.addLine(line);
  }

  end(): { text: string; isWhole: boolean } {
    this.addLine(this.unfinished);
    if (this.whole !== null) return { text: this.whole.trim(), isWhole: true };
    const found = (this.verdicts.lines.length > 0 ? this.verdicts : this.complaints).lines;
    const closing =
      this.verdicts.lines.length > 0
        ? lastThatFit(this.ending.slice(-CLOSING_LINES), this.most * 0.25)
        : lastThatFit(this.ending, this.most * (found.length > 0 ? 0.5 : 1));
    const byNumber = new Map([...found, ...closing].map(({ number, text }) => [number, text]));
    let previous = 0;
    const shown = [...byNumber]
      .sort(([a], [b]) => a - b)
      .flatMap(([number, text]) => {
        const gap = number - previous - 1;
        previous = number;
        return gap > 0 ? [`[${counted(gap, "line")} left out]`, text] : [text];
      });
    return { text: shown.join("\n").trim(), isWhole: false };
  }

  private addLine(raw: string): void {
    const full = printable(raw).trimEnd();
    if (this.whole !== null) {
      this.whole = this.whole.length + full.length > this.most ? null : `${this.whole}${full}\n`;
    }
    const text = full.length > LONGEST_LINE ? `${full.slice(0, LONGEST_LINE)}…` : full;
    if (FOREIGN_FRAME.test(text)) return;
    this.count += 1;
    const line = { number: this.count, text };
    const isHarmless = HARMLESS.test(text);
    this.verdicts.add(line, isHarmless);
    this.complaints.add(line, isHarmless);
    this.ending.push(line);
    if (this.ending.length > 2 * this.most) this.ending = this.ending.slice(-this.most);
  }
}

export function failingParts(output: string, most: number): string {
  const parts = new FailingParts(most);
  parts.add(output);
  return parts.end().text;
}
