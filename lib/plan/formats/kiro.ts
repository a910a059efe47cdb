import { MOST_TASK_BYTES, MOST_TASKS, TOO_MANY_TASKS } from "../limits";
import {
  boxesUnder,
  type Document,
  isAside,
  type Part,
  type Span,
  textIn,
} from "../markdown/document";
import { reportLeftovers } from "../markdown/leftovers";
import { isTicked } from "../markdown/marks";
import { type Numbered, numberedParts } from "../markdown/numbers";
import { progressOf } from "../markdown/statements";
import { noteList, type Reading, readingOf, unreadable } from "../reading";
import { CONTEXT, paragraphs, section, taskOf } from "./fields";
import { renameRepeats } from "./ids";
import { isWaves, type Leaf, orderLeaves } from "./kiro-order";

/** Kiro writes `[-]` for a task that has started, and `[~]` for one that is queued. */
const UNFINISHED_MARKS = ["-", "~"];

/** A numbered check box or a numbered heading, up to the next one. */
interface Item extends Numbered, Span {
  part: Part;
  details: string;
  /** The numbers that it says it depends on. */
  needs: string[];
  done: boolean;
  ancestors: Item[];
  children: Item[];
}

/** Kiro, cc-sdd and OpenSpec: one node per leaf, with its parents' text as context. */
export function readKiro(document: Document): Reading {
  const { file } = document;
  const items = itemsOf(document);
  const work = workAmong(items, document);
  if (work.length > MOST_TASKS) return unreadable(file, null, TOO_MANY_TASKS);

  const notes = notesOf(document, items);
  const described = new Map(
    items.filter(({ part }) => part.kind === "heading").map((item) => [item.number, item]),
  );
  const leaves = work.map((item) => leafOf(item, described.get(item.number), notes, file));
  const reading = readingOf({ entries: leaves.map(({ entry }) => entry) });
  renameRepeats(reading.entries, reading);
  orderLeaves(leaves, document.blocks, file, reading);

  const openIds = (which: (leaf: Leaf) => boolean): string[] =>
    leaves.filter((leaf) => !leaf.entry.task.done && which(leaf)).map(({ entry }) => entry.task.id);
  noteList(
    reading,
    "Optional tasks run too; tick one to leave it out",
    openIds(({ optional }) => optional),
  );
  noteList(
    reading,
    "Checkpoints start no agent and ask nobody. Each waits for the tasks above it, which pass the gate as they land",
    openIds(({ checkpoint }) => checkpoint),
  );
  const built = work.filter((item) => !item.done && !isCheckpoint(item));
  const heads = items.map(({ line }) => ({ line, end: line + 1 }));
  reportLeftovers(document, [...built, ...heads], reading, UNFINISHED_MARKS);
  return reading;
}

/** The numbers give the tree, since children are not always indented. */
function itemsOf(document: Document): Item[] {
  const numbered = [...numberedParts(document)];
  const breaks = [...document.headings, ...document.blocks.filter(isWaves)];
  const stops = [...breaks, ...numbered.map(([part]) => part)]
    .map(({ line }) => line)
    .toSorted((a, b) => a - b);
  const nextStop = new Map(stops.map((line, index) => [line, stops[index + 1]]));
  const byNumber = new Map<string, Item>();
  return numbered.map(([part, head]) => {
    const { line } = part;
    const end = nextStop.get(line) ?? document.lines.length;
    const indent = part.kind === "heading" ? 0 : part.depth * 2 + 2;
    const details = textIn(document, { line: line + 1, end }, indent);
    const parent = byNumber.get(head.number.replace(/\.?[^.]*$/, ""));
    const item: Item = {
      ...head,
      part,
      line,
      end,
      details,
      needs: writtenNeeds(details.slice(0, MOST_TASK_BYTES)),
      done: isTicked(part),
      ancestors: parent ? [...parent.ancestors, parent] : [],
      children: [],
    };
    parent?.children.push(item);
    byNumber.set(item.number, item);
    return item;
  });
}

function workAmong(items: readonly Item[], document: Document): Item[] {
  const under = boxesUnder(document);
  const numbers = new Set(items.flatMap(({ part, number }) => (part.kind === "box" ? number : [])));
  return items.flatMap((item, index) => {
    const { part, children, details } = item;
    if (part.kind === "box") {
      // A parent whose children are only optional tests describes the work itself.
      const isOwnWork = children.every(({ optional }) => optional) && /^- (?![_*])/m.test(details);
      return children.length === 0 || isOwnWork ? item : [];
    }
    // A heading stands in for a box when it has boxes and no numbered task takes them.
    const boxes = under.get(part) ?? [];
    const holdsTasks = children.length > 0 || (items[index + 1]?.line ?? part.end) < part.end;
    if (holdsTasks || numbers.has(item.number) || isAside(part)) return [];
    if (part.mark === null && boxes.length === 0) return [];
    return {
      ...item,
      end: part.end,
      details: textIn(document, { line: part.line + 1, end: part.end }),
      done: progressOf(document, part, boxes).done,
    };
  });
}

function isCheckpoint({ title, details }: Item): boolean {
  return (
    /^(final |last )?checkpoint( \d+)?\s*($|[-–—:(])/i.test(title) ||
    (/\bcheckpoint\b/i.test(title) && /ensure all tests pass/i.test(details))
  );
}

/** The plan's closing notes hold conventions that every task should follow. */
function notesOf({ headings, lines }: Document, items: readonly Item[]): string {
  const start = headings.find(({ text }) => /^notes$/i.test(text))?.line;
  if (start === undefined) return "";
  const [heading, item] = [headings, items].map(
    (spans: readonly Span[]) => spans.find(({ line }) => line > start)?.line,
  );
  const end = Math.min(heading ?? lines.length, item ?? lines.length);
  return section(
    `${CONTEXT}, the notes for the whole plan`,
    lines.slice(start + 1, end).join("\n"),
  );
}

/** `heading` has the same number. Some files list their boxes first and describe each below. */
function leafOf(item: Item, heading: Item | undefined, notes: string, file: string): Leaf {
  const { number, title, details, ancestors, optional, parallel } = item;
  const context = ancestors.map((parent) =>
    paragraphs(
      `${CONTEXT}, it is one part of task ${parent.number}: ${parent.title}`,
      parent.details,
    ),
  );
  const description =
    heading && heading.part !== item.part && heading.title === title ? heading.details : "";
  const content = paragraphs(
    `# ${number} ${title}`,
    details,
    section(`${CONTEXT}, what the plan says about this task`, description),
    ...context,
    notes,
  );
  const task = taskOf(number, title, content, [], item.done);
  const checkpoint = isCheckpoint(item);
  return {
    entry: {
      task: checkpoint ? { ...task, readOnly: true, command: "true" } : task,
      place: { file, line: item.line + 1 },
      aliases: ancestors.map((parent) => parent.number),
    },
    number,
    checkpoint,
    optional,
    parallel,
    needs: [...ancestors, item].flatMap(({ needs }) => needs),
  };
}

/** cc-sdd's `_Depends: 1.2, 2.3_`. The numbers after `_Requirements:` are not tasks. */
function writtenNeeds(details: string): string[] {
  const clauses = details.matchAll(
    /(?:^- |[_*])depend(?:s(?:[ _]on)?|encies)\*{0,2}:\*{0,2}([^_*(\n]*)/gim,
  );
  const numbers = [...clauses]
    .map(([, list = ""]) => list.split(/[\s,]+/).filter((word) => !/^(|and|tasks?)$/i.test(word)))
    .filter((words) => /^\d/.test(words[0] ?? ""))
    .flatMap((words) => words.flatMap((word) => /^\d+(?:\.\d+)*/.exec(word)?.[0] ?? []));
  return [...new Set(numbers)];
}
