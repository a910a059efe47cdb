import type { z } from "zod";
import { printable } from "@/lib/printable";
import { PERSON } from "@/lib/run/state";
import { listed, shellWord } from "@/lib/words";
import { cancelTask } from "@/server/compat/ranni/dispatch";
import { createTask, listTasks } from "@/server/compat/ruah/task-list";
import { finishTask, mergeTask, previewMerge } from "@/server/compat/ruah/task-merge";
import {
  restartTask,
  type Started,
  startTask,
  takeOverTask,
} from "@/server/compat/ruah/task-start";
import { type Operation, perform } from "@/server/operations/define";
import { inspectTask } from "@/server/operations/runs/manage-run";
import { existingOpenRun } from "@/server/operations/runs/open-run";
import { cliContext, type JsonOption, present } from "./edge";
import { interruption } from "./interrupt";
import { showLogs } from "./logs";
import {
  doneText,
  inspectionText,
  mergedText,
  nextText,
  previewText,
  rowsText,
  startedText,
} from "./views/task";

/** The flags of a command are its operation's input, which checks them. */
type Flags = JsonOption & Record<string, unknown>;

async function call<Input extends z.ZodType, Output>(
  operation: Operation<Input, Output>,
  input: object,
): Promise<Output> {
  return perform(operation, input as z.input<Input>, cliContext(interruption()));
}

export async function create(name: string, { json, ...flags }: Flags): Promise<void> {
  present({ json }, await call(createTask, { name, ...flags }), ({ task, target }) =>
    printable(
      `Task ${task.id} was added, to land ${task.parent ? `in task ${task.parent}` : `on ${target}`}.${nextText(task)}`,
    ),
  );
}

async function begin<Input extends z.ZodType>(
  operation: Operation<Input, Started>,
  name: string,
  { json, debugExec, ...flags }: Flags,
): Promise<void> {
  const { log } = await existingOpenRun(process.cwd());
  const { attempts } = log.read();
  const started = await call(operation, { name, ...flags }).finally(async () => {
    const hasRun = log.read().attempts.size > attempts.size && flags.exec !== false;
    if (debugExec && hasRun && !json) await showLogs(name, { run: log.id });
  });
  // Only the path goes to stdout, so that `cd "$(weft task start NAME --no-exec)"` works.
  if (started.worktree && !json) {
    process.stderr.write(
      printable(`Work in this folder, then run \`weft task done ${shellWord(name)}\`:\n`),
    );
  }
  present({ json }, started, () => started.worktree ?? startedText(started));
}

export const start = (name: string, flags: Flags): Promise<void> => begin(startTask, name, flags);
export const retry = (name: string, flags: Flags): Promise<void> => begin(restartTask, name, flags);
export const takeover = (name: string, flags: Flags): Promise<void> =>
  begin(takeOverTask, name, flags);

export async function done(name: string, { json, ...flags }: Flags): Promise<void> {
  present({ json }, await call(finishTask, { name, ...flags }), ({ task }) => doneText(task));
}

export async function merge(name: string, { json, dryRun, ...flags }: Flags): Promise<void> {
  if (dryRun) present({ json }, await call(previewMerge, { name }), previewText);
  else present({ json }, await call(mergeTask, { name, ...flags }), mergedText);
}

async function showRows(input: object, options: JsonOption, ifNone: string): Promise<void> {
  present(options, await call(listTasks, input), ({ tasks }) =>
    tasks.length > 0 ? rowsText(tasks) : ifNone,
  );
}

export function list(_name: string, options: Flags): Promise<void> {
  return showRows({}, options, "No tasks yet. Add one with `weft task create NAME`.");
}

export function claimable(_name: string, options: Flags): Promise<void> {
  return showRows(
    { claimable: true },
    options,
    "No task can start now. `weft task list` says why.",
  );
}

export function children(parent: string, options: Flags): Promise<void> {
  return showRows({ parent }, options, "It has no subtasks.");
}

export async function show(task: string, { json, ...flags }: Flags): Promise<void> {
  present({ json }, await call(inspectTask, { task, ...flags }), inspectionText);
}

export async function cancel(id: string, options: Flags): Promise<void> {
  present(options, await call(cancelTask, { id, client: PERSON }), ({ cancelled }) =>
    printable(
      `Cancelled: ${listed(cancelled.length > 0 ? cancelled : [id], 30)}. Edits are kept, and \`weft task retry ${shellWord(id)}\` goes on from them.`,
    ),
  );
}
