import type { TaskRow } from "@/lib/compat/ruah";
import { printable } from "@/lib/printable";
import { choiceHeading } from "@/lib/view/candidates";
import { counted, firstLine, listed, shortSha } from "@/lib/words";
import type { MergePreview } from "@/server/compat/ruah/task-merge";
import type { Started } from "@/server/compat/ruah/task-start";
import type { inspectTask } from "@/server/operations/runs/manage-run";
import { colorsFor, indented, mark, oneLine, widest } from "./style";

export function nextText({ next }: TaskRow): string {
  return next ? `\nNext: ${next}` : "";
}

function remarks(task: TaskRow): string {
  const parts = [
    task.commit && shortSha(task.commit),
    task.holder && `claimed by ${task.holder}`,
    task.message && firstLine(task.message, 100),
    task.gateSkipped && "gate skipped",
    task.parent && `subtask of ${task.parent}`,
    task.files.length > 0 && `owns ${listed(task.files, 3)}`,
    task.holder && task.worktree,
  ];
  return oneLine(parts.filter(Boolean).join(" · "));
}

export function rowsText(tasks: readonly TaskRow[]): string {
  const paint = colorsFor(process.stdout);
  const width = widest(
    tasks.map(({ id }) => id),
    40,
  );
  return tasks
    .map((task) => {
      const state = (task.unmerged ? "finished" : task.state).padEnd(9);
      return `${mark(paint, task.state)} ${oneLine(task.id).padEnd(width)}  ${state}  ${paint.dim(remarks(task))}`.trimEnd();
    })
    .join("\n");
}

export function doneText(task: TaskRow): string {
  const what =
    task.changed.length > 0
      ? `with ${counted(task.changed.length, "file")} changed: ${listed(task.changed)}.${nextText(task)}`
      : "with no file changed, so there is nothing of its own to merge.";
  return printable(`Task ${task.id} is finished, ${what}`);
}

export function startedText({ task, runs, dryRun }: Started): string {
  if (dryRun) {
    return printable(
      `Task ${task.id} can start. ${runs ? `It would run: ${runs}` : "It would get a worktree."}`,
    );
  }
  if (task.state === "landing" || task.state === "done") return doneText(task);
  return printable(
    `Task ${task.id} is ${task.state}. ${task.message ?? ""}`.trim() + nextText(task),
  );
}

export function mergedText({ task, into }: { task: TaskRow; into: string }): string {
  if (task.state !== "done") {
    return printable(`Task ${task.id} lands in ${into} by itself, but not yet: ${task.message}.`);
  }
  if (task.commit === null) return printable(`Task ${task.id} is done, with nothing to land.`);
  const ungated = task.gateSkipped ? ", with its gate skipped" : "";
  return printable(`Task ${task.id} landed in ${into} as ${shortSha(task.commit)}${ungated}.`);
}

export function previewText(preview: MergePreview): string {
  const section = (title: string, items: string[]): string[] =>
    items.length > 0 ? [`${title}:`, ...items.map((item) => `  ${item}`)] : [];
  const verdict = preview.clean ? "would merge cleanly" : "would not merge as it is";
  return printable(
    [
      `Task ${preview.id} ${verdict} into ${preview.into}. Nothing was changed.`,
      ...section("Files", preview.files),
      ...section("Conflicts", preview.conflicts),
      ...section("Outside its claims", preview.outsideClaims),
      ...section("Subtasks that are not merged", preview.unmergedSubtasks),
      ...section("It lands after", preview.landsAfter ? [preview.landsAfter] : []),
      ...section("The gate, which has not run", preview.gate),
    ].join("\n"),
  );
}

export function inspectionText(task: Awaited<ReturnType<typeof inspectTask.handler>>): string {
  const attempts = task.attempts.flatMap((attempt) => [
    `\nAttempt ${attempt.id}: ${attempt.candidate ? `candidate ${attempt.candidate}` : attempt.role} (${attempt.by}), ${attempt.outcome ?? "at work"}`,
    ...[
      attempt.error,
      (attempt.ref ?? attempt.files[0]) && `Files: ${listed(attempt.files, 50) || "none"}`,
      attempt.ref && `Kept on ${attempt.ref}`,
      attempt.patch?.trimEnd(),
    ].flatMap((text) => (text ? indented(text, 2) : [])),
  ]);
  const gates = task.gates.flatMap(({ id, commit, commands, result, log }) => [
    `\nGate ${id} on ${shortSha(commit)}: ${result?.kind ?? "running"}`,
    indented(`${commands.join(" && ")}\nOutput: ${log}`, 2),
  ]);
  const facts = [
    task.state,
    task.commit && shortSha(task.commit),
    task.gateSkipped && "gate skipped",
  ];
  const choice = task.choice ? [`${choiceHeading(task.choice)}. ${task.choice.why}`] : [];
  return printable(
    [
      `Task ${task.id}: ${facts.filter(Boolean).join(" · ")}`,
      ...choice,
      ...attempts,
      ...gates,
    ].join("\n"),
  );
}
