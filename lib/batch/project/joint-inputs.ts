import type { TestCase } from "@/lib/plan/plan";
import type { Brought } from "@/lib/run/graph/brought";
import { folderOf } from "@/lib/run/lockstep/places";
import type { Project } from "@/lib/run/lockstep/types";
import { decisionsOf } from "@/lib/run/notes/notes";
import { currentRound, userTasks } from "@/lib/run/queries";
import type { Edits, Run, Work } from "@/lib/run/state";
import { messageOfWork } from "@/lib/run/train/commit-message";
import { written } from "@/lib/run/train/message-text";
import { runTitle } from "@/lib/view/run-card";
import { firstLine, listed } from "@/lib/words";
import { toldTo } from "../joint-inputs";

// What the joint round and the repositories' runs are given of each other.

export interface Built {
  name: string;
  run: Run;
}

/** Agents are given the contract after it, as in every run of the project. */
export function projectSpec(
  { name, repositories }: Project,
  built: readonly Built[],
): { name: string; text: string } {
  const sections = repositories.map((repository) => {
    const run = built.find((each) => each.name === repository.name)?.run;
    const spec = run
      ? (run.inputs.spec?.text.trim() ?? "It has no spec beside its tasks.")
      : "It had no tasks, and is here to be tried with the others.";
    return `# ${folderOf(repository.name)}\n\n${spec}`;
  });
  return {
    name: "spec.md",
    text: `${[`# ${firstLine(name)}`, ...sections].join("\n\n---\n\n")}\n`,
  };
}

export function fixesSpec(project: Project, name: string): { name: string; text: string } {
  const why = `The feature had no tasks in ${name}. When all its repositories were tried together, it turned out to need changes here too.`;
  return { name: "spec.md", text: `# ${firstLine(project.name)}: changes in ${name}\n\n${why}\n` };
}

/** The cases that a repository's own tester could not run, perhaps for lack of the others. */
export function untriedCases({ name, run }: Built): TestCase[] {
  const blocked = currentRound(run)?.cases.filter(({ result }) => result === "blocked") ?? [];
  return run.inputs.cases
    .filter(({ id }) => blocked.some((each) => each.id === id))
    .map((found) => ({ ...found, id: `${name}-${found.id}` }));
}

function briefOf({ id, task, phase, summary }: Work): string {
  const outcome = phase === "cancelled" ? "It was skipped." : (summary ?? "");
  return `## Task ${id}: ${task.title}\n\n${task.content}\n\n${outcome}`.trim();
}

/** A repository's result, as a task of the joint round. The joint round's own gate is for all of them at once. */
export function resultAsTask(joint: Run, { name, run }: Built, edits: Edits): Brought {
  const earlier = userTasks(joint).filter(({ id }) => id === name || id.startsWith(`${name}/`));
  const tasks = userTasks(run).filter(({ task }) => !task.done);
  const isFirst = earlier.length === 0;
  const title = isFirst ? firstLine(runTitle(run)) : `Catch up with ${name}`;
  const changed = `The result in ${name} has changed: its own run repaired a fix, or took in new commits of ${run.target}.`;
  const content =
    (isFirst && [...tasks.map(briefOf), ...toldTo(run, tasks)].join("\n\n")) || changed;
  const id = isFirst ? name : `${name}/${earlier.length + 1}`;
  const titles = tasks.map(
    ({ task, phase }) =>
      task.title.replace(/\.$/, "") + (phase === "cancelled" ? " (skipped)" : ""),
  );
  return {
    task: { id, title, content, dependencies: [], done: false, validate: [] },
    edits,
    message: title,
    summary: isFirst ? `Built by run ${run.id}: ${listed(titles, 50)}.` : changed,
    decisions: isFirst ? decisionsOf(run).map(({ text }) => text) : [],
  };
}

/** One repository's share of a fix, as a task of its own run. */
export function fixAsTask(joint: Run, fix: Work, edits: Edits): Brought {
  const findings = fix.findings.flatMap((id) => joint.findings.get(id) ?? []);
  const causes = findings.map(({ title, detail, note }) =>
    [`## ${title}`, detail ?? [], note ? `The fixer's note: ${note}` : []].flat().join("\n\n"),
  );
  const lead =
    "These edits are this repository's part of a fix that was made when all the project's repositories were tried together. Keep what they do. If they fail here, mend them or what they break.";
  const content = [lead, ...(fix.kind === "fix" ? causes : [fix.task.content])].join("\n\n");
  const message = messageOfWork(joint, fix);
  const id = `joint/${fix.id.split(":").at(-1)}`;
  return {
    task: { id, title: firstLine(message.subject), content, dependencies: [], done: false },
    edits,
    message: written(message),
    summary: fix.summary,
    decisions: [],
  };
}
