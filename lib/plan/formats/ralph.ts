import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { folded } from "@/lib/nearest";
import { MOST_TASKS, TOO_MANY_TASKS } from "../limits";
import {
  type Entry,
  faultAt,
  type Place,
  type PlanSource,
  type Reading,
  readingOf,
  unreadable,
} from "../reading";
import { meansDependencies } from "../task-schema";
import {
  CONTEXT,
  idOf,
  isDoneStatus,
  isHeldStatus,
  listOf,
  paragraphs,
  section,
  taskOf,
  textOf,
} from "./fields";
import { idFromWords, renameRepeats } from "./ids";
import { runInOrder } from "./order";

/** The loop has many authors, and each names the list in their own way. */
const LISTS = ["userstories", "stories", "features", "tasks", "items", "epics", "phases"];
const FINISHED_FLAGS = ["passes", "passed", "complete", "completed", "done"];
/** Fields that say where a story stands, and not what it asks for. */
const BOOKKEEPING = ["id", "title", "name", "description", "priority", "status", "started"];

/** Ralph's prd.json: one node per story, in the order of their priorities. */
export function readRalph({ path, files }: PlanSource): Reading {
  const file = files[0]?.path ?? path;
  const json = parseJson(files[0]?.text ?? "", { exactNumbers: true });
  if (!json.ok) return unreadable(file, json.line, json.message);
  const stories = storiesIn(json.value);
  if (!stories) return unreadable(file, null, 'There is no "userStories" list.');
  if (stories.length > MOST_TASKS) return unreadable(file, null, TOO_MANY_TASKS);

  const reading = readingOf();
  for (const story of stories.filter((each) => !isObject(each))) {
    const message = `A story must be an object with a "title", not ${JSON.stringify(story).slice(0, 60)}.`;
    reading.unread.push(faultAt({ file, line: null }, message));
  }
  const goal = isObject(json.value) ? json.value.description : "";
  const context = section(`${CONTEXT}, what all the stories are for`, goal);
  const stated = new Set<Entry>();
  for (const fields of byPriority(stories.filter(isObject))) {
    const entry = entryOf(fields, { file, line: json.lineOf(fields) }, context);
    reading.entries.push(entry);
    if (dependencyKeys(fields).length > 0) stated.add(entry);
  }
  renameRepeats(reading.entries, reading);
  // Some generators write an empty list for every story, and leave the order to the priorities.
  if (reading.entries.every(({ task }) => task.dependencies.length === 0)) stated.clear();
  runInOrder(reading.entries, stated, reading, "the order of their priorities");
  return reading;
}

/** The stories of a file, or of an epic in it. Null for what holds none. */
function storiesIn(value: unknown): unknown[] | null {
  if (Array.isArray(value)) return value.flatMap((each) => storiesIn(each) ?? [each]);
  if (!isObject(value)) return null;
  const lists = Object.entries(value).filter(
    ([, list]) => Array.isArray(list) && list.some(isObject),
  );
  const [, list] = LISTS.flatMap((name) => lists.filter(([key]) => folded(key) === name))[0] ?? [];
  const isStory = "passes" in value && "id" in value;
  return list === undefined || isStory ? null : storiesIn(list);
}

/** Priorities such as "high" say nothing of what builds on what, so only numbers reorder. */
function byPriority(stories: readonly JsonObject[]): JsonObject[] {
  const rank = ({ priority }: JsonObject): number => {
    const number = Number.parseFloat(idOf(priority));
    return Number.isFinite(number) ? number : Number.MAX_SAFE_INTEGER;
  };
  return stories.toSorted((a, b) => rank(a) - rank(b));
}

/** Under a key such as "prerequisites", sentences are part of the story and name no other. */
function dependencyKeys(fields: JsonObject): string[] {
  const isProse = (value: unknown): boolean => idOf(value).includes(" ");
  return Object.keys(fields).filter(
    (key) => meansDependencies(key) && !listOf(fields[key]).some(isProse),
  );
}

function entryOf(fields: JsonObject, place: Place, context: string): Entry {
  const links = dependencyKeys(fields);
  const flag = FINISHED_FLAGS.find((key) => key in fields);
  const status = textOf(fields.status);
  const done = flag === undefined ? isDoneStatus(status) : textOf(fields[flag]) === "true";
  const title = textOf(fields.title ?? fields.name);
  const description = textOf(fields.description);
  const details = Object.keys(fields)
    .filter((key) => ![...BOOKKEEPING, ...FINISHED_FLAGS, ...links].includes(key))
    .map((key) => section(`## ${inWords(key)}`, fields[key]));
  const own = paragraphs(title && `# ${title}`, description, ...details);
  const needs = links
    .flatMap((key) => listOf(fields[key]))
    .map((each) => idOf(each) || JSON.stringify(each));
  const id = idOf(fields.id) || idFromWords(title || description);
  return {
    task: taskOf(id, title || description, own && paragraphs(own, context), needs, done),
    place,
    held: isHeldStatus(status) ? status : undefined,
  };
}

/** "acceptanceCriteria" becomes "Acceptance criteria". */
function inWords(key: string): string {
  const words = key.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}
