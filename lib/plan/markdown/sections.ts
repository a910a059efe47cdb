import { CONTEXT, paragraphs, section, taskOf } from "../formats/fields";
import { renameRepeats } from "../formats/ids";
import { runInOrder } from "../formats/order";
import { MOST_DEPENDENCIES, MOST_TASKS, TOO_MANY_DEPENDENCIES, TOO_MANY_TASKS } from "../limits";
import type { TaskId } from "../plan";
import { type Entry, noteList, type Reading, readingOf, unreadable } from "../reading";
import { above, type Document, linesIn, type Part } from "./document";
import { reportLeftovers } from "./leftovers";
import { needsIn, type Progress } from "./statements";

/** A heading or a box that is a task, with all that stands under it. */
export interface Section extends Progress {
  part: Part;
  id: TaskId;
  title: string;
  text: string;
}

const MOST_CONTEXT = 50_000;
const MOST_CONTEXT_IN_ALL = 10_000_000;

const NOTHING = /^(none|nothing|no\b|n\/a|\[\]$|[-–—]*$)/i;
const ID = String.raw`(?:[a-z]+[-_]?)?\d+(?:\.\d+)*[a-z]?`;
const ID_OR_RANGE = new RegExp(
  String.raw`\b(${ID})(?:\s*(?:[-–—]|\.\.|to|through)\s*(?:task\s+)?(${ID}))?`,
  "gi",
);

/**
 * A plan in plain Markdown, whichever parts are its tasks. Each is given the rest of the file as
 * context. `isOrdered` says which of them take part in the file's order.
 */
export function readSections(
  document: Document,
  parts: readonly Part[],
  sectionOf: (part: Part) => Section,
  isOrdered: (id: TaskId) => boolean = () => true,
): Reading {
  const { file } = document;
  if (parts.length > MOST_TASKS) return unreadable(file, null, TOO_MANY_TASKS);
  const sections = parts.map(sectionOf);
  const rest = section(`${CONTEXT}, the plan without its tasks`, restOf(document, parts));
  const entries = sections.map(({ part, id, title, text, done, held }): Entry => {
    const content = paragraphs(text, trailOf(part), rest);
    return {
      task: taskOf(id, title, content, [], done),
      place: { file, line: part.line + 1 },
      held,
    };
  });
  const reading = readingOf({ entries });
  renameRepeats(entries, reading);
  const clauses = parts.map((part) => needsIn(document, part));
  const stated = addStatedNeeds(entries, clauses, reading);
  if (!stated) return unreadable(file, null, TOO_MANY_DEPENDENCIES);
  runInOrder(
    entries.filter(({ task }) => isOrdered(task.id)),
    stated,
    reading,
  );
  const open = sections.filter(({ done }) => !done).map(({ part }) => part);
  reportLeftovers(document, open, reading);
  return reading;
}

/** Every task repeats this text, so a long one is cut short. */
function restOf({ lines }: Document, tasks: readonly Part[]): string {
  const taken = linesIn(tasks);
  const rest = lines
    .filter((text, line) => !taken.has(line) && !/^-{3,}$/.test(text))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n");
  const most = Math.min(MOST_CONTEXT, MOST_CONTEXT_IN_ALL / tasks.length);
  if (rest.length <= most) return rest;
  const kept = rest.slice(0, Math.max(0, rest.lastIndexOf("\n", most)));
  return `${kept}\n\n(The plan's text is cut short here.)`;
}

function trailOf(part: Part): string {
  const names = above(part)
    .filter(({ kind, depth }) => kind !== "heading" || depth > 1)
    .map(({ text }) => text.split("\n", 1)[0]);
  return names.length === 0 ? "" : `${CONTEXT}, it stands under: ${names.reverse().join(" > ")}`;
}

/** Returns the tasks whose "Depends on" line was wholly understood, or null past the limit. */
function addStatedNeeds(
  entries: readonly Entry[],
  clauses: readonly (string | null)[],
  reading: Reading,
): Set<Entry> | null {
  const ids = entries.map(({ task }) => task.id);
  const positions = new Map(ids.map((id, position) => [id.toLowerCase(), position]));
  const positionOf = (id: string): number | undefined =>
    positions.get(id) ?? positions.get(id.replace(/^t(ask)?[-_]?0*/, ""));
  const stated = new Set<Entry>();
  const unclear: string[] = [];
  let count = 0;
  for (const [index, entry] of entries.entries()) {
    const clause = clauses[index]?.replace(/\([^)]*\)?/g, "").trim();
    if (clause === undefined) continue;
    const named = NOTHING.test(clause) ? [] : [...clause.toLowerCase().matchAll(ID_OR_RANGE)];
    const runs = named.map(([, first = "", last = first]) => {
      const [from, to] = [positionOf(first), positionOf(last)];
      return from === undefined || to === undefined ? [] : ids.slice(from, to + 1);
    });
    const { task } = entry;
    task.dependencies = [...new Set(runs.flat())].filter((id) => id !== task.id);
    count += task.dependencies.length;
    if (count > MOST_DEPENDENCIES) return null;
    const isClear = runs.length > 0 && runs.every((run) => run.length > 0);
    // An empty value may be the head of a list, so only a word or a dash means "nothing".
    if (isClear || (clause !== "" && NOTHING.test(clause))) stated.add(entry);
    else if (!task.done) unclear.push(task.id);
  }
  noteList(
    reading,
    "Some tasks depend on something that is no task of this plan, so they wait for all tasks above them",
    unclear,
  );
  return stated;
}
