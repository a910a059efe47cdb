import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { folded } from "@/lib/nearest";
import { listed } from "@/lib/words";
import { orderedSteps } from "../graph";
import { MOST_TASKS, TOO_MANY_TASKS } from "../limits";
import type { TaskId } from "../plan";
import {
  type Entry,
  faultAt,
  noteList,
  type Place,
  type PlanSource,
  type Reading,
  readingOf,
  unreadable,
} from "../reading";
import {
  idOf,
  isDoneStatus,
  isHeldStatus,
  listOf,
  misspeltDependencies,
  paragraphs,
  section,
  taskOf,
  textOf,
} from "./fields";

/** Task Master: one node per task, with its subtasks as a checklist in the prompt. */
export function readTaskMaster({ path, files, toolSettings, selection }: PlanSource): Reading {
  const file = files[0]?.path ?? path;
  const json = parseJson(files[0]?.text ?? "", { exactNumbers: true });
  if (!json.ok) return unreadable(file, json.line, json.message);
  const byTag = tasksByTag(json.value);
  const tags = [...byTag.keys()];
  if (tags.length === 0)
    return unreadable(file, null, 'There is no "tasks" list, at the top or under a tag.');
  const tag = selection.tag ?? currentTag(toolSettings) ?? (tags.length === 1 ? tags[0] : "master");
  const written = byTag.get(tag ?? "");
  if (!written) {
    const message = `There is no tag "${tag}". Choose one with --tag: ${listed(tags, 30)}.`;
    return { ...unreadable(file, null, message), tags };
  }
  if (written.length > MOST_TASKS) return unreadable(file, null, TOO_MANY_TASKS);

  const reading = readingOf({ tags });
  if (tags.length > 1) {
    const others = listed(tags.filter((other) => other !== tag));
    reading.warnings.push(`Reading the tag "${tag}". Choose another with --tag: ${others}.`);
  }
  const ids = new Set(written.map((task) => (isObject(task) ? idOf(task.id) : "")));
  const subtaskNeeds = new Map<Entry, TaskId[]>();
  const withOpenSubtasks: TaskId[] = [];
  for (const fields of written) {
    const place = { file, line: json.lineOf(fields) };
    if (!isObject(fields) || idOf(fields.id) === "") {
      reading.unread.push(faultAt(place, 'A task must be an object with an "id".'));
      continue;
    }
    if (listOf(fields.subtasks).length > MOST_TASKS)
      return unreadable(file, place.line, TOO_MANY_TASKS);
    const entry = entryOf(fields, place, ids);
    reading.entries.push(entry);
    if (entry.task.done) {
      if (subtasksOf(fields).some(isOpen)) withOpenSubtasks.push(entry.task.id);
      continue;
    }
    subtaskNeeds.set(entry, outsideNeeds(fields, ids));
    for (const part of [fields, ...subtasksOf(fields)]) {
      for (const problem of misspeltDependencies(part)) {
        reading.faults.push(faultAt({ file, line: json.lineOf(part) }, problem, entry.task.id));
      }
    }
  }
  addSubtaskNeeds(reading, subtaskNeeds);
  noteList(
    reading,
    "These tasks are marked as finished, so their open subtasks are not built",
    withOpenSubtasks,
  );
  return reading;
}

function tasksByTag(value: unknown): Map<string, unknown[]> {
  if (!isObject(value)) return new Map();
  if (Array.isArray(value.tasks)) return new Map([["master", value.tasks]]);
  const tagged = Object.entries(value).flatMap(([tag, body]) =>
    isObject(body) && Array.isArray(body.tasks) ? [[tag, body.tasks] as const] : [],
  );
  // Some files keep their tags together, under "tags".
  return tagged.length > 0 ? new Map(tagged) : tasksByTag(value.tags);
}

function currentTag(state: string): string | undefined {
  const json = parseJson(state);
  return (json.ok && isObject(json.value) && idOf(json.value.currentTag)) || undefined;
}

function subtasksOf(task: JsonObject): JsonObject[] {
  return listOf(task.subtasks).map((each) => (isObject(each) ? each : { title: each }));
}

function isOpen(subtask: JsonObject): boolean {
  const status = textOf(subtask.status);
  return !isDoneStatus(status) && !isHeldStatus(status);
}

function referencesOf(fields: JsonObject): string[] {
  return listOf(fields.dependencies).map((each) => idOf(each) || JSON.stringify(each));
}

/** The task that a reference such as "5" or "5.2" points into. */
function ownerOf(reference: string, ids: ReadonlySet<TaskId>): TaskId {
  const owner = reference.split(".", 1)[0] ?? "";
  return ids.has(reference) || !ids.has(owner) ? reference : owner;
}

function entryOf(fields: JsonObject, place: Place, ids: ReadonlySet<TaskId>): Entry {
  const id = idOf(fields.id);
  const title = textOf(fields.title);
  const status = textOf(fields.status) || "pending";
  const content = paragraphs(
    title && `# ${title}`,
    brief(fields, "##"),
    section("## Subtasks, in order", checklist(id, subtasksOf(fields))),
  );
  const needs = referencesOf(fields)
    .filter((reference) => !reference.startsWith(`${id}.`))
    .map((reference) => ownerOf(reference, ids));
  const task = taskOf(id, title, content, needs, isDoneStatus(status));
  const runs = task.done || /^(pending|inprogress|todo)$/.test(folded(status));
  return runs ? { task, place } : { task, place, held: status };
}

function brief(fields: JsonObject, marks: string): string {
  return paragraphs(
    textOf(fields.description),
    section(`${marks} Details`, fields.details),
    section(`${marks} Acceptance criteria`, fields.acceptanceCriteria),
    section(`${marks} Test strategy`, fields.testStrategy),
  );
}

/** In a subtask, a bare number names a sibling. */
function fullId(parent: TaskId, id: string): string {
  return id.includes(".") ? id : `${parent}.${id}`;
}

function checklist(parent: TaskId, subtasks: readonly JsonObject[]): string {
  const steps = subtasks.map((fields, index) => {
    const id = fullId(parent, idOf(fields.id) || `${index + 1}`);
    const needs = referencesOf(fields).map((reference) => fullId(parent, reference));
    return { fields, task: taskOf(id, id, "", needs, false) };
  });
  const order = new Map(
    orderedSteps(steps.map(({ task }) => task)).map(({ task }, position) => [task, position]),
  );
  const positions = new Map(steps.map(({ task }, position) => [task.id, position]));
  const isInOrder = steps.every(({ task }, position) =>
    task.dependencies.every((id) => (positions.get(id) ?? -1) <= position),
  );
  const rank = (id: TaskId): number => (isInOrder ? 0 : (order.get(id) ?? steps.length * 2));
  return steps
    .toSorted((a, b) => rank(a.task.id) - rank(b.task.id))
    .map(({ fields, task }) => checklistItem(task.id, fields, task.dependencies))
    .join("\n\n");
}

function checklistItem(id: string, fields: JsonObject, needs: readonly string[]): string {
  const status = textOf(fields.status);
  const notes = [
    isDoneStatus(status) ? "done already" : "",
    isHeldStatus(status) ? `${status}: leave it out` : "",
    needs.length > 0 ? `after ${needs.join(", ")}` : "",
  ].filter(Boolean);
  const head = `- [${isDoneStatus(status) ? "x" : " "}] ${id} ${textOf(fields.title)}`;
  return paragraphs(
    notes.length > 0 ? `${head} (${notes.join("; ")})` : head,
    brief(fields, "###"),
  );
}

/** The other tasks that this one's unfinished subtasks wait for. */
function outsideNeeds(task: JsonObject, ids: ReadonlySet<TaskId>): TaskId[] {
  return subtasksOf(task)
    .filter((subtask) => !isDoneStatus(textOf(subtask.status)))
    .flatMap(referencesOf)
    .filter((reference) => reference.includes("."))
    .map((reference) => reference.split(".", 1)[0] ?? "")
    .filter((owner) => owner !== idOf(task.id) && ids.has(owner));
}

/** Subtasks may wait across tasks in both directions; whole tasks cannot. */
function addSubtaskNeeds(reading: Reading, needs: ReadonlyMap<Entry, TaskId[]>): void {
  const withAll = reading.entries.map((entry) => ({
    ...entry.task,
    dependencies: [...entry.task.dependencies, ...(needs.get(entry) ?? [])],
  }));
  const written = orderedSteps(reading.entries.map(({ task }) => task));
  const makesCycle = orderedSteps(withAll).length < written.length;
  const position = new Map(written.map(({ task }, index) => [task, index]));
  for (const [{ task }, ids] of needs) {
    const kept = new Set(task.dependencies);
    for (const id of new Set(ids)) {
      if (!makesCycle || (position.get(id) ?? -1) < (position.get(task.id) ?? 0)) kept.add(id);
      else if (!kept.has(id)) {
        reading.warnings.push(
          `A subtask of task ${task.id} waits for part of task ${id}. Tasks run whole, and that order could make a cycle, so it is not kept.`,
        );
      }
    }
    task.dependencies = [...kept];
  }
}
