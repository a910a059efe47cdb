import { printable } from "@/lib/printable";
import type { Gathered } from "@/lib/report/line";
import { sectionsMarkdown, summaryMarkdown } from "@/lib/report/markdown";
import { runReport } from "@/lib/report/report";
import { userTasks } from "@/lib/run/queries";
import type { Run, Work } from "@/lib/run/state";
import { counted, firstLine } from "@/lib/words";
import { companionsMarkdown } from "./companions";
import { BODY_LIMIT, TITLE_LIMIT } from "./forge";
import { ISSUE_LINE, issueClosedBy } from "./issue-spec";
import { collapsed, cut, fenced, inert } from "./markdown";

const MOST_GRAPH_NODES = 80;
/** Lines per section. The first that lets the body fit is used, so no section is ever cut off. */
const LINE_BUDGETS = [300, 100, 50, 15, 3];

function specText(run: Run): string {
  const text = printable(run.inputs.spec?.text ?? "").trim();
  return text.replace(/^---\n[\s\S]*?\n---\n/, "");
}

export function pullRequestTitle(run: Run): string {
  const heading = /^# +(.+)$/m.exec(specText(run).replace(/^```[\s\S]*?^```/gm, ""))?.[1];
  const [first, ...others] = userTasks(run).filter(({ commit }) => commit !== null);
  const more = others.length > 0 ? `, and ${counted(others.length, "more task")}` : "";
  const title =
    heading ?? (first ? `${first.task.title.replace(/\.$/, "")}${more}` : `Run ${run.id}`);
  return cut(firstLine(printable(title), TITLE_LIMIT), TITLE_LIMIT);
}

function asked(run: Run, most: number): string[] {
  const spec = specText(run);
  if (!spec) return [];
  const lead = spec
    .split(/\n\s*\n/)
    .map((block) =>
      block
        .replace(/^#+ .*$/gm, "")
        .replace(ISSUE_LINE, "")
        .replace(/^> ?/gm, ""),
    )
    .find((block) => block.trim() !== "");
  const whole = collapsed(
    "The whole spec",
    fenced(cut(spec, Math.min(100 * most, 20_000)), "markdown"),
  );
  return ["## What was asked", inert(lead ?? "", 1000), whole];
}

function graph(tasks: Work[]): string[] {
  if (tasks.length < 2 || tasks.length > MOST_GRAPH_NODES) return [];
  const nodes = new Map(tasks.map(({ id }, index) => [id, `t${index}`]));
  const lines = tasks.flatMap(({ id, task, phase }) => {
    // Mermaid obeys quotes, markup and entities in a label, so only plain signs are kept.
    // It also takes a label that starts with "1." for a list, and draws an error.
    const label = firstLine(`${id}: ${task.title}`, 48).replace(/[^\p{L}\p{N} .,:/()'+…-]/gu, " ");
    const edges = task.dependencies.flatMap((needed) => nodes.get(needed) ?? []);
    return [
      `${nodes.get(id)}["${label}${phase === "cancelled" ? " (skipped)" : ""}"]`,
      ...edges.map((from) => `${from} --> ${nodes.get(id)}`),
    ];
  });
  const chart = ["flowchart LR", ...lines.map((line) => `  ${line}`)].join("\n");
  return chart.length > BODY_LIMIT / 4
    ? []
    : [collapsed("The graph of tasks", fenced(chart, "mermaid"))];
}

/** A joint spec holds its features' own, each of which may name an issue. */
function issuesClosed(run: Run, forgeUrl: string): number[] {
  const { origin, inputs } = run;
  const spec = inputs.spec?.text ?? "";
  if (!origin.joint) return [origin.request?.issue ?? issueClosedBy(spec, forgeUrl) ?? []].flat();
  const asked = origin.joint.features.flatMap(({ issue }) => issue ?? []);
  const named = spec.split("\n").flatMap((line) => issueClosedBy(line, forgeUrl) ?? []);
  const absent = origin.joint.features.filter(
    ({ tasks }) => !tasks.some((id) => run.work.get(id)?.commit),
  );
  return [...new Set([...asked, ...named])].filter(
    (number) => !absent.some(({ issue }) => issue === number),
  );
}

/** What was asked, and the run's report. The same run always gives the same text. */
export function pullRequestBody(run: Run, forgeUrl: string, gathered: Gathered = {}): string {
  const closings = issuesClosed(run, forgeUrl).map((issue) => `Closes #${issue}`);
  const report = runReport(run, { now: run.updatedAt, driverAlive: true }, gathered);
  let body = "";
  for (const most of LINE_BUDGETS) {
    const blocks = [
      closings.join("\n"),
      summaryMarkdown(report),
      ...companionsMarkdown(run),
      ...asked(run, most),
      ...graph(userTasks(run)),
      ...sectionsMarkdown(report, { most, forgeUrl }),
    ];
    body = blocks.filter(Boolean).join("\n\n");
    if (body.length <= BODY_LIMIT) break;
  }
  return body;
}
