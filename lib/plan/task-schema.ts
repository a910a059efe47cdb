import { z } from "zod";
import { folded, nearest } from "@/lib/nearest";
import { candidatesSchema, closedObject, textSchema, textsSchema } from "@/lib/schema";
import { isTooBigForTask, MOST_ID_LENGTH, TASK_TOO_BIG } from "./limits";
import { RESERVED_ID_PREFIX, type Task } from "./plan";
import { titleOf } from "./title";

const OTHER_WORDS_FOR_DEPENDENCIES =
  /^(deps?|depend(s|ent)?(on|upon)|depends?|dependency(ids|list)|needs|requires|after|blockedby|prereq\w*|waits?(for|on)|predecessors?)$/;

/** Whether a key is some spelling of `dependencies`. `dependents` means the opposite. */
export function meansDependencies(key: string): boolean {
  if (/^depend[ae]nts$/.test(folded(key))) return false;
  return (
    OTHER_WORDS_FOR_DEPENDENCIES.test(folded(key)) || nearest(key, ["dependencies"]).edits <= 3
  );
}

/** What is wrong with an id, which ends up in commit trailers, variables and terminals. */
export function idProblem(id: string): string | null {
  if (id === "") return "must not be empty";
  if (id.length > MOST_ID_LENGTH) return `is past the limit of ${MOST_ID_LENGTH} characters`;
  if (/[\p{Cc}\p{Zl}\p{Zp}\p{Cs}]/u.test(id)) return "must not hold control characters";
  if (id.startsWith(RESERVED_ID_PREFIX)) {
    return `must not start with "${RESERVED_ID_PREFIX}", which is reserved for Weft's own work`;
  }
  return null;
}

export const TANGLED_GLOB = "is past the limit of 500 characters, or of 4 stars in one name";

/** Matching slows down steeply with each star in one name. */
export function isPlainGlob(glob: string): boolean {
  return glob.length <= 500 && glob.split(/[/,]/).every((name) => name.split(/\*+/).length <= 5);
}

export function leavesRepository(path: string): boolean {
  if (/^([/\\]|~([/\\]|$)|[a-z]:[/\\])/i.test(path)) return true;
  let depth = 0;
  for (const part of path.split(/[/\\]/)) {
    if (part === "..") depth -= 1;
    else if (part !== "." && part !== "") depth += 1;
    if (depth < 0) return true;
  }
  return false;
}

export const referenceSchema = z
  .union([z.string(), z.number()], {
    error: (issue) => (issue.input === undefined ? "is missing" : "must be text or a number"),
  })
  .transform((id) => String(id).trim().normalize());

const idSchema = referenceSchema.superRefine((id, context) => {
  const problem = idProblem(id);
  if (problem) context.addIssue(problem);
});

const flagSchema = z.boolean("must be true or false");
const globsSchema = textsSchema("a glob").refine((globs) => globs.every(isPlainGlob), TANGLED_GLOB);

/** The fields of a task, for operations that take some of them. */
export const taskFields = {
  id: idSchema.describe("Unique in the plan. A number is read as its text."),
  content: textSchema
    .refine((content) => !isTooBigForTask(content), TASK_TOO_BIG)
    .describe("What to do and how to know that it is done, in Markdown."),
  title: z.string("must be text").nullish().describe("By default, the first line of the content."),
  dependencies: z
    .array(referenceSchema, 'must be a list of ids, such as ["1", "2"]')
    .nullish()
    .describe("The tasks that must land before this one starts."),
  done: flagSchema.nullish().describe("Already finished: skipped, and counted as satisfied."),
  provider: textSchema.nullish().describe("The agent for this task."),
  model: textSchema.nullish().describe("The model for this task."),
  candidates: candidatesSchema
    .nullish()
    .describe("How many times it is built side by side. The best that passes the gate lands."),
  validate: z
    .union([z.literal(false), textsSchema("a command")], "must be a list of commands, or false")
    .nullish()
    .describe("This task's gate, in place of the run's; false turns it off."),
  dir: textSchema
    .refine((dir) => !leavesRepository(dir), "must be a relative path inside the repository")
    .nullish()
    .describe("The agent's working folder, relative to the repository root."),
  parent: referenceSchema
    .nullish()
    .describe("The task whose edits this one starts from and joins."),
  readOnly: flagSchema.nullish().describe("It only reports; its edits never land."),
  files: globsSchema.nullish().describe("Globs that only this task may change while it runs."),
  sharedFiles: globsSchema.nullish().describe("Globs that it changes alongside other tasks."),
  readFiles: globsSchema.nullish().describe("Globs that it only reads."),
  command: textSchema.nullish().describe("A shell command that runs in place of an agent."),
};

export const TASK_KEYS = Object.keys(taskFields);

function nearestTaskKey(key: string): string {
  return meansDependencies(key) ? "dependencies" : nearest(key, TASK_KEYS).word;
}

/** One task as users write it. A null is read as an absent field. */
export const taskSchema = closedObject(taskFields, nearestTaskKey).transform(
  ({ id, title, content, dependencies, done, ...optional }): Task => ({
    id,
    title: titleOf(content, title ?? "") || id,
    content,
    dependencies: [...new Set(dependencies)],
    done: done ?? false,
    ...Object.fromEntries(Object.entries(optional).filter(([, value]) => value != null)),
  }),
);
