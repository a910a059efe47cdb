import type { Settings } from "@/lib/config/settings";
import { listed } from "@/lib/words";
import type { PlanSelection, Task, TaskId, TestCase } from "./plan";

/** A file of a plan. `path` is the name by which faults call it. */
export interface PlanFile {
  path: string;
  text: string;
}

/** What an importer is given. */
export interface PlanSource {
  /** The file or folder that the user named. */
  path: string;
  files: PlanFile[];
  /** The text of the other tool's own settings: Task Master's state, Backlog.md's config. */
  toolSettings: string;
  selection: PlanSelection;
}

export interface Place {
  file: string;
  line: number | null;
}

export interface Fault extends Place {
  task: TaskId | null;
  message: string;
}

export interface Entry {
  task: Task;
  place: Place;
  /** Why an unfinished task is not to run unless it is asked for by name, such as "deferred". */
  held?: string;
  /** Other ids by which `--only` finds it. */
  aliases?: string[];
  /** What `--epic` and `--label` find it by. */
  epics?: string[];
  labels?: string[];
}

/** What an importer made of its files: every task it could read, and every fault. */
export interface Reading {
  entries: Entry[];
  cases: TestCase[];
  warnings: string[];
  /** One that names a task is only a note when that task will not run. */
  faults: Fault[];
  /** Files or lines of which not even an id could be read. They stop all but a choice by name. */
  unread: Fault[];
  /** Task Master's tags. */
  tags: string[];
  /** What the plan itself asks of a run. A flag beats it. */
  settings: Partial<Settings>;
}

export function readingOf(parts: Partial<Reading> = {}): Reading {
  const lists = { entries: [], cases: [], warnings: [], faults: [], unread: [], tags: [] };
  return { ...lists, settings: {}, ...parts };
}

/** Adds a note about some things, if there are any. */
export function noteList(reading: Reading, what: string, which: readonly string[]): void {
  if (which.length > 0) reading.warnings.push(`${what}: ${listed(which)}.`);
}

export function faultAt(place: Place, message: string, task: TaskId | null = null): Fault {
  return { file: place.file, line: place.line, task, message };
}

/** A reading that one fault has ended. */
export function unreadable(file: string, line: number | null, message: string): Reading {
  return readingOf({ faults: [faultAt({ file, line }, message)] });
}

export function placeText({ file, line }: Place): string {
  return line === null ? file : `${file}:${line}`;
}

export function faultText(fault: Fault): string {
  return `${placeText(fault)}: ${fault.message}`;
}
