import { mkdtemp, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { execa } from "execa";
import { orThrow, Refused, refusalOf } from "@/lib/refusal";
import { findWork } from "@/lib/run/acceptors";
import { shellWord } from "@/lib/words";
import { git } from "@/server/git/git";
import { perform } from "@/server/operations/define";
import { addToRun, editTask, reopenTask } from "@/server/operations/tasks/edit-run";
import { runWithTask } from "@/server/operations/tasks/find";
import { readText } from "@/server/plan/text";
import { cliContext } from "./edge";
import { readGiven } from "./given-text";
import { presentStatus } from "./outcome";
import { type SteeringOption, steeringInput } from "./which-run";

export interface TaskOptions extends SteeringOption {
  join?: string;
  file?: string;
  title?: string;
  depends?: string[];
  files?: string[];
  provider?: string;
  model?: string;
  candidates?: number;
  validate?: string[];
}

type Fields = Omit<TaskOptions, keyof SteeringOption | "join" | "file" | "depends"> & {
  content?: string;
  dependencies?: string[];
};

async function contentOf(words: string[], file: string | undefined): Promise<string | undefined> {
  if (file === undefined) return words.length > 0 ? words.join(" ") : undefined;
  if (words.length > 0) {
    throw new Refused("usage", "The task's text was given twice.", "Give the text or --file.");
  }
  return readGiven(file, "Give --file a text file.");
}

async function fieldsOf(words: string[], options: TaskOptions): Promise<Fields> {
  const { title, files, provider, model, candidates, validate, depends: dependencies } = options;
  const content = await contentOf(words, options.file);
  return { title, files, provider, model, candidates, validate, dependencies, content };
}

export async function add(id: string, words: string[], options: TaskOptions): Promise<void> {
  const { content, ...fields } = await fieldsOf(words, options);
  if (content === undefined) {
    throw new Refused("usage", "The task has no text.", 'Try `weft add ID "WHAT TO BUILD"`.');
  }
  const input = { ...steeringInput(options), tasks: [{ id, content, ...fields }] };
  presentStatus(options, await perform(addToRun, input, cliContext()));
}

/** Opens the text in the editor that git uses. What was written stays on disk until it is taken. */
async function editInEditor(task: string, options: TaskOptions): Promise<void> {
  if (!process.stdin.isTTY) {
    throw new Refused("usage", "Nothing to change was given.", "See `weft edit --help`.");
  }
  const { repository, log } = await runWithTask(process.cwd(), { run: options.run, task });
  const before = orThrow(findWork(log.read(), task)).task.content;
  const editor = await git(repository, ["var", "GIT_EDITOR"]);
  const folder = await mkdtemp(path.join(os.tmpdir(), "weft-edit-"));
  const file = path.join(folder, "task.md");
  await writeFile(file, `${before.trimEnd()}\n`);
  try {
    await execa("sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit" });
    const content = (await readText(file)).trimEnd();
    const changes = content === before.trimEnd() ? {} : { content };
    presentStatus(
      options,
      await perform(
        editTask,
        { ...steeringInput(options), run: log.id, task, changes },
        cliContext(),
      ),
    );
  } catch (error) {
    const { code, message, hint } = refusalOf(error);
    throw new Refused(code, message, `${hint} Your text is kept in ${file}.`);
  }
  await rm(folder, { recursive: true });
}

/** In full, so that a text that was replaced by mistake can be put back. */
function replacedText(task: string, before: string): string {
  return [
    `This replaced the whole text of task ${task}, which was:`,
    before.trimEnd().replace(/^/gm, "  "),
    `To add to a task and keep its text, use \`weft tell ${shellWord(task)} TEXT\`.\n`,
  ].join("\n\n");
}

export async function edit(task: string, words: string[], options: TaskOptions): Promise<void> {
  const changes = await fieldsOf(words, options);
  if ([...Object.values(changes), options.join].every((value) => value === undefined)) {
    return editInEditor(task, options);
  }
  const { log } = await runWithTask(process.cwd(), { run: options.run, task });
  const before = log.read().work.get(task)?.task.content;
  const context = cliContext();
  const input = { ...steeringInput(options), task, changes, join: options.join };
  const status = await perform(editTask, input, context);
  if (before && before !== log.read().work.get(task)?.task.content) {
    context.progress(replacedText(task, before));
  }
  presentStatus(options, status);
}

export async function reopen(
  task: string,
  words: string[],
  options: SteeringOption,
): Promise<void> {
  const input = { ...steeringInput(options), task, note: words.join(" ") };
  presentStatus(options, await perform(reopenTask, input, cliContext()));
}
