import { z } from "zod";
import { providerForExecutor } from "@/lib/plan/formats/ruah";
import type { Task, TaskId } from "@/lib/plan/plan";
import { referenceSchema, taskFields } from "@/lib/plan/task-schema";
import { titleOf } from "@/lib/plan/title";
import { Refused } from "@/lib/refusal";
import { explain } from "@/lib/run/attempts/failure";
import { landingObstacle } from "@/lib/run/delivery/target";
import { claimsClash } from "@/lib/run/graph/file-claims";
import type { TaskChanges } from "@/lib/run/graph/task-edit";
import { commandFor, moveOf } from "@/lib/run/moves";
import {
  ancestorsOf,
  awaitsApply,
  commitOf,
  isSettled,
  lastAttemptOf,
  userTasks,
  workOf,
} from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { waitOf } from "@/lib/run/waits";
import { textSchema } from "@/lib/schema";
import { type TaskState, taskState } from "@/lib/view/status";

const globs = z.array(textSchema).default([]);

export const briefFields = {
  executor: textSchema
    .optional()
    .describe("claude-code, codex, open-code, aider, script, raw or a provider."),
  prompt: taskFields.content.optional().describe("What to do; for script and raw, the command."),
};

export const newTaskSchema = z.strictObject({
  name: taskFields.id,
  ...briefFields,
  files: globs.describe("Globs that only this task may write to."),
  sharedFiles: globs,
  readFiles: globs,
  parent: referenceSchema.optional(),
  depends: z.array(referenceSchema).default([]),
  readOnly: z.boolean().default(false),
});

type Brief = z.output<z.ZodObject<typeof briefFields>>;

/** A task that was given no prompt has its name for one, and is for a person to do. */
export function hasPrompt(task: Task): boolean {
  return task.content !== task.id || task.command !== undefined;
}

function isScriptName(executor = ""): boolean {
  return /^(script|raw)$/i.test(executor);
}

/** What an executor and a prompt change in a task. */
export function briefChanges(task: Task, { executor, prompt }: Brief): TaskChanges {
  const isScript = executor ? isScriptName(executor) : task.command !== undefined;
  const text = prompt ?? (hasPrompt(task) ? (task.command ?? task.content) : null);
  return {
    content: prompt,
    command: isScript ? text : null,
    ...(executor && { provider: isScript ? null : providerForExecutor(executor) }),
  };
}

export function newTask(given: z.output<typeof newTaskSchema>): Task {
  const { name: id, readOnly, parent } = given;
  const files = readOnly ? [] : given.files;
  const readFiles = readOnly ? [...given.files, ...given.readFiles] : given.readFiles;
  return {
    id,
    title: given.prompt && !isScriptName(given.executor) ? titleOf(given.prompt) : id,
    content: id,
    dependencies: [...new Set(given.depends)],
    done: false,
    ...(parent !== undefined && { parent }),
    ...(readOnly && { readOnly }),
    ...(files.length > 0 && { files }),
    ...(given.sharedFiles.length > 0 && { sharedFiles: given.sharedFiles }),
    ...(readFiles.length > 0 && { readFiles }),
  };
}

/** The unfinished tasks that a new one would have to take turns with. */
export function rivalsOf(run: Run, task: Task): TaskId[] {
  const parent = run.work.get(task.parent ?? "");
  const family = parent ? [parent, ...ancestorsOf(run, parent)] : [];
  return userTasks(run)
    .filter((work) => !isSettled(work) && !family.includes(work) && claimsClash(work.task, task))
    .map(({ id }) => id);
}

export function taskNamed(run: Run, name: string): Work {
  const work = run.work.get(name);
  if (work?.kind === "task") return work;
  const hint = "`weft task list` shows them. A workflow's tasks take `weft retry` and `weft skip`.";
  throw new Refused("unknown-task", `There is no task "${name}".`, hint);
}

/** What `weft task … --json` prints of a task. Scripts rely on it, so fields are only ever added. */
export interface TaskRow {
  id: string;
  title: string;
  state: TaskState;
  /** Finished, and waiting for `weft task merge`. */
  unmerged: boolean;
  /** What it waits for, asks, or came back with. */
  message: string | null;
  next: string | null;
  parent: string | null;
  dependencies: string[];
  files: string[];
  changed: string[];
  /** Who has claimed it, while they work on it. */
  holder: string | null;
  worktree: string | null;
  commit: string | null;
  gateSkipped: boolean;
}

export function taskRow(run: Run, id: TaskId, now: number): TaskRow {
  const work = workOf(run, id);
  const { title, parent, dependencies, files = [] } = work.task;
  const attempt = lastAttemptOf(run, work);
  const move = moveOf(run, work);
  const isForPerson = move?.to === "start" && !hasPrompt(work.task);
  const isOutside = Boolean(attempt?.holder) && !isSettled(work);
  const cameBack = work.phase !== "running" && work.setback ? explain(work.setback) : null;
  const unapplied = awaitsApply(run, work) ? (landingObstacle(run) ?? "being applied") : null;
  return {
    id,
    title,
    state: taskState(work),
    unmerged: work.phase === "ready" && work.control.lands === "manual",
    message: work.question ?? work.cancelReason ?? cameBack ?? unapplied ?? waitOf(run, work, now),
    next: isForPerson ? `${commandFor(run, move)} --no-exec` : commandFor(run, move),
    parent: parent ?? null,
    dependencies,
    files,
    changed: work.saved?.files ?? [],
    holder: work.phase === "running" ? (attempt?.holder ?? null) : null,
    worktree: isOutside ? (attempt?.placement?.worktree ?? null) : null,
    commit: commitOf(run, work),
    gateSkipped: work.skipGate,
  };
}
