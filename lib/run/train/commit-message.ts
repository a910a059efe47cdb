import { printable } from "@/lib/printable";
import { joinedTo } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { firstLine } from "@/lib/words";

function bodyOf(run: Run, work: Work): string {
  const joined = joinedTo(run, work).flatMap(({ task, summary }) => [
    `With: ${firstLine(task.title)}`,
    summary,
  ]);
  if (work.kind !== "fix") return [work.summary, ...joined].filter(Boolean).join("\n\n");
  const fixed = work.findings.flatMap((id) => run.findings.get(id) ?? []);
  return [work.summary, "", ...fixed.map(({ title }) => `- ${firstLine(title)}`)].join("\n");
}

function subjectOf(run: Run, work: Work): string {
  if (work.kind === "merge") return `${work.task.title.replace(" of ", " ")} into ${run.branch}`;
  if (work.kind === "fix") return `Fix review findings (${work.task.title.toLowerCase()})`;
  return firstLine(work.task.title, 72) || `Task ${work.id}`;
}

/** The message of the commit that a piece of work lands as. */
export function commitMessage(run: Run, work: Work): string {
  // An agent's words must not pass for one of our trailers.
  const prose = [subjectOf(run, work), bodyOf(run, work).trim()]
    .filter(Boolean)
    .map((text) => printable(text).replace(/^Weft-(\w+):/gim, "Weft $1:"));
  const trailers = [
    ...(work.kind === "task" ? [work, ...joinedTo(run, work)] : []).map(
      ({ id }) => `Weft-Task: ${id}`,
    ),
    `Weft-Run: ${run.id}`,
  ];
  return `${[...prose, trailers.join("\n")].join("\n\n")}\n`;
}
