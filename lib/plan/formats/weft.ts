import { z } from "zod";
import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { nearest } from "@/lib/nearest";
import { problemsOf, textSchema, textsSchema } from "@/lib/schema";
import { listed } from "@/lib/words";
import { MOST_TASKS, TOO_MANY_TASKS } from "../limits";
import {
  faultAt,
  type Place,
  type PlanSource,
  type Reading,
  readingOf,
  unreadable,
} from "../reading";
import { meansDependencies, referenceSchema, TASK_KEYS, taskSchema } from "../task-schema";

const MOST_PROBLEMS_PER_TASK = 20;

const testPlanSchema = z.object(
  {
    cases: z.array(
      z.object(
        {
          id: referenceSchema,
          title: textSchema,
          steps: textsSchema("a step").default([]),
          expected: textSchema,
          priority: z
            .string("must be text")
            .toLowerCase()
            .pipe(z.enum(["must", "should"], 'must be "must" or "should"'))
            .default("must"),
        },
        "must be an object",
      ),
      "must be a list of test cases",
    ),
  },
  'must be an object with "cases"',
);

/** Weft's own plan: JSON files that each hold a task or a list of tasks, and test-plan.json. */
export function readWeft({ files }: PlanSource): Reading {
  const reading = readingOf();
  const unusedKeys = new Map<string, Set<string>>();
  let count = 0;
  for (const { path, text } of files) {
    const json = parseJson(text, { exactNumbers: true });
    if (!json.ok) {
      reading.unread.push(faultAt({ file: path, line: json.line }, json.message));
    } else if (/(^|\/)test-plan\.json$/i.test(path)) {
      readTestPlan(json.value, { file: path, line: null }, reading);
    } else {
      const values = tasksIn(json.value);
      count += values.length;
      if (count > MOST_TASKS) return unreadable(path, null, TOO_MANY_TASKS);
      for (const value of values) {
        const known = isObject(value) ? withoutUnusedKeys(value, path, unusedKeys) : value;
        readTask(known, { file: path, line: json.lineOf(value) }, reading);
      }
    }
  }
  for (const [key, paths] of unusedKeys) reading.warnings.push(unusedKeyWarning(key, [...paths]));
  return reading;
}

/** The output of `weft plan --json` keeps its tasks under `tasks`. */
function tasksIn(value: unknown): unknown[] {
  if (isObject(value) && Array.isArray(value.tasks) && !("content" in value)) return value.tasks;
  return Array.isArray(value) ? value : [value];
}

/** A misspelt `dependencies` stays in, for the schema to refuse. */
function withoutUnusedKeys(
  task: JsonObject,
  path: string,
  unused: Map<string, Set<string>>,
): JsonObject {
  const kept: JsonObject = {};
  for (const [key, value] of Object.entries(task)) {
    if (TASK_KEYS.includes(key) || meansDependencies(key)) kept[key] = value;
    else if (key !== "$schema") unused.set(key, (unused.get(key) ?? new Set<string>()).add(path));
  }
  return kept;
}

function unusedKeyWarning(key: string, paths: readonly string[]): string {
  const { word, edits } = nearest(key, TASK_KEYS);
  const advice = edits <= 2 ? `Did you mean "${word}"?` : 'Agents are given only "content".';
  return `The key "${key}" has no effect (${listed(paths, 3)}). ${advice}`;
}

function readTask(value: unknown, place: Place, reading: Reading): void {
  const fields = isObject(value) ? Object.entries(value) : [];
  const endless = fields.find(([, field]) => Array.isArray(field) && field.length > MOST_TASKS);
  if (endless) {
    reading.faults.push(faultAt(place, `"${endless[0]}" is past the limit of 10,000 entries.`));
    return;
  }
  const parsed = taskSchema.safeParse(value);
  if (parsed.success) {
    reading.entries.push({ task: parsed.data, place });
    return;
  }
  // A stand-in keeps one broken task from being reported again by everything that depends on it.
  const { id, dependencies, done } = isObject(value) ? value : ({} as JsonObject);
  const standIn =
    taskSchema.safeParse({ id, content: "(unreadable)", dependencies, done }).data ??
    taskSchema.safeParse({ id, content: "(unreadable)" }).data;
  if (standIn) reading.entries.push({ task: standIn, place });
  const problems = isObject(value)
    ? problemsOf(parsed.error).slice(0, MOST_PROBLEMS_PER_TASK)
    : ['A task must be an object with an "id" and a "content".'];
  const faults = standIn ? reading.faults : reading.unread;
  for (const problem of problems) faults.push(faultAt(place, problem, standIn?.id));
}

function readTestPlan(value: unknown, place: Place, reading: Reading): void {
  const parsed = testPlanSchema.safeParse(value);
  if (!parsed.success) {
    for (const problem of problemsOf(parsed.error)) reading.faults.push(faultAt(place, problem));
    return;
  }
  const seen = new Set<string>();
  for (const { id } of parsed.data.cases) {
    if (seen.has(id)) reading.faults.push(faultAt(place, `Duplicate test case id "${id}".`));
    seen.add(id);
  }
  reading.cases = parsed.data.cases;
}
