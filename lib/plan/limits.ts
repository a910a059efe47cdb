const MEGABYTE = 1024 * 1024;

export const MOST_TASKS = 10_000;
export const MOST_FILE_BYTES = 20 * MEGABYTE;
/** A spec, with the design files that follow it. */
export const MOST_SPEC_BYTES = 5 * MEGABYTE;
export const MOST_TASK_BYTES = MEGABYTE;
/** All files of a plan together, and all its tasks' text together. */
export const MOST_PLAN_BYTES = 100 * MEGABYTE;
export const MOST_DEPENDENCIES = 500_000;
export const MOST_BOXES = 50_000;
export const MOST_ID_LENGTH = 200;
/** How many levels of subtasks a task may have. */
export const MOST_NESTING = 20;

export const TOO_MANY_TASKS = "The plan is past the limit of 10,000 tasks. Split it into several.";
export const FILE_TOO_BIG = "The file is past the limit of 20 MB per plan file.";
export const DOCUMENT_TOO_BIG =
  "The file is past the limit of 500,000 lines, 200,000 list items or 50,000 check boxes.";
export const PLAN_TOO_BIG = "The plan is past the limit of 100 MB in all. Split it into several.";
export const TOO_MANY_DEPENDENCIES = "The plan is past the limit of 500,000 dependencies.";
export const TASK_TOO_BIG = "is past the limit of 1 MB per task";

export function isTooBigForTask(text: string): boolean {
  // No UTF-16 unit takes more than three bytes, so short texts need no encoding.
  if (text.length * 3 <= MOST_TASK_BYTES) return false;
  return text.length > MOST_TASK_BYTES || new TextEncoder().encode(text).length > MOST_TASK_BYTES;
}
