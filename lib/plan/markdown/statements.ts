import { isDoneStatus, isHeldStatus } from "../formats/fields";
import type { Document, Part, Span } from "./document";
import { isStruckOut, isTicked } from "./marks";

export interface Progress {
  done: boolean;
  held?: string;
}

const STATUS = /^[\s>*_+-]*status[*_\s]*:(.*)/i;
const NEEDS =
  /^[\s>*_+-]*(?:depends(?:[ _]on)?|dependencies|blocked[ _]by|prerequisites?)[*_\s]*:(.*)/i;
const TICK_AT_AN_END = /^[✅✓✔]|[✅✓✔]\ufe0f?[\s*]*(\(?(done|completed?)\)?[\s*]*)?$/iu;
const STATUS_AT_THE_END = /[([]([\p{L}' ]{4,20})[)\]][\s*]*$|\s[-–—]\s\**(\p{Lu}{4,20})\**$/u;

/** The value of the first line such as `**Status:** Done` or `- Depends on: Task 2`. */
function fieldIn({ lines, quoted }: Document, { line, end }: Span, field: RegExp): string | null {
  for (let each = line; each < end; each++) {
    const value = quoted.has(each) ? undefined : field.exec(lines[each] ?? "")?.[1];
    if (value !== undefined) return value.slice(0, 1000).replace(/[*`]/g, "").trim();
  }
  return null;
}

/** What a status line near the top says, without its signs and remarks. */
export function statusIn(document: Document, { line, end }: Span): string | null {
  const status = fieldIn(document, { line, end: Math.min(end, line + 12) }, STATUS);
  return status?.replace(/\(.*|[^\p{L}\s'’-]/gu, "").replace(/^[\s-]+|[\s-]+$/g, "") || null;
}

/** What a task says that it depends on, as written. */
export function needsIn(document: Document, span: Span): string | null {
  return fieldIn(document, span, NEEDS);
}

/** How far the task under a heading is: as the heading or a status line says, or else its boxes. */
export function progressOf(document: Document, heading: Part, boxes: readonly Part[]): Progress {
  if (heading.mark !== null) return { done: isTicked(heading) };
  if (TICK_AT_AN_END.test(heading.text)) return { done: true };
  if (isStruckOut(heading)) return { done: false, held: "struck out" };
  const [, bracketed, dashed] = STATUS_AT_THE_END.exec(heading.text) ?? [];
  const status = statusIn(document, { line: heading.line, end: boxes[0]?.line ?? heading.end });
  for (const word of [bracketed ?? dashed ?? "", status ?? ""]) {
    if (isDoneStatus(word)) return { done: true };
    if (isHeldStatus(word)) return { done: false, held: word.toLowerCase() };
  }
  return { done: status === null && boxes.length > 0 && boxes.every(isTicked) };
}
