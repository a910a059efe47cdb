import { above, boxesUnder, type Document, isAside, type Part, textIn } from "../markdown/document";
import { itemIdIn, numberedIn } from "../markdown/numbers";
import { readSections, type Section } from "../markdown/sections";
import { progressOf } from "../markdown/statements";
import type { TaskId } from "../plan";
import { noteList, type Reading } from "../reading";
import { paragraphs } from "./fields";
import { idFromWords } from "./ids";

/** Matches a heading such as "Task 2.1: Title", and captures its number. */
function labelled(words: string): RegExp {
  return new RegExp(
    String.raw`^[^\p{L}\p{N}]*(?:${words})\s*#?([a-z]?\d+[a-z]?(?:[.-]\d+[a-z]?)*|(?<=\s)[a-z](?=[:.]))(?![a-z\d])`,
    "iu",
  );
}

const TASK = labelled("task|tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク|작업|태스크");
const STORY = /^[^\p{L}\p{N}]*(US-?\d+)\b/u;
const STEP = labelled("step");
const PHASE = labelled("phase|stage|milestone");
const TASK_LIST = /^[^\p{L}]*(implementation )?tasks?( list| breakdown| details)?:?$/iu;

function writtenId(text: string): TaskId | null {
  const [, number] = TASK.exec(text) ?? STORY.exec(text) ?? [];
  return (
    number ??
    itemIdIn(text) ??
    (STEP.exec(text) ?? PHASE.exec(text))?.[1] ??
    numberedIn(text)?.number ??
    null
  );
}

/** The headings that call themselves tasks, as "Task 2" or "T002". */
export function namedTaskHeadings(document: Document): Part[] {
  const named = tasksAmong(document, ({ text }) => TASK.test(text) || itemIdIn(text) !== null);
  // A lone "T3 stack" is just a name.
  return named.length === 1 && /^\W*T\d\d?\b/i.test(named[0]?.text ?? "") ? [] : named;
}

/** The headings that are tasks, by the clearest sign that the file gives. None in a spec. */
export function taskHeadings(document: Document): Part[] {
  const named = namedTaskHeadings(document);
  if (named.length > 0) return named;
  const under = boxesUnder(document);
  const hasBoxes = document.boxes.some((box) => !isAside(box));
  const isPlan = /plan|task|todo|roadmap/i.test(
    `${document.file.split("/").at(-1)} ${document.headings[0]?.text}`,
  );
  const numbered = tasksAmong(document, ({ text }) => numberedIn(text) !== null);
  const ticking = numbered.filter((heading) => heading.mark !== null || under.has(heading));
  const kinds = [
    tasksAmong(document, ({ text }) => (isPlan || hasBoxes) && STEP.test(text)),
    tasksAmong(document, ({ text }) => hasBoxes && STORY.test(text)),
    ticking.length * 2 > numbered.length ? numbered : [],
    tasksAmong(document, ({ mark }) => mark !== null && !hasBoxes),
    tasksAmong(document, ({ parent }) => !hasBoxes && TASK_LIST.test(parent?.text ?? "")),
    tasksAmong(document, ({ text }) => isPlan && !hasBoxes && PHASE.test(text)),
  ];
  return kinds.find((headings) => headings.length > 1) ?? [];
}

/** A heading that groups "Task 1.1" and "Task 1.2" gives way to them. Its steps do not count. */
function tasksAmong({ headings }: Document, isTask: (heading: Part) => boolean): Part[] {
  const found = new Set(headings.filter((heading) => isTask(heading) && !isAside(heading)));
  for (const heading of [...found]) {
    for (const outer of above(heading).filter((each) => found.has(each))) {
      const isGroup = writtenId(heading.text)?.startsWith(`${writtenId(outer.text)}.`);
      if (isGroup || outer.depth === 1) found.delete(outer);
    }
  }
  return [...found].filter((heading) => !above(heading).some((outer) => found.has(outer)));
}

/** For a user who says that the headings are tasks: those at the top level that has several. */
function topHeadings({ headings }: Document): Part[] {
  const levels = [1, 2, 3, 4, 5, 6].map((level) =>
    headings.filter((heading) => heading.depth === level && !isAside(heading)),
  );
  return levels.find((each) => each.length > 1) ?? levels.findLast((each) => each.length > 0) ?? [];
}

/** A Markdown plan with a heading for each task. The boxes under a heading are its steps. */
export function readHeadings(document: Document): Reading {
  const found = taskHeadings(document);
  const under = boxesUnder(document);
  const sectionOf = (part: Part): Section => {
    const text = part.text.replaceAll("**", "");
    const id = writtenId(text);
    const title = id === null ? text : text.slice(text.indexOf(id) + id.length);
    return {
      part,
      id: id ?? idFromWords(text),
      title: title.replace(/^[\s.:：)\]–—-]+/, "") || text,
      text: paragraphs(`# ${text}`, textIn(document, { line: part.line + 1, end: part.end })),
      ...progressOf(document, part, under.get(part) ?? []),
    };
  };
  const reading = readSections(
    document,
    found.length > 0 ? found : topHeadings(document),
    sectionOf,
  );
  noteList(
    reading,
    "Some task headings lie inside a code fence, so they are not tasks. If they should be, check the fences above them",
    fencedTasks(document, new Set(reading.entries.map(({ task }) => task.id))),
  );
  return reading;
}

/** A fence inside a fence ends the outer one early, and then code and text change places. */
function fencedTasks({ blocks }: Document, ids: ReadonlySet<TaskId>): string[] {
  return blocks
    .filter(({ kind }) => kind === "fence")
    .flatMap(({ line, text }) =>
      text.split("\n").flatMap((each, offset) => {
        const id = /^#{2,} /.test(each) ? TASK.exec(each)?.[1] : undefined;
        return id === undefined || ids.has(id) ? [] : `line ${line + offset + 2}`;
      }),
    );
}
