import type { JsonObject } from "@/lib/json";
import { folded } from "@/lib/nearest";
import type { Task, TaskId } from "../plan";
import { meansDependencies } from "../task-schema";
import { titleOf } from "../title";

/** Another tool's field as text. Whatever it holds, none of it is dropped. */
export function textOf(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (Array.isArray(value)) return value.map((item) => `- ${textOf(item)}`).join("\n");
  return typeof value === "object" ? JSON.stringify(value, null, 2) : String(value).trim();
}

/** Empty unless the value is text or a number. */
export function idOf(value: unknown): string {
  const isId = typeof value === "string" || typeof value === "number";
  return isId ? String(value).trim().normalize() : "";
}

export function listOf(value: unknown): unknown[] {
  if (value === null || value === undefined || value === "") return [];
  return Array.isArray(value) ? value : [value];
}

export function paragraphs(...parts: readonly string[]): string {
  // Joined with +, so that text which many tasks quote is not copied before the size is checked.
  return parts.reduce((all, part) => (all && part ? `${all}\n\n${part}` : all || part), "");
}

export function withoutTrailingSpaces(text: string): string {
  return text.replace(/(?<![ \t])[ \t]+$/gm, "");
}

export function section(heading: string, value: unknown): string {
  const text = textOf(value);
  return text && `${heading}\n\n${text}`;
}

/** Text that is not the task's own, such as its parent's, stands last and starts like this. */
export const CONTEXT = "## For context";

export function ownText(content: string): string {
  return content.split(`\n\n${CONTEXT}`, 1)[0] ?? "";
}

export function taskOf(
  id: TaskId,
  title: string,
  content: string,
  dependencies: readonly TaskId[],
  done: boolean,
): Task {
  const shown = titleOf(content, title) || id;
  return { id, title: shown, content, dependencies: [...new Set(dependencies)], done };
}

/** A problem for each key that means `dependencies` but is spelt another way. */
export function misspeltDependencies(fields: JsonObject): string[] {
  return Object.keys(fields)
    .filter((key) => key !== "dependencies" && meansDependencies(key))
    .map((key) => `Unknown key "${key}". Did you mean "dependencies"?`);
}

export function isDoneStatus(status: string): boolean {
  return /^(done|completed?|closed|finished)$/.test(folded(status));
}

/** Work that someone has dropped, put off, or finished but for a review. */
export function isHeldStatus(status: string): boolean {
  return /^(cancell?ed|won['’]?t(do|fix)|rejected|dropped|archived|deferred|draft|blocked|onhold|(in)?review)$/.test(
    folded(status),
  );
}
