import { parseDocument } from "yaml";
import { isObject, type JsonObject } from "@/lib/json";
import { folded } from "@/lib/nearest";
import { messageOf } from "@/lib/refusal";
import { firstLine, listed } from "@/lib/words";
import { TOO_MANY_DEPENDENCIES } from "../limits";
import { documentOf } from "../markdown/document";
import { needsIn, statusIn } from "../markdown/statements";
import type { TaskId } from "../plan";
import {
  faultAt,
  type PlanFile,
  type PlanSource,
  type Reading,
  readingOf,
  unreadable,
} from "../reading";
import { ancestorsOf, type Issue, inheritFromParents, parentLoop } from "./families";
import {
  CONTEXT,
  idOf,
  isDoneStatus,
  isHeldStatus,
  listOf,
  misspeltDependencies,
  paragraphs,
  section,
  taskOf,
  textOf,
  withoutTrailingSpaces,
} from "./fields";

const MOST_YAML_LENGTH = 64 * 1024;
const TASK_FILE_NAME = /(?:^|\/)([a-z]+-\d[\d.]*) - ([^/]*)\.\w+$/i;
const MARKER = /^<!-- [A-Z_:]+:(BEGIN|END) -->[ \t]*\n?/gm;

const FINISH_PARENT =
  "Its subtasks have landed. Check the whole against this text and add only what is missing. If nothing is, change nothing and say so.";

type Yaml = { ok: true; fields: JsonObject } | { ok: false; line: number; message: string };

/** Backlog.md: one node per file. An unfinished parent runs after its children, to finish up. */
export function readBacklog({ path, files, toolSettings }: PlanSource): Reading {
  const reading = readingOf();
  const finalStatus = finalStatusIn(toolSettings);
  // The archive is a plan only when it is named itself.
  const current = files.every(isArchived) ? files : files.filter((file) => !isArchived(file));
  const issues = current.flatMap((file) => issueIn(file, finalStatus, reading) ?? []);
  issues.push(...neededFromArchive(issues, files.filter(isArchived), finalStatus));
  const resolve = resolver(issues.map(({ task }) => task.id));
  for (const issue of issues) {
    issue.task.dependencies = issue.task.dependencies.map(resolve);
    issue.parent &&= resolve(issue.parent);
  }
  const ancestry = ancestorsOf(issues);
  if (!inheritFromParents(ancestry)) return unreadable(path, null, TOO_MANY_DEPENDENCIES);

  const finishers = new Set<Issue>();
  for (const [issue, ancestors] of ancestry) {
    const [parent] = ancestors;
    const loop = parentLoop(issue, ancestors);
    if (loop) reading.faults.push(faultAt(issue.place, loop, issue.task.id));
    if (!parent || loop) continue;
    if (parent.task.done && issue.task.done) issue.task.parent = parent.task.id;
    if (parent.task.done) continue;
    finishers.add(parent);
    if (!issue.held) parent.task.dependencies.push(issue.task.id);
    const context = `${CONTEXT}, it is one part of ${parent.task.id}: ${parent.task.title}`;
    issue.task.content = paragraphs(issue.task.content, context);
  }
  for (const parent of finishers) {
    parent.task.content = paragraphs(parent.task.content, FINISH_PARENT);
    parent.task.dependencies = [...new Set(parent.task.dependencies)];
    parent.epics?.push(parent.task.id);
  }
  if (finishers.size > 0) {
    const ids = listed([...finishers].map(({ task }) => task.id));
    reading.warnings.push(`A parent runs after its subtasks, to add what they left out: ${ids}.`);
  }
  return { ...reading, entries: issues };
}

function isArchived({ path }: PlanFile): boolean {
  return /(^|\/)archive\/tasks\/[^/]*$/.test(path);
}

/** The archive is no part of the plan, and its ids are used again. It only explains a reference. */
function neededFromArchive(
  issues: readonly Issue[],
  archive: readonly PlanFile[],
  finalStatus: string | null,
): Issue[] {
  const ids = new Set(issues.map(({ task }) => task.id));
  const missing = issues
    .flatMap(({ task }) => (task.done ? [] : task.dependencies))
    .map(resolver([...ids]))
    .filter((id) => !ids.has(id));
  if (missing.length === 0) return [];
  const archived = archive.flatMap((file) => issueIn(file, finalStatus, readingOf()) ?? []);
  const needed = new Set(missing.map(resolver(archived.map(({ task }) => task.id))));
  return archived
    .filter(({ task }) => needed.delete(task.id))
    .map(({ task, place }) => ({
      task: { ...task, dependencies: [] },
      place,
      parent: null,
      held: task.done ? undefined : "archived",
    }));
}

/** References drift in case, prefix and zeros: BACK-100.1 is also task-100.01. */
function resolver(ids: readonly TaskId[]): (reference: string) => TaskId {
  const numberOf = (id: string): string => id.replace(/^[a-z]+-/i, "").replace(/\b0+(?=\d)/g, "");
  const byName = new Map(ids.map((id) => [id.toLowerCase(), id]));
  const byNumber = new Map<string, TaskId | null>();
  for (const id of ids) byNumber.set(numberOf(id), byNumber.has(numberOf(id)) ? null : id);
  return (reference) =>
    byName.get(reference.toLowerCase()) ?? byNumber.get(numberOf(reference)) ?? reference;
}

/** A project names its own statuses, and the last one means finished. */
function finalStatusIn(config: string): string | null {
  const yaml = parseYaml(config);
  return yaml.ok ? folded(textOf(listOf(yaml.fields.statuses).at(-1))) || null : null;
}

function parseYaml(text: string): Yaml {
  if (text.length > MOST_YAML_LENGTH)
    return { ok: false, line: 1, message: "it is past the limit of 64 KB" };
  try {
    // Every value stays text, so that the id 4.10 is not 4.1.
    const spaced = text.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
    const document = parseDocument(spaced, { schema: "failsafe", logLevel: "error" });
    // Backlog.md itself writes `assignee: @name` without the quotes that YAML asks for.
    const error = document.errors.find(({ code }) => code !== "BAD_SCALAR_START");
    if (error) {
      const message = firstLine(error.message).replace(/ at line \d+.*/, "");
      return { ok: false, line: error.linePos?.[0].line ?? 1, message };
    }
    const fields: unknown = document.toJS({ maxAliasCount: 0 });
    return { ok: true, fields: isObject(fields) ? fields : {} };
  } catch (error) {
    return { ok: false, line: 1, message: messageOf(error) };
  }
}

/** What a task file says, in the keys of the front matter. */
interface Written {
  fields: JsonObject;
  matter: string;
  body: string;
  /** The line of the opening `---`. */
  line: number;
}

/** Null for a file that is no task. */
function writtenIn(file: PlanFile, reading: Reading): Written | null {
  const { path, text } = file;
  const [opening, closing] = text.matchAll(/^---[ \t]*$/gm);
  const matter =
    opening && closing ? text.slice(opening.index + opening[0].length + 1, closing.index) : "";
  const isGenerated = /^["']?id["']?[ \t]*:/im.test(matter);
  if (!opening || !closing || !(isGenerated || opening.index === 0)) return writtenByHand(file);
  const line = text.slice(0, opening.index).split("\n").length;
  const body = text.slice(closing.index + closing[0].length);
  const yaml = parseYaml(matter);
  if (yaml.ok && idOf(yaml.fields.id) !== "") return { fields: yaml.fields, matter, body, line };

  // The file's name still gives the id, so a flaw stops only the runs that need this task.
  const guess = writtenByHand(file);
  if (!guess && !isGenerated) return null;
  if (yaml.ok && guess) {
    return { fields: { ...guess.fields, ...yaml.fields, id: guess.fields.id }, matter, body, line };
  }
  const message = yaml.ok
    ? 'The front matter needs an "id", in lower case, with a value.'
    : `Bad YAML in the front matter: ${yaml.message}.`;
  const place = { file: path, line: line + (yaml.ok ? 0 : yaml.line) };
  if (guess) reading.faults.push(faultAt(place, message, idOf(guess.fields.id)));
  else reading.unread.push(faultAt(place, message));
  return guess;
}

/** Without front matter, the name gives the id, and lines such as `Status: Done` the rest. */
function writtenByHand({ path, text }: PlanFile): Written | null {
  const [, id, name = ""] = TASK_FILE_NAME.exec(path) ?? [];
  const document = id === undefined ? null : documentOf({ path, text });
  if (!document) return null;
  const whole = { line: 0, end: document.lines.length };
  const fields = {
    id,
    title: name.replaceAll("-", " "),
    status: statusIn(document, whole),
    dependencies: needsIn(document, whole)?.match(/\b[a-z]+-\d+(\.\d+)*/gi),
  };
  return { fields, matter: "", body: text, line: 0 };
}

function issueIn(file: PlanFile, finalStatus: string | null, reading: Reading): Issue | null {
  const written = writtenIn(file, reading);
  if (!written) return null;
  const { path } = file;
  const { fields, matter, body, line } = written;
  const id = idOf(fields.id);
  const title = textOf(fields.title);
  const status = textOf(fields.status);
  const held = isHeldStatus(status) ? status : undefined;
  const done =
    !held &&
    (isDoneStatus(status) ||
      folded(status) === finalStatus ||
      /(^|\/)completed\/[^/]*$/.test(path));
  const content = paragraphs(
    title && `# ${title}`,
    textOf(fields.description),
    body.replace(MARKER, "").trim(),
    section("## References", [...listOf(fields.references), ...listOf(fields.documentation)]),
  );
  for (const problem of done ? [] : misspeltDependencies(fields)) {
    const key = /"(.*?)"/.exec(problem)?.[1] ?? "";
    const offset = matter.split("\n").findIndex((each) => each.includes(`${key}:`));
    reading.faults.push(faultAt({ file: path, line: line + 1 + offset }, problem, id));
  }
  const needs = listOf(fields.dependencies)
    .flatMap((each) => textOf(each).split(","))
    .map(idOf)
    .filter((each) => !/^(|~|null)$/.test(each));
  return {
    task: taskOf(id, title, withoutTrailingSpaces(content), needs, done),
    place: { file: path, line: line + 1 },
    held,
    parent: idOf(fields.parent_task_id) || null,
    labels: listOf(fields.labels).map(idOf),
  };
}
