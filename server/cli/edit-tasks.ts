import { mkdtemp, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { text as readAll } from "node:stream/consumers";
import { execa } from "execa";
import { messageOf, orThrow, Refused, refusalOf } from "@/lib/refusal";
import { emit, withWork } from "@/lib/run/acceptors";
import { workOf } from "@/lib/run/queries";
import { git } from "@/server/git/git";
import { perform } from "@/server/operations/define";
import { addToRun, editTask, reopenTask } from "@/server/operations/tasks/edit-run";
import { readText } from "@/server/plan/text";
import { openRun } from "@/server/store/open-run";
import { cliContext } from "./edge";
import { presentStatus } from "./outcome";
import type { RunOption } from "./which-run";

export interface TaskOptions extends RunOption {
  file?: string;
  title?: string;
  depends?: string[];
  files?: string[];
  provider?: string;
  model?: string;
  validate?: string[];
}

type Fields = Omit<TaskOptions, "run" | "json" | "file" | "depends"> & {
  content?: string;
  dependencies?: string[];
};

async function contentOf(words: string[], file: string | undefined): Promise<string | undefined> {
  if (file === undefined) return words.length > 0 ? words.join(" ") : undefined;
  if (words.length > 0) {
    throw new Refused("usage", "The task's text was given twice.", "Give the text or --file.");
  }
  if (file === "-") return readAll(process.stdin);
  return readText(file).catch((error: unknown) => {
    const message = `${file} cannot be read: ${messageOf(error)}`;
    throw new Refused("bad-input", message, "Give --file a text file.");
  });
}

async function fieldsOf(words: string[], options: TaskOptions): Promise<Fields> {
  const { run: _run, json: _json, file, depends, ...rest } = options;
  return { ...rest, dependencies: depends, content: await contentOf(words, file) };
}

export async function add(id: string, words: string[], options: TaskOptions): Promise<void> {
  const { content, ...fields } = await fieldsOf(words, options);
  if (content === undefined) {
    throw new Refused("usage", "The task has no text.", 'Try `weft add ID "WHAT TO BUILD"`.');
  }
  const input = { run: options.run, tasks: [{ id, content, ...fields }] };
  presentStatus(options, await perform(addToRun, input, cliContext()));
}

/** Opens the text in the editor that git uses. What was written stays on disk until it is taken. */
async function editInEditor(task: string, options: TaskOptions): Promise<void> {
  if (!process.stdin.isTTY) {
    throw new Refused("usage", "Nothing to change was given.", "See `weft edit --help`.");
  }
  const { repository, log } = await openRun(process.cwd(), options.run);
  orThrow(withWork(log.read(), task, () => emit()));
  const editor = await git(repository, ["var", "GIT_EDITOR"]);
  const folder = await mkdtemp(path.join(os.tmpdir(), "weft-edit-"));
  const file = path.join(folder, "task.md");
  const before = workOf(log.read(), task).task.content;
  await writeFile(file, `${before.trimEnd()}\n`);
  try {
    await execa("sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit" });
    const content = (await readText(file)).trimEnd();
    const changes = content === before.trimEnd() ? {} : { content };
    presentStatus(options, await perform(editTask, { run: log.id, task, changes }, cliContext()));
  } catch (error) {
    const { code, message, hint } = refusalOf(error);
    throw new Refused(code, message, `${hint} Your text is kept in ${file}.`);
  }
  await rm(folder, { recursive: true });
}

export async function edit(task: string, words: string[], options: TaskOptions): Promise<void> {
  const changes = await fieldsOf(words, options);
  if (Object.values(changes).every((value) => value === undefined)) {
    return editInEditor(task, options);
  }
  const input = { run: options.run, task, changes };
  presentStatus(options, await perform(editTask, input, cliContext()));
}

export async function reopen(task: string, words: string[], options: RunOption): Promise<void> {
  const input = { run: options.run, task, note: words.join(" ") };
  presentStatus(options, await perform(reopenTask, input, cliContext()));
}
