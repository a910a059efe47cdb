import stripAnsi from "strip-ansi";
import { type Block, type Outline, outlineOf, quotedLines } from "@/lib/markdown-outline";
import { MOST_BOXES } from "../limits";
import type { PlanFile } from "../reading";
import { boxIn, headingBoxIn } from "./marks";

/** A heading or a list item. Lines count from 0, and `end` is the first line after all it holds. */
export interface Part {
  kind: "heading" | "box" | "bullet";
  line: number;
  end: number;
  /** A heading's level, or the number of list items that an item lies in. */
  depth: number;
  /** What stands in its check box, or null when it has none. */
  mark: string | null;
  /** Its first paragraph, without the box. */
  text: string;
  /** The item or heading that it stands under. */
  parent: Part | null;
}

export type Span = Pick<Part, "line" | "end">;

/** A Markdown plan as every format sees it. */
export interface Document {
  file: string;
  /** With one spelling for bullets, boxes and indents. Code is left as it is. */
  lines: string[];
  blocks: Block[];
  /** The lines that are code or commented out. */
  quoted: ReadonlySet<number>;
  /** The headings and boxes, in file order. Plain bullets are only reached as parents. */
  parts: Part[];
  headings: Part[];
  boxes: Part[];
}

/** People mean these as boxes, though Markdown sees no list item in `-[ ]`, `• [ ]` or `[ ]`. */
const LOOSE_BOX = /^([^\S\n]*)(?:[-*+]|[•◦▪·–—][^\S\n]*)?(?=\[[ xX~/-]\][ *\\]+\S)/gm;
/** Markdown reads no list between such a line and the next blank one. */
const FOLD = /^[^\S\n]*<\/?(?:details|summary)\b.*$/gim;

/** A file is first looked at to tell its format, and then read. */
const documents = new WeakMap<PlanFile, Document | null>();

/** Null when the file is past the limits. */
export function documentOf(file: PlanFile): Document | null {
  if (!documents.has(file)) documents.set(file, parse(file));
  return documents.get(file) ?? null;
}

function parse({ path: file, text: saved }: PlanFile): Document | null {
  // A plan that was copied from a terminal keeps its colours, which would hide boxes and headings.
  const text = stripAnsi(saved);
  if (text.split(/\[[ xX]\]/, MOST_BOXES + 2).length > MOST_BOXES + 1) return null;
  const mended = outlineOf(text.replace(LOOSE_BOX, "$1- ").replace(FOLD, ""));
  if (!mended) return null;
  const outline = { blocks: mended.blocks, lines: text.split("\n") };
  const quoted = quotedLines(outline);
  const parts = partsOf(outline).filter(({ kind }) => kind !== "bullet");
  return {
    file,
    lines: tidyLines(outline, quoted),
    blocks: outline.blocks,
    quoted,
    parts,
    headings: parts.filter(({ kind }) => kind === "heading"),
    boxes: parts.filter(({ kind }) => kind === "box"),
  };
}

function partsOf({ blocks, lines }: Outline): Part[] {
  const parts: Part[] = [];
  let parent: Part | null = null;
  for (const { kind, line, end, depth, level, text } of blocks) {
    const isHeading = kind === "heading" && depth === 0;
    if (!isHeading && kind !== "item") continue;
    while (parent && (parent.end <= line || (isHeading && parent.depth >= level))) {
      parent.end = Math.min(parent.end, line);
      parent = parent.parent;
    }
    const box = isHeading ? headingBoxIn(text) : boxIn(text);
    const shared = { line, mark: box?.mark ?? null, text: box?.text ?? text };
    const part: Part = isHeading
      ? { ...shared, kind: "heading", end: lines.length, depth: level, parent }
      : { ...shared, kind: box ? "box" : "bullet", end, depth, parent };
    parts.push(part);
    parent = part;
  }
  return parts;
}

function tidyLines(outline: Outline, quoted: ReadonlySet<number>): string[] {
  const lines = outline.lines.map((line, number) =>
    quoted.has(number) ? line : line.replaceAll("\u00a0", " ").trimEnd(),
  );
  for (const { kind, line, end, depth, text } of outline.blocks) {
    if (kind !== "item" && kind !== "paragraph") continue;
    const isItem = kind === "item";
    const last = isItem ? line + text.split("\n").length : end;
    for (let each = line; each < last; each++) {
      const bare = lines[each]?.trimStart() ?? "";
      lines[each] =
        isItem && each === line
          ? "  ".repeat(depth) + bare.replace(/^[-*+]\s+/, "- ").replace(/^- \[X\]/, "- [x]")
          : "  ".repeat(isItem ? depth + 1 : depth) + bare;
    }
  }
  return lines;
}

/** What a part stands under, the nearest first. */
export function above(part: Part): Part[] {
  return part.parent ? [part.parent, ...above(part.parent)] : [];
}

/** The boxes that stand under each part, at any depth. */
export function boxesUnder({ boxes }: Document): Map<Part, Part[]> {
  const under = new Map<Part, Part[]>();
  for (const box of boxes) {
    for (const part of above(box)) if (!under.get(part)?.push(box)) under.set(part, [box]);
  }
  return under;
}

/** The text of some lines, less `indent` spaces and the rule that parts them from the next. */
export function textIn({ lines }: Document, { line, end }: Span, indent = 0): string {
  return lines
    .slice(line, end)
    .join("\n")
    .replace(new RegExp(`^ {0,${indent}}`, "gm"), "")
    .trim()
    .replace(/(^|\n)-{3,}$/, "")
    .trimEnd();
}

export function linesIn(spans: readonly Span[]): Set<number> {
  const lines = new Set<number>();
  for (const { line, end } of spans) for (let each = line; each < end; each++) lines.add(each);
  return lines;
}

const ASIDE =
  /^[^\p{L}]*((acceptance|success|exit|completion) (criteria|metrics)|definition of done|(status )?legend|open questions|out of scope|non-goals|not doing|examples?$|template$)/iu;

/** Whether it lies in a section that judges or explains the work, and so holds no tasks. */
export function isAside(part: Part): boolean {
  return [part, ...above(part)].some(({ kind, text }) => kind === "heading" && ASIDE.test(text));
}
