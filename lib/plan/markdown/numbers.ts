import { above, type Document, isAside, type Part } from "./document";

/** A task's number, with the star of an optional task before or after it, and cc-sdd's (P). */
const HEAD =
  /^(?<star>\\?\*(?!\*))?\s*(?:\p{Extended_Pictographic}\ufe0f?\s*)?(?:\*\*|[`[])?(?<word>task\s+)?(?<number>\d{1,9}(?:[a-z]?\.\d{1,9}){0,9}[a-z]?)\\?(?<stop>[.:)\]`、：])?(?<lateStar>\\?\*(?!\*))?(?:\*\*)?:?(?:\s+|$|(?<=[、：]))(?<parallel>\(P\)\s*)?/iu;

export interface Numbered {
  number: string;
  title: string;
  optional: boolean;
  parallel: boolean;
  /** "Task 2" and "2." can only be labels, while a bare 2 may be a quantity. */
  isLabel: boolean;
}

export function numberedIn(text: string): Numbered | null {
  const head = HEAD.exec(text);
  if (!head?.groups) return null;
  const { star, word, number = "", stop, lateStar, parallel } = head.groups;
  const title = text.slice(head[0].length).split("\n", 1)[0]?.trim() ?? "";
  return {
    number,
    title: head[0].includes("**") ? title.replace("**", "") : title,
    optional: Boolean(star ?? lateStar),
    parallel: Boolean(parallel),
    isLabel: Boolean(word ?? star ?? lateStar ?? parallel) || /[.:)、：]/.test(stop ?? ""),
  };
}

function majorOf({ number }: Numbered): number {
  return Number.parseInt(number, 10);
}

/** As in "404 page", "1.5 seconds" and "3D view". */
function readsAsQuantity({ number, title, isLabel }: Numbered): boolean {
  return !isLabel && (/^\p{Ll}/u.test(title) || /^(\d{3,}|\d+[A-Z])$/.test(number));
}

/**
 * The numbered headings, and the boxes whose number is a task's. A box may also start with a
 * quantity, or number the steps of the task that it lies in.
 */
export function numberedParts({ parts, boxes }: Document): Map<Part, Numbered> {
  const found = new Map<Part, Numbered>();
  const allNumbered = boxes.every((box) => box.depth > 0 || numberedIn(box.text));
  /** The tasks and sections whose boxes are numbered as steps or criteria. */
  const withSteps = new Set<Part | null>();
  let last = 0;

  const isTask = (box: Part, own: Numbered): boolean => {
    const major = majorOf(own);
    const outer = above(box).find((each) => each.kind === "box" && found.has(each));
    if (own.number.includes(".")) {
      if (!readsAsQuantity(own)) return true;
      if (outer) return major === last;
      return major === last || (!isAside(box) && (allNumbered || own.number.endsWith(".1")));
    }
    if (outer || isAside(box)) {
      const goesOn = own.isLabel && last > 0 && major > last && !withSteps.has(box.parent);
      if (!goesOn && own.isLabel) withSteps.add(box.parent);
      return goesOn;
    }
    return !readsAsQuantity(own) || allNumbered || major === last + 1;
  };
  for (const part of parts) {
    const own = numberedIn(part.text);
    if (!own || (part.kind === "box" && !isTask(part, own))) continue;
    found.set(part, own);
    last = majorOf(own);
  }
  return found;
}

/** spec-kit's id as its template writes it. */
const PLAIN_ITEM_ID = /^[\s*]*\[?T(\d+[a-z]?(?:\.\d+)*)/i;
/** The same after a tag or a sign, in code, or as T-001 and TASK-001. */
const DRIFTED_ITEM_ID =
  /^(?:[^\p{L}\p{N}[]|\[[^\]\n]{1,12}\]|task\s){0,12}?\[?((?:T|TASK)[-_]?\d{2,}[a-z]?(?:\.\d+)*)/iu;

export function plainItemIdIn(text: string): string | null {
  const digits = PLAIN_ITEM_ID.exec(text)?.[1];
  return digits === undefined ? null : `T${digits}`;
}

/** An id such as T012, however it is spelt. */
export function itemIdIn(text: string): string | null {
  return plainItemIdIn(text) ?? DRIFTED_ITEM_ID.exec(text)?.[1] ?? null;
}
