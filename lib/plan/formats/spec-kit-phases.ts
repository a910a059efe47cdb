import {
  above,
  boxesUnder,
  type Document,
  isAside,
  type Part,
  type Span,
} from "../markdown/document";
import { isStruckOut, isTicked } from "../markdown/marks";
import { itemIdIn, plainItemIdIn } from "../markdown/numbers";
import { progressOf } from "../markdown/statements";
import type { TaskId } from "../plan";

const PHASE = /^\W*phase\s+(\d+(?:\.\d+)*[a-z]?|[a-z])\b/i;
const ABOUT_THE_PLAN = /\b(examples?|parallel|dependencies|summary|strategy|format)\b/i;

/** A box or a heading with an id such as T012. */
interface Item {
  id: string;
  part: Part;
  done: boolean;
}

export interface Phase extends Span {
  id: TaskId;
  /** Null for what stands under no heading. */
  heading: Part | null;
  items: Item[];
  done: boolean;
}

export function phaseNumberOf(heading: Part | null): string | null {
  return PHASE.exec(heading?.text ?? "")?.[1]?.toLowerCase() ?? null;
}

export function isSkipped({ mark }: Part): boolean {
  return mark === "~";
}

/** The phases in file order, and the examples and summaries that only repeat their items. */
export function phasesOf(document: Document): { phases: Phase[]; repeats: Part[] } {
  const named = namedPhases(document);
  const ownerOf = (part: Part): Part | null => {
    const headings = [part, ...above(part)].filter(({ kind }) => kind === "heading");
    const outermost = headings.findLast(({ depth }) => depth > 1);
    return headings.findLast((heading) => named.has(heading)) ?? outermost ?? null;
  };
  const under = boxesUnder(document);
  const items = itemsOf(document, under);
  const groups = new Map<Part | null, Item[]>();
  for (const item of items) {
    const owner = ownerOf(item.part);
    if (!groups.get(owner)?.push(item)) groups.set(owner, [item]);
  }
  const repeats = dropRepeats(groups, named);

  // A phase that was added by hand has boxes but no ids.
  const numbers = new Set([...groups.keys()].map(phaseNumberOf));
  for (const heading of named) {
    const isNew = !numbers.has(phaseNumberOf(heading)) && ownerOf(heading) === heading;
    if (isNew && under.has(heading) && !isAside(heading)) groups.set(heading, []);
  }
  const itemParts = new Set(items.map(({ part }) => part));
  const isOpenExtra = (box: Part): boolean =>
    !(isTicked(box) || isSkipped(box) || isStruckOut(box) || isAside(box)) &&
    ![box, ...above(box)].some((part) => itemParts.has(part));

  const taken = new Set<TaskId>();
  const phases = [...groups]
    .toSorted(([a], [b]) => (a?.line ?? -1) - (b?.line ?? -1))
    .map(([heading, items]): Phase => {
      const id = idOfPhase(heading, items, taken);
      taken.add(id);
      const { line, end } = heading ?? {
        line: items[0]?.part.line ?? 0,
        end: items.at(-1)?.part.end ?? 0,
      };
      const extras = (heading && under.get(heading)) ?? [];
      const done = items.every((item) => item.done) && !extras.some(isOpenExtra);
      return { id, heading, line, end, items, done };
    });
  return { phases, repeats };
}

/** The headings that are phases by name, and not ones quoted in an example. */
function namedPhases({ headings }: Document): Set<Part> {
  const isQuoted = (heading: Part): boolean =>
    above(heading).some(({ depth, text }) => depth > 1 && ABOUT_THE_PLAN.test(text));
  const named = new Set(headings.filter((each) => phaseNumberOf(each) && !isQuoted(each)));
  // A title that names a phase is not one itself when it has phases under it.
  for (const title of [...named].flatMap(above)) if (title.depth === 1) named.delete(title);
  return named;
}

function itemsOf(document: Document, under: ReadonlyMap<Part, Part[]>): Item[] {
  const inBoxes = new Set(document.boxes.map(({ text }) => itemIdIn(text)));
  return document.parts.flatMap((part) => {
    const id = itemIdIn(part.text);
    if (id === null) return [];
    if (part.kind === "box") {
      const isDropped = isSkipped(part) || (isStruckOut(part) && !plainItemIdIn(part.text));
      return { id, part, done: isTicked(part) || isDropped };
    }
    const boxes = under.get(part) ?? [];
    // Beside boxes that have ids, such a heading only groups or describes them.
    if (inBoxes.has(id) || boxes.some(({ text }) => itemIdIn(text))) return [];
    return { id, part, done: isSkipped(part) || progressOf(document, part, boxes).done };
  });
}

function dropRepeats(groups: Map<Part | null, Item[]>, named: ReadonlySet<Part>): Part[] {
  const asides = new Set(
    [...groups.keys()].filter((each) => each && !named.has(each) && ABOUT_THE_PLAN.test(each.text)),
  );
  const real = new Set(
    [...groups].flatMap(([heading, items]) =>
      asides.has(heading) ? [] : items.map(({ id }) => id),
    ),
  );
  return [...asides].flatMap((heading) => {
    const items = groups.get(heading) ?? [];
    const repeated = items.filter(({ id }) => real.has(id));
    const isWork = ({ id, part }: Item): boolean => !real.has(id) && !!plainItemIdIn(part.text);
    if (repeated.length === 0 || items.some(isWork)) return [];
    groups.delete(heading);
    return repeated.map(({ part }) => part);
  });
}

/** A phase is called by its number, or by its first item when it has no number of its own. */
function idOfPhase(
  heading: Part | null,
  items: readonly Item[],
  taken: ReadonlySet<TaskId>,
): TaskId {
  const number = phaseNumberOf(heading);
  if (number !== null && !taken.has(`phase-${number}`)) return `phase-${number}`;
  // Stored runs know such a phase by its first box that follows the template.
  const first = items.find(({ part }) => part.kind === "box" && plainItemIdIn(part.text));
  return `phase-${(first ?? items[0])?.id ?? number}`;
}
