import type { Block } from "@/lib/markdown-outline";
import { faultAt, noteList, type Reading } from "../reading";
import { type Document, isAside, linesIn, type Span } from "./document";
import { isTicked } from "./marks";

const OPEN_BOX = /^\s*(?:[^\s\w[]\s*|\d+[.)]\s+)?\[[^\]xXP\d]?\][\s*\\]+(?=\S)/u;
const HAS_ID = /\][\s*\\]+(\[?T-?\d|\d+\.)/;
const TASK_HEADING = /^#+ [\s*]*(task|step) \d/i;

/**
 * Accounts for every open box that no agent will be given, so that none is lost in silence.
 * `taken` is what will run, and `knownMarks` are the marks that the format gives a meaning.
 */
export function reportLeftovers(
  document: Document,
  taken: readonly Span[],
  reading: Reading,
  knownMarks: readonly string[] = [],
): void {
  const { file, lines, quoted, boxes } = document;
  const takenLines = linesIn(taken);
  const boxLines = new Set(boxes.map(({ line }) => line));
  const unticked = boxes.filter((box) => !isTicked(box));
  const left = unticked.map(({ line }) => line);
  for (const [line, text] of lines.entries()) {
    if (boxLines.has(line) || quoted.has(line) || !OPEN_BOX.test(text)) continue;
    if (!HAS_ID.test(text)) left.push(line);
    else {
      const message =
        'This looks like a task, but Markdown does not read it as an item of a list. Start it with "- [ ] ", after a blank line.';
      reading.faults.push(faultAt({ file, line: line + 1 }, message));
    }
  }
  noteList(
    reading,
    "Some open boxes belong to no unfinished task, so they will not be built. Make a task of any that should be",
    left
      .filter((line) => !takenLines.has(line))
      .toSorted((a, b) => a - b)
      .map((line) => `line ${line + 1}`),
  );
  noteList(
    reading,
    "A box with an unknown mark counts as unfinished",
    unticked
      .filter((box) => box.mark && !knownMarks.includes(box.mark) && !isAside(box))
      .map(({ mark, line }) => `[${mark}] on line ${line + 1}`),
  );

  const last = document.blocks.at(-1);
  const isTask = (text: string): boolean => OPEN_BOX.test(text) || TASK_HEADING.test(text);
  if (last && isUnclosed(last, lines) && last.text.split("\n").some(isTask)) {
    const what = last.kind === "fence" ? "code fence" : "comment";
    const message = `This ${what} is never closed, so it hides the tasks below it.`;
    reading.faults.push(faultAt({ file, line: last.line + 1 }, message));
  }
}

function isUnclosed({ kind, end, text }: Block, lines: readonly string[]): boolean {
  if (kind === "comment") return !text.includes("-->");
  return kind === "fence" && !/^\s*(```|~~~)/.test(lines[end - 1] ?? "");
}
