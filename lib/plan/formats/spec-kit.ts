import { counted, listed } from "@/lib/words";
import { TOO_MANY_DEPENDENCIES } from "../limits";
import { type Document, textIn } from "../markdown/document";
import { reportLeftovers } from "../markdown/leftovers";
import type { PlanSelection, Task, TaskId } from "../plan";
import { type Entry, noteList, type Reading, readingOf, unreadable } from "../reading";
import { CONTEXT, paragraphs, taskOf } from "./fields";
import { renameRepeats } from "./ids";
import { runInStages } from "./order";
import { isSkipped, type Phase, phasesOf } from "./spec-kit-phases";

const HOW_TO_READ =
  "Do the unticked items in order; ticked ones are done already. A test that is written to fail first must pass by the end.";
const LEAVE_SKIPPED = `${CONTEXT}\n\nItems marked [~] are skipped on purpose. Leave them out.`;

/**
 * spec-kit: one node per phase, in file order. Its items are too small for an agent each, and a
 * gate after every one would reject the tests that are meant to fail at first.
 */
export function readSpecKit(document: Document, selection: PlanSelection): Reading {
  const { phases, repeats } = phasesOf(document);
  const entries = phases.map((phase) => entryOf(phase, document));
  const parallelStories = selection.parallelStories ?? false;
  const reading = readingOf({
    entries,
    warnings: [...orderWarning(entries, parallelStories), ...itemWarnings(phases)],
  });
  renameRepeats(entries, reading);
  if (!runInStages(stagesOf(entries, parallelStories)))
    return unreadable(document.file, null, TOO_MANY_DEPENDENCIES);
  if (parallelStories) keepWrittenOrder(entries);

  const skipped = document.parts.filter(isSkipped);
  const ids = new Map(phases.flatMap(({ items }) => items.map(({ id, part }) => [part, id])));
  noteList(
    reading,
    "Items marked [~] are skipped, not built. Empty the box of any that should be",
    skipped.map((part) => ids.get(part) ?? `line ${part.line + 1}`),
  );
  const open = phases.filter(({ done }) => !done);
  reportLeftovers(document, [...open, ...repeats, ...skipped], reading, ["~"]);
  return reading;
}

function entryOf(phase: Phase, document: Document): Entry {
  const { id, heading, items, done } = phase;
  const title = heading?.text ?? `Tasks ${items[0]?.id} to ${items.at(-1)?.id}`;
  const skips = !done && items.some(({ part }) => isSkipped(part));
  const content = paragraphs(textIn(document, phase), HOW_TO_READ, skips ? LEAVE_SKIPPED : "");
  return {
    task: taskOf(id, title, content, [], done),
    place: { file: document.file, line: phase.line + 1 },
    aliases: items.map((item) => item.id),
  };
}

function isStory(entry: Entry | undefined): boolean {
  return /\b(user story|US ?\d)/i.test(entry?.task.title ?? "");
}

function stagesOf(entries: readonly Entry[], parallelStories: boolean): Task[][] {
  const stages: Task[][] = [];
  for (const [index, entry] of entries.entries()) {
    const joinsLast = parallelStories && isStory(entry) && isStory(entries[index - 1]);
    if (joinsLast) stages.at(-1)?.push(entry.task);
    else stages.push([entry.task]);
  }
  return stages;
}

/** The items that a text names in its "(depends on T010, T011)" clauses. */
function writtenNeeds(text: string): string[] {
  const clauses = text.match(/depends\s+on[^)]{0,500}/gi) ?? [];
  return clauses.join(" ").match(/T(?:ASK)?[-_]?\d+[a-z]?(?:\.\d+)*/g) ?? [];
}

/** A story still waits for an earlier one whose items it names. */
function keepWrittenOrder(entries: readonly Entry[]): void {
  const earlierStories = new Map<string, TaskId>();
  for (const { task, aliases = [] } of entries.filter(isStory)) {
    const needs = writtenNeeds(task.content).flatMap((item) => earlierStories.get(item) ?? []);
    task.dependencies = [...new Set([...task.dependencies, ...needs])];
    for (const item of aliases) earlierStories.set(item, task.id);
  }
}

function orderWarning(entries: readonly Entry[], parallelStories: boolean): string[] {
  if (entries.length === 0) return [];
  const items = counted(entries.flatMap(({ aliases }) => aliases ?? []).length, "item");
  const grouped = `${items} in ${counted(entries.length, "phase")}: each phase is one task`;
  if (parallelStories) {
    return [
      `${grouped}. User stories run side by side, unless an item says "depends on" another story's item.`,
    ];
  }
  const offer =
    entries.filter(isStory).length > 1
      ? " If the user stories do not need each other, pass --parallel-stories."
      : "";
  return [`${grouped}, and they run in file order, since the file leaves the order open.${offer}`];
}

/** Items that say they need a later phase, which file order cannot give them. */
function itemWarnings(phases: readonly Phase[]): string[] {
  const open = phases.flatMap(({ items }, phase) =>
    items.filter(({ done }) => !done).map(({ id, part }) => ({ id, text: part.text, phase })),
  );
  const phaseOf = new Map(open.map(({ id, phase }) => [id, phase]));
  const early = open.flatMap(({ id, text, phase }) =>
    writtenNeeds(text)
      .filter((need) => (phaseOf.get(need) ?? 0) > phase)
      .map((need) => `${id} on ${need}`),
  );
  if (early.length === 0) return [];
  return [`Items depend on a later phase, which runs after them: ${listed(early)}.`];
}
