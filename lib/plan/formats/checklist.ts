import { above, boxesUnder, type Document, isAside, type Part, textIn } from "../markdown/document";
import { isStruckOut, isTicked } from "../markdown/marks";
import { itemIdIn } from "../markdown/numbers";
import { readSections, type Section } from "../markdown/sections";
import type { PlanSelection } from "../plan";
import type { Reading } from "../reading";
import { paragraphs } from "./fields";
import { idFromWords } from "./ids";

/** A ticket's id, where a zero, a colon or bold type sets it apart from a name such as UTF-8. */
const TICKET = /^\s*(?:\*\*|\[)?([A-Z]{1,10}-(?:0\d{1,8}\b|\d{1,9}(?=:|\*\*|\])))/;
/** An empty box, or a hint such as "_(add tasks here)_". */
const PLACEHOLDER = /^\s*([_*]\([^()]*\)[_*])?$/;

/** The boxes that lie in no other box, and in no section about the plan. */
export function taskBoxes({ boxes }: Document): Part[] {
  return boxes.filter(
    (box) =>
      !PLACEHOLDER.test(box.text) &&
      !isAside(box) &&
      !above(box).some(({ kind }) => kind === "box"),
  );
}

/** A plain checklist: one node per outermost box, with the boxes under it as its steps. */
export function readChecklist(document: Document, { only = [] }: PlanSelection): Reading {
  const under = boxesUnder(document);
  const sectionOf = (part: Part): Section => {
    const [first = ""] = part.text.trim().split("\n", 1);
    const title = first.replaceAll("**", "");
    const details = textIn(document, { line: part.line + 1, end: part.end }, part.depth * 2 + 2);
    return {
      part,
      id: TICKET.exec(first)?.[1] ?? itemIdIn(first) ?? idFromWords(title),
      title,
      text: paragraphs(`# ${first}`, details),
      done: [part, ...(under.get(part) ?? [])].every(isTicked),
      held: isStruckOut(part) ? "struck out" : undefined,
    };
  };
  // The order of a list is only a guess at what its items need, so a choice brings no others.
  const chosen = new Set(only.flatMap((ids) => ids.toLowerCase().split(",")));
  return readSections(
    document,
    taskBoxes(document),
    sectionOf,
    (id) => only.length === 0 || chosen.has(id.toLowerCase()),
  );
}
