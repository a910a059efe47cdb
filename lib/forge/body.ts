import { printable } from "@/lib/printable";
import { isGateWaived, isUngated } from "@/lib/run/policy";
import { currentRound, userTasks, workWhere } from "@/lib/run/queries";
import { casesOf } from "@/lib/run/review/cases";
import { LIVE_TEST } from "@/lib/run/review/checks";
import type { Finding, Run, Work } from "@/lib/run/state";
import { sandboxLabel } from "@/lib/sandbox/mode";
import { totalUsage } from "@/lib/view/status";
import { counted, dollars, firstLine, shortSha } from "@/lib/words";
import { BODY_LIMIT, TITLE_LIMIT } from "./forge";
import { ISSUE_LINE, issueClosedBy } from "./issue-spec";
import { collapsed, cut, fenced, inert, table } from "./markdown";

const MOST_GRAPH_NODES = 80;
/** Rows per table. The first that lets the body fit is used, so no section is ever cut off. */
const ROW_BUDGETS = [200, 50, 15, 3];
const RESULTS = { pass: "✅ Passed", fail: "❌ Failed", blocked: "⚠️ Could not run" };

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

function rowsOf(header: string[], rows: string[][], most: number): string {
  const rest = rows.length > most ? `\n\n…and ${rows.length - most} more.` : "";
  return table(header, rows.slice(0, most)) + rest;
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
  const whole = collapsed("The whole spec", fenced(cut(spec, 100 * most), "markdown"));
  return ["## What was asked", inert(lead ?? "", 1000), whole];
}

function outcomeOf(work: Work): string {
  // Left bare, so that the forge links it.
  if (work.commit) return shortSha(work.commit);
  if (work.phase === "cancelled") return "**Skipped**";
  if (work.phase !== "done") return "**Not finished**";
  return work.task.done ? "Done before" : "No change";
}

function graph(tasks: Work[]): string[] {
  if (tasks.length > MOST_GRAPH_NODES) return [];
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
  return chart.length > BODY_LIMIT / 4 ? [] : [fenced(chart, "mermaid")];
}

function tasksSection(run: Run, most: number): string[] {
  const tasks = userTasks(run);
  const fixes = workWhere(run, ({ kind, commit }) => kind === "fix" && commit !== null);
  const rows = [...tasks, ...fixes].map((work) => [
    inert(work.kind === "task" ? `${work.id}: ${work.task.title}` : work.task.title, 120),
    outcomeOf(work),
    inert(work.cancelReason ?? work.summary ?? "", 200),
  ]);
  const gaps = tasks.filter(({ phase }) => phase !== "done");
  const names = inert(gaps.map(({ id, task }) => `${id}: ${task.title}`).join("; "), 1000);
  const warning = gaps.length > 0 ? [`**Not built:** ${names}`] : [];
  const removed = tasks.filter(({ id, commit }) => commit !== null && run.removed.includes(id));
  if (removed.length > 0) {
    const ids = inert(removed.map(({ id }) => id).join(", "), 1000);
    warning.push(`**Removed from the plan after landing, and still included:** ${ids}`);
  }
  const list = rowsOf(["Task", "Commit", "What it did"], rows, most);
  return ["## Tasks", ...warning, list, ...graph(tasks)];
}

function gateSection(run: Run, most: number): string[] {
  if (isUngated(run)) return ["## Gate", "**Ungated:** no command checked this work."];
  const gates = [...run.gates.values()];
  const last = gates.findLast(
    ({ commit, result }) => commit === run.tip && result?.kind !== "dropped",
  );
  const result = last?.result;
  if (!last || !result) return ["## Gate", `The gate has not run on ${shortSha(run.tip)}.`];
  const commands = fenced(cut(last.commands.join("\n"), 2000), "sh");
  const verdict =
    result.kind === "failed"
      ? `❌ **Failed** on ${shortSha(run.tip)}: ${inert(`${result.command} ${result.cause}`)}`
      : `✅ Passed on ${shortSha(run.tip)}.`;
  const flaky = gates.flatMap(({ commit, result }) =>
    result?.kind === "passed" && result.flaky ? `${shortSha(commit)} passed only on a rerun.` : [],
  );
  const advisory = result.kind === "passed" ? result.warnings : [];
  const notes = [
    ...advisory.map((command) => `An advisory command failed: ${inert(command)}`),
    ...workWhere(run, (work) => isGateWaived(run, work)).map(
      ({ id }) => `The gate was off for task ${inert(id)}.`,
    ),
    ...flaky,
  ];
  const list = notes.slice(0, most).map((note) => `- ${note}`);
  return ["## Gate", verdict, commands, list.join("\n")];
}

function casesSection(run: Run, most: number): string[] {
  const round = currentRound(run);
  if (!round?.checks[LIVE_TEST.id])
    return ["## Live test", "No reviewer or tester looked at this result."];
  if (round.cases.length === 0) {
    const why = round.nothingToRun ? "found nothing to run" : "reported no cases";
    return ["## Live test", `The tester ${why}.`];
  }
  const rows = round.cases.map(({ id, result, evidence }) => {
    const planned = casesOf(run).find((testCase) => testCase.id === id);
    const name = planned ? `${planned.title} (${planned.priority})` : id;
    return [inert(name, 160), RESULTS[result], inert(evidence, 600)];
  });
  return ["## Live test", rowsOf(["Case", "Result", "Evidence"], rows, most)];
}

function findingRow({
  severity,
  source,
  title,
  file,
  line,
  state,
  note,
  evidence,
}: Finding): string[] {
  const place = file ? ` (${file}${line ? `:${line}` : ""})` : "";
  const outcome = state === "resolved" ? "Resolved by a person." : "";
  const words = [outcome, note, evidence].filter(Boolean).join(" ");
  return [inert(title + place, 240), `${severity}, ${source}`, inert(words, 400)];
}

function findingsSection(run: Run, most: number): string[] {
  const findings = [...run.findings.values()].filter(({ submitted }) => submitted);
  const left = findings.filter(({ state }) => state === "open");
  const fixed = findings.filter(({ state }) => state !== "open");
  const overridden = run.approval?.overrode.length ?? 0;
  const group = (heading: string, members: Finding[]): string[] =>
    members.length === 0
      ? []
      : [heading, rowsOf(["Finding", "Kind", "Notes"], members.map(findingRow), most)];
  return [
    "## Findings",
    findings.length > 0 ? `${fixed.length} fixed, ${left.length} left open.` : "None were raised.",
    overridden > 0 ? `**A person approved this with ${counted(overridden, "finding")} open.**` : "",
    ...group("### Left open", left),
    ...group("### Fixed", fixed),
  ];
}

function costSection(run: Run): string[] {
  const attempts = [...run.attempts.values()].filter(({ provider }) => provider !== null);
  const { costUsd, inputTokens, outputTokens } = totalUsage(attempts);
  const isPartial = attempts.some(({ usage }) => usage.costUsd === null);
  const cost =
    costUsd === null ? "Cost not reported" : `${isPartial ? "At least " : ""}${dollars(costUsd)}`;
  const tokens = (inputTokens ?? 0) + (outputTokens ?? 0);
  const providers = [...new Set(attempts.map(({ provider }) => provider))].join(", ");
  const facts = [
    cost,
    tokens > 0 && `${tokens.toLocaleString("en-US")} tokens`,
    `${counted(attempts.length, "agent attempt")}${providers && ` (${inert(providers)})`}`,
    sandboxLabel(run.settings) && `sandbox ${sandboxLabel(run.settings)}`,
    `Weft run \`${run.id}\``,
  ];
  return ["## Cost", facts.filter(Boolean).join(" · ")];
}

/** What was asked, what was done, and the evidence. The same run always gives the same text. */
export function pullRequestBody(run: Run, repositoryWebUrl: string): string {
  const issue = issueClosedBy(run.inputs.spec?.text ?? "", repositoryWebUrl);
  let body = "";
  for (const most of ROW_BUDGETS) {
    const blocks = [
      issue === null ? "" : `Closes #${issue}`,
      ...asked(run, most),
      ...tasksSection(run, most),
      ...gateSection(run, most),
      ...casesSection(run, most),
      ...findingsSection(run, most),
      ...costSection(run),
    ];
    body = blocks.filter(Boolean).join("\n\n");
    if (body.length <= BODY_LIMIT) break;
  }
  return body;
}
