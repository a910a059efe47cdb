import type { Settings } from "@/lib/config/settings";
import { naturalOrder } from "@/lib/natural-order";
import { counted, listed } from "@/lib/words";
import { graphFaults } from "./check";
import { IMPORTERS } from "./formats/importers";
import {
  isTooBigForTask,
  MOST_DEPENDENCIES,
  MOST_PLAN_BYTES,
  MOST_TASKS,
  PLAN_TOO_BIG,
  TASK_TOO_BIG,
  TOO_MANY_DEPENDENCIES,
  TOO_MANY_TASKS,
} from "./limits";
import {
  FORMAT_NAMES,
  type Plan,
  type PlanFormat,
  type PlanSelection,
  type Task,
  type TaskId,
} from "./plan";
import {
  type Entry,
  type Fault,
  faultAt,
  faultText,
  noteList,
  type Place,
  type PlanSource,
  placeText,
  type Reading,
} from "./reading";
import { choicesIn, selectEntries } from "./select";
import { idProblem } from "./task-schema";

const FLAGS: { key: keyof PlanSelection; flag: string; formats: PlanFormat[] }[] = [
  { key: "tag", flag: "--tag", formats: ["taskmaster"] },
  { key: "epic", flag: "--epic", formats: ["beads", "backlog"] },
  { key: "label", flag: "--label", formats: ["beads", "backlog"] },
  { key: "parallelStories", flag: "--parallel-stories", formats: ["spec-kit", "openspec"] },
];

/** With more open issues than this, a tracker is hardly one piece of work. */
const MOST_UNCHOSEN_ISSUES = 25;
const MOST_FLAWS_SHOWN = 5;

export interface Choices {
  tags: string[];
  epics: string[];
  labels: string[];
}

/** A plan as far as it could be read. It can run when it has no faults and no question. */
export interface ReadPlan {
  plan: Plan;
  faults: Fault[];
  /** What the user must choose before a run. */
  question: string | null;
  choices: Choices;
  settings: Partial<Settings>;
}

/** `unopened` holds a fault for each of the plan's files that could not be given as text. */
export function readPlan(
  format: PlanFormat,
  source: PlanSource,
  unopened: readonly Fault[] = [],
): ReadPlan {
  const whole: Place = { file: source.path, line: null };
  const reading = IMPORTERS[format](source);
  const { selection } = source;
  const misfits = FLAGS.filter(({ key, formats }) => selection[key] && !formats.includes(format));
  const canSelect = misfits.length === 0 && reading.entries.length > 0;
  const all = withoutFinishedCopies(reading);
  const selected = selectEntries(all, canSelect ? selection : {});
  const problems = [
    ...misfits.map(
      ({ flag }) => `${flag} does not apply to a plan in the ${FORMAT_NAMES[format]} format.`,
    ),
    ...selected.problems,
  ];
  const tooBig = sizeProblem(selected.entries);
  const warnings = [...reading.warnings, ...selected.warnings];
  const entries = tooBig ? [] : tidied(selected.entries, reading.entries, warnings);
  const idle = idleIds(all, selected.entries);
  const isIdle = ({ task }: Fault): boolean => task !== null && idle.has(task);
  const unread = [...unopened, ...reading.unread];
  const stopping = [
    ...[...problems, ...(tooBig ? [tooBig] : [])].map((problem) => faultAt(whole, problem)),
    ...reading.faults.filter((fault) => !isIdle(fault)),
    ...entries.flatMap((entry) => taskFaults(entry, format)),
    ...placedGraphFaults(entries, whole),
  ];
  const canSpare = canSelect && Boolean(selection.only?.length) && stopping.length === 0;
  const faults = canSpare ? [] : [...stopping, ...unread];
  warnings.push(...flawWarnings([...reading.faults.filter(isIdle), ...(canSpare ? unread : [])]));
  if (reading.entries.length + faults.length === 0) {
    faults.push(
      faultAt(
        whole,
        `The plan is empty: no tasks were found in the ${FORMAT_NAMES[format]} format.`,
      ),
    );
  }
  const tasks = entries.map(({ task }) => task);
  const choices = { tags: reading.tags, ...choicesIn(reading.entries) };
  return {
    plan: {
      format,
      tasks,
      cases: reading.cases,
      warnings: [...warnings, ...skippedWarning(tasks)],
    },
    faults: faults.toSorted(byPlace),
    question: format === "beads" ? trackerQuestion(tasks, selection, choices) : null,
    choices,
    settings: reading.settings,
  };
}

/** Trackers give the id of a finished task to a new one. Only the unfinished one matters then. */
function withoutFinishedCopies(reading: Reading): Entry[] {
  const taken = new Set(reading.entries.flatMap(({ task }) => (task.done ? [] : task.id)));
  const copies = new Set<Entry>();
  for (const entry of reading.entries.filter(({ task }) => task.done)) {
    if (taken.has(entry.task.id)) copies.add(entry);
    taken.add(entry.task.id);
  }
  noteList(
    reading,
    "Finished tasks that share an id with another task are ignored",
    [...copies].map(({ task, place }) => `${task.id} (${placeText(place)})`),
  );
  return reading.entries.filter((entry) => !copies.has(entry));
}

/** The tasks that are finished, on hold or not chosen. */
function idleIds(all: readonly Entry[], chosen: readonly Entry[]): Set<TaskId> {
  const idle = new Set(all.map(({ task }) => task.id));
  for (const { task } of chosen) if (!task.done) idle.delete(task.id);
  return idle;
}

function flawWarnings(flaws: readonly Fault[]): string[] {
  const more = flaws.length - MOST_FLAWS_SHOWN;
  return [
    ...flaws
      .slice(0, MOST_FLAWS_SHOWN)
      .map((flaw) => `A part that will not run has a flaw. ${faultText(flaw)}`),
    ...(more > 0 ? [`Parts that will not run have ${counted(more, "more flaw")}.`] : []),
  ];
}

function byPlace(a: Fault, b: Fault): number {
  return naturalOrder(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0);
}

function sizeProblem(entries: readonly Entry[]): string | null {
  const total = (size: (task: Task) => number): number =>
    entries.reduce((sum, { task }) => sum + size(task), 0);
  if (entries.length > MOST_TASKS) return TOO_MANY_TASKS;
  if (total((task) => task.dependencies.length) > MOST_DEPENDENCIES) return TOO_MANY_DEPENDENCIES;
  return total((task) => task.content.length) > MOST_PLAN_BYTES ? PLAN_TOO_BIG : null;
}

/** Drops links to what was left out, and the broken links of finished tasks, which do no harm. */
function tidied(entries: readonly Entry[], all: readonly Entry[], warnings: string[]): Entry[] {
  const known = new Set(all.map(({ task }) => task.id));
  const kept = new Map(entries.map(({ task }) => [task.id, task]));
  const dangling: string[] = [];
  const result = entries.map((entry) => {
    const { parent, ...task } = entry.task;
    task.dependencies = task.dependencies.filter((id) => {
      if (task.done && !known.has(id)) dangling.push(`${task.id} on ${id}`);
      return task.done ? kept.has(id) && id !== task.id : kept.has(id) || !known.has(id);
    });
    // A finished parent has landed, so its unfinished subtask lands by itself.
    const hasParent =
      parent !== undefined && (task.done ? kept.has(parent) : !kept.get(parent)?.done);
    return { ...entry, task: hasParent ? { ...task, parent } : task };
  });
  if (dangling.length > 0) {
    warnings.push(`Finished tasks depend on unknown ones, which is ignored: ${listed(dangling)}.`);
  }
  return result;
}

function taskFaults({ task, place }: Entry, format: PlanFormat): Fault[] {
  const id = idProblem(task.id);
  const remedy = format === "ruah" ? ' Give it a "prompt:".' : "";
  const problems = [
    id && `The id ${JSON.stringify(task.id.slice(0, 60))} ${id}.`,
    isTooBigForTask(task.content) && `Task "${task.id}" ${TASK_TOO_BIG}.`,
    !task.done &&
      (task.content === "" || task.command === "") &&
      `Task "${task.id}" does not say what to do.${remedy}`,
    task.content.includes("\0") && `Task "${task.id}" holds a NUL character.`,
  ];
  return problems.flatMap((problem) => (problem ? faultAt(place, problem, task.id) : []));
}

function placedGraphFaults(entries: readonly Entry[], whole: Place): Fault[] {
  const places = new Map<TaskId | null, Place[]>();
  for (const { task, place } of entries) {
    if (!places.get(task.id)?.push(place)) places.set(task.id, [place]);
  }
  return graphFaults(entries.map(({ task }) => task)).map(({ task, message, position }) => {
    const all = places.get(task) ?? [];
    const also =
      all.length > 1 && message.startsWith("Duplicate")
        ? ` It is also in ${listed(all.slice(1).map(placeText), 5)}.`
        : "";
    return faultAt(entries[position ?? -1]?.place ?? all[0] ?? whole, message + also, task);
  });
}

function skippedWarning(tasks: readonly Task[]): string[] {
  const done = tasks.filter((task) => task.done).map(({ id }) => id);
  if (done.length === 0) return [];
  return [
    `Skipping ${counted(done.length, "finished task")}, counted as satisfied: ${listed(done)}.`,
  ];
}

function trackerQuestion(
  tasks: readonly Task[],
  selection: PlanSelection,
  { epics, labels }: Choices,
): string | null {
  const open = tasks.filter(({ done }) => !done).length;
  if (selection.epic || selection.label || selection.only?.length || open <= MOST_UNCHOSEN_ISSUES)
    return null;
  const offers = [
    epics.length > 0 && `--epic (${listed(epics, 5)})`,
    labels.length > 0 && `--label (${listed(labels, 5)})`,
    "--only ID…",
  ];
  return `This is a whole tracker, with ${open} open issues. Choose what to run with ${offers.filter(Boolean).join(" or ")}.`;
}
