import { type Document, documentOf, linesIn, type Part } from "../markdown/document";
import { itemIdIn, numberedParts, plainItemIdIn } from "../markdown/numbers";
import type { PlanFormat } from "../plan";
import type { PlanFile } from "../reading";
import { taskBoxes } from "./checklist";
import { namedTaskHeadings, taskHeadings } from "./headings";
import { phaseNumberOf } from "./spec-kit-phases";

const RUAH_FIELD = /^(?:[^\S\n]*[-*+][^\S\n]+|[^\S\n]+)(?:prompt|executor):/im;
const FRONT_MATTER_ID = /^---[ \t]*\n(?:[^\n]*\n){0,50}?id:/m;

/** A key of Weft's own tasks. Inside a JSON string its quotes would be escaped. */
export function holdsWeftTask(text: string): boolean {
  return /"content"\s*:/.test(text);
}

/** The format that one file's name and text suggest, or null. */
export function detectFormat(file: PlanFile): PlanFormat | null {
  const { path, text } = file;
  if (/\.(jsonl|ndjson)$/i.test(path)) return "beads";
  if (/\.json$/i.test(path) || /^\s*(\{|\[\s*\{)/.test(text)) return jsonFormat(file);
  if (FRONT_MATTER_ID.test(text) && /^title:/m.test(text)) return "backlog";
  if (RUAH_FIELD.test(text) && /^# Workflow\b/im.test(text)) return "ruah";
  const document = documentOf(file);
  // Any Markdown format will say that the file is too big.
  if (!document) return "checklist";
  return isWorkflow(document) ? "ruah" : markdownFormat(document);
}

function jsonFormat({ path, text }: PlanFile): PlanFormat | null {
  const isPrd = /(^|\/)prd[^/]*$/i.test(path);
  const hasStories = /"(user_?)?stories"\s*:\s*\[/i.test(text);
  if (holdsWeftTask(text) && !(isPrd && hasStories)) return "weft";
  if (/"testStrategy"\s*:/.test(text) && /"tasks"\s*:\s*\[/.test(text)) return "taskmaster";
  if (/"passes"\s*:/.test(text)) return "ralph";
  if (/"tasks"\s*:\s*\[/.test(text)) return "taskmaster";
  if (/"issue_type"\s*:/.test(text)) return "beads";
  if (hasStories || (isPrd && /\[\s*\{/.test(text))) return "ralph";
  // What has keys, but none of a task's, is some other JSON.
  return /^\s*\{\s*"/.test(text) && !/"(id|cases)"\s*:/i.test(text) ? null : "weft";
}

/** Whatever comes first is the plan; the rest is text inside its tasks. */
function isWorkflow(document: Document): boolean {
  const inBoxes = linesIn(document.boxes);
  const field = document.lines.findIndex(
    (text, line) => RUAH_FIELD.test(text) && !document.quoted.has(line) && !inBoxes.has(line),
  );
  const firstTask = (): Part | undefined => itemBoxes(document)[0] ?? numberedBoxes(document)[0];
  return field >= 0 && field < (firstTask()?.line ?? Number.POSITIVE_INFINITY);
}

/** Which parts of a Markdown file are its tasks. Null when it has none, as in a spec. */
export function markdownFormat(
  document: Document,
): "spec-kit" | "kiro" | "headings" | "checklist" | null {
  const [item] = itemBoxes(document);
  const [numbered] = numberedBoxes(document);
  const hasPhases = document.headings.some(phaseNumberOf);
  if (item && (!numbered || hasPhases || item.line < numbered.line)) return "spec-kit";
  if (numbered) return "kiro";
  if (hasPhases && document.parts.filter(({ text }) => itemIdIn(text)).length > 1)
    return "spec-kit";
  if (taskHeadings(document).length > 0) return "headings";
  return taskBoxes(document).length > 0 ? "checklist" : null;
}

/** The boxes with ids such as T001. A lone "T3 stack" among other boxes is just a name. */
function itemBoxes({ boxes }: Document): Part[] {
  const items = boxes.filter(({ text }) => plainItemIdIn(text));
  const isName = !/\d{3}/.test(plainItemIdIn(items[0]?.text ?? "") ?? "");
  return items.length === 1 && boxes.length > 1 && isName ? [] : items;
}

/** The numbered boxes, unless they are a few quantities or the steps under task headings. */
function numberedBoxes(document: Document): Part[] {
  const found = [...numberedParts(document)].filter(([part]) => part.kind === "box");
  const numbers = found.map(([, { number }]) => number);
  const isDotted = numbers.some((number) => number.includes("."));
  const isLabelled = found.some(([, { isLabel }]) => isLabel);
  const startsOver = numbers.filter((number) => number === "1").length > 1;
  if (!isDotted && (startsOver || !isLabelled) && namedTaskHeadings(document).length > 0) return [];
  const isSeries = numbers.length > 1 || /^1(\.1)?$/.test(numbers[0] ?? "");
  const isMostOfThem = found.length * 2 > taskBoxes(document).length;
  return isMostOfThem || (isSeries && (isDotted || isLabelled)) ? found.map(([part]) => part) : [];
}
