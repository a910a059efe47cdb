import { indentOf, MARKDOWN_TOO_BIG, type Outline, outlineOf } from "@/lib/markdown-outline";
import { ok, type Result, refuse } from "@/lib/refusal";

const MARKER = /^\s*(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$)/;
const BOX = /^\[([ xX])\](?:\s+|$)/;

const NUMBERED = /^\s*\d/;
const FRONT_MATTER = /^---[ \t]*\n[\w-]+:.*?\n---[ \t]*(?=\n|$)/s;

/** The lines of each top-level entry. One in a quotation is someone else's. */
function entriesOf({ blocks, lines }: Outline): string[][] {
  const entries: string[][] = [];
  let lastEnd = -1;
  for (const { kind, depth, line, end } of blocks) {
    const own = kind === "item" && depth === 0 ? lines.slice(line, end) : [];
    const [first = ""] = own;
    if (!MARKER.test(first)) continue;
    const last = entries.at(-1);
    const [above = ""] = last ?? [];
    // Markdown wants three spaces under "1. ", but people who type two mean the same.
    const isUnderNumber = NUMBERED.test(above) && !NUMBERED.test(first) && line === lastEnd;
    if (isUnderNumber && indentOf(first) > indentOf(above)) last?.push(...own);
    else entries.push(own);
    lastEnd = end;
  }
  return entries;
}

/** The top-level items of a Markdown list, each with all that is nested in it. Ticked ones are done. */
export function textsInList(markdown: string, name: string): Result<string[]> {
  const outline = outlineOf(markdown.replace(FRONT_MATTER, ""));
  if (!outline) return refuse("too-big", `${name}: ${MARKDOWN_TOO_BIG}`, "Split the list.");
  const entries = entriesOf(outline).map(([first = "", ...rest]) => {
    const marker = MARKER.exec(first)?.[0] ?? "";
    const indent = new RegExp(`^(?: {1,${Math.max(marker.length, 1)}}|\\t)`);
    const lines = [first.slice(marker.length), ...rest.map((each) => each.replace(indent, ""))];
    return lines.join("\n").trim();
  });
  const open = entries.filter((entry) => !/x/i.test(BOX.exec(entry)?.[1] ?? ""));
  const texts = open.map((entry) => entry.replace(BOX, "")).filter((text) => text !== "");
  if (texts.length > 0) return ok(texts);
  return open.length < entries.length
    ? refuse("nothing-to-do", `Every item of ${name} is ticked.`, "Untick those to build.")
    : refuse("no-list", `${name} has no Markdown list.`, 'Begin each item with "- " or "1. ".');
}
