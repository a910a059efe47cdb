import { readFileSync, type Stats, statSync } from "node:fs";
import { dirname, isAbsolute, relative } from "node:path";
import {
  FILE_TOO_BIG,
  MOST_FILE_BYTES,
  MOST_PLAN_BYTES,
  MOST_TASKS,
  PLAN_TOO_BIG,
  TOO_MANY_TASKS,
} from "@/lib/plan/limits";
import type { PlanFormat, PlanSelection } from "@/lib/plan/plan";
import { type ReadPlan, readPlan } from "@/lib/plan/read";
import { type Fault, faultAt, type PlanFile } from "@/lib/plan/reading";
import { isSentence, sentenceHint } from "@/lib/plan/sentence";
import { messageOf } from "@/lib/refusal";
import { listed, shellWord } from "@/lib/words";
import { pathsIn } from "./folder";
import { formatOf, type Located, locateIn, toolSettingsPath } from "./locate";
import { specBeside } from "./spec";
import { decodeText, NOT_TEXT } from "./text";

export interface InspectedPlan extends ReadPlan {
  /** The spec found beside the plan. Absolute. */
  specPath: string | null;
}

/** A path as the user would type it. */
export function shownPath(path: string, from: string): string {
  const inside = relative(from, path) || ".";
  return inside.startsWith("..") || isAbsolute(inside) ? path : inside;
}

/** Reads as much of a plan as can be read. Faults name files relative to `from`. */
export async function inspectPlan(
  planPath: string,
  selection: PlanSelection,
  from: string,
): Promise<InspectedPlan> {
  const path = shownPath(planPath, from);
  const refused = (message: string, format = selection.format): InspectedPlan =>
    noPlan(format, [faultAt({ file: path, line: null }, message)]);
  const found = statOf(planPath);
  if (!found) {
    const offer = isSentence(path) ? ` ${sentenceHint(path)}` : "";
    return refused(`There is no such file or folder.${offer}`);
  }
  const located: Located = found.isDirectory()
    ? await locateIn(planPath, selection.format, peek)
    : { format: selection.format ?? null, paths: [planPath] };
  const paths = located.paths.filter((each) => !statOf(each)?.isDirectory());
  if (paths.length === 0) return refused(await nothingIn(planPath));
  // One more for the test plan.
  if (paths.length > MOST_TASKS + 1) return refused(TOO_MANY_TASKS);
  const sizes = paths
    .map((each) => statOf(each)?.size ?? 0)
    .filter((size) => size <= MOST_FILE_BYTES);
  if (sizes.reduce((sum, size) => sum + size, 0) > MOST_PLAN_BYTES) return refused(PLAN_TOO_BIG);

  const files: PlanFile[] = [];
  const faults: Fault[] = [];
  for (const each of paths) {
    const { text, problem } = readPlanFile(each);
    if (text !== undefined) files.push({ path: shownPath(each, from), text });
    else faults.push(faultAt({ file: shownPath(each, from), line: null }, problem));
  }
  if (!files[0]) return noPlan(selection.format, faults);
  const first = paths[0] ?? planPath;
  const format = located.format ?? (await formatOf(files[0], first));
  if (!format) return refused(await whyNoPlan(first, files[0].text, from));

  const settingsPath = toolSettingsPath(format, first);
  const toolSettings = settingsPath ? peek(settingsPath) : "";
  const read = readPlan(format, { path, files, toolSettings, selection }, faults);
  if (format === "weft" && found.isDirectory())
    read.plan.warnings.push(...(await strayWarning(planPath, from)));
  return {
    ...read,
    specPath: await specBeside(format, dirname(first), selection.tag),
  };
}

function noPlan(format: PlanFormat | undefined, faults: Fault[]): InspectedPlan {
  return {
    plan: { format: format ?? "weft", tasks: [], cases: [], warnings: [] },
    faults,
    question: null,
    choices: { tags: [], epics: [], labels: [] },
    settings: {},
    specPath: null,
  };
}

function statOf(path: string): Stats | null {
  try {
    return statSync(path);
  } catch {
    return null;
  }
}

/** Synchronous, because thousands of small files are read several times faster that way. */
function readPlanFile(
  path: string,
): { text: string; problem?: undefined } | { text?: undefined; problem: string } {
  try {
    const found = statSync(path);
    if (!found.isFile()) return { problem: "It is not an ordinary file." };
    if (found.size > MOST_FILE_BYTES) return { problem: FILE_TOO_BIG };
    const text = decodeText(readFileSync(path));
    return text === null ? { problem: NOT_TEXT } : { text };
  } catch (error) {
    return { problem: `It cannot be read: ${messageOf(error).split(",", 1)[0]}.` };
  }
}

export function peek(path: string): string {
  return readPlanFile(path).text ?? "";
}

/** What to do with a file that holds no tasks. */
async function whyNoPlan(path: string, text: string, from: string): Promise<string> {
  if (text.trim() === "") return "The plan is empty.";
  const start = "It is not a plan in a format that Weft knows";
  const [beside] = await pathsIn(dirname(path), /^(tasks\.(md|json)|prd\.json)$/i);
  if (beside && beside !== path)
    return `${start}. The tasks seem to be beside it: name ${shownPath(beside, from)}.`;
  if (/\.json$/i.test(path))
    return `${start}. In JSON, a plan is a list of tasks such as [{"id": "1", "content": "What to do"}], Task Master's tasks.json or Ralph's prd.json.`;
  const name = shellWord(shownPath(path, from));
  return [
    `${start}: it has no check boxes ("- [ ] Add a footer") or headings ("## Task 1: Add a footer") that are tasks.`,
    "If each of its headings is a task, pass --format headings.",
    `If it says what to build, have it planned and built with \`weft do - < ${name}\`. Or write the tasks in another file, and run that with --spec ${name}.`,
  ].join(" ");
}

async function nothingIn(folder: string): Promise<string> {
  const others = await pathsIn(folder, /^(?!readme)[^.]*(\.(md|jsonl))?$/i);
  const offer =
    others.length > 0
      ? ` If the plan is inside, name it: ${listed(
          others.map((path) => relative(folder, path)),
          5,
        )}.`
      : "";
  return `The plan is empty: the folder has no task files. A task is a JSON file such as {"id": "1", "content": "What to do"}.${offer}`;
}

/** Files that look like tasks but have another ending, as when an editor adds ".txt". */
async function strayWarning(folder: string, from: string): Promise<string[]> {
  const strays = await pathsIn(folder, /\.(json\.txt|json[5cl]|ya?ml)$/i);
  if (strays.length === 0) return [];
  return [
    `Only .json files are tasks, so these are not read: ${listed(strays.map((path) => shownPath(path, from)))}.`,
  ];
}
