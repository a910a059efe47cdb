import { structuredPatch } from "diff";
import type { Task, TaskId } from "@/lib/plan/plan";
import { orThrow } from "@/lib/refusal";
import { inputChanges, planChanges, type Reread } from "@/lib/run/graph/reread";
import type { Run } from "@/lib/run/state";

/** One thing that a resume would take up from disk. */
export interface Difference {
  /** Null for the spec, a guide or a setting. */
  task: TaskId | null;
  text: string;
  /** Lines that begin with "+", "-" or a space, as in a patch. */
  lines: string[];
}

const MOST_LINES = 40;
/** Past this many changed lines, finding the shortest difference takes long and shows nothing. */
const MOST_EDITS = 2000;

function asText(task: Task | null): string {
  if (!task) return "";
  const { id: _id, content, ...fields } = task;
  const lines = Object.entries(fields).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return `${[...lines.toSorted(), "", content.trimEnd()].join("\n")}\n`;
}

function changedLines(before: Task | null, after: Task | null): string[] {
  if (!before || !after) return [];
  const options = { context: 1, maxEditLength: MOST_EDITS };
  const patch = structuredPatch("", "", asText(before), asText(after), "", "", options);
  const lines = patch?.hunks.flatMap((hunk) => hunk.lines) ?? [];
  const more = lines.length - MOST_LINES;
  return more > 0 ? [...lines.slice(0, MOST_LINES), ` and ${more} more lines`] : lines;
}

export function differences(run: Run, reread: Reread): Difference[] {
  const ofTasks = reread.tasks ? orThrow(planChanges(run, reread.tasks)) : [];
  return [
    ...ofTasks.map(({ task, text, before, after }) => ({
      task,
      text,
      lines: changedLines(before, after),
    })),
    ...inputChanges(run, reread).map((text) => ({ task: null, text, lines: [] })),
  ];
}
