import { analyse } from "@/lib/plan/analysis";
import { criticalPath } from "@/lib/plan/graph";
import { mermaidOf } from "@/lib/plan/mermaid";
import { paceText } from "@/lib/plan/report";
import { printable } from "@/lib/printable";
import type { Run } from "@/lib/run/state";
import { estimateLines } from "@/lib/view/estimate";
import type { RunStatus } from "@/lib/view/status";
import { counted, dollars, shellWord } from "@/lib/words";
import { cliContext, present } from "@/server/cli/edge";
import type { PlanCommandOptions } from "@/server/cli/plan-options";
import { perform } from "@/server/operations/define";
import { estimateRun } from "@/server/operations/runs/estimate-run";
import {
  type PlannersPlan,
  plannersPlanOf,
  savePlan,
  showPlan,
} from "@/server/operations/runs/planners-plan";
import { graphLines } from "./plan";
import { colorsFor, indented, oneLine } from "./style";
import { closingLines } from "./summary";

const paint = colorsFor(process.stdout);
const { bold, dim } = paint;

/** The spec, the graph and the cases. `inFull` adds the text of every task. */
function plannersPlanText({ spec, tasks, cases }: PlannersPlan, { inFull = false } = {}): string {
  const analysis = analyse({ format: "weft", tasks, cases, warnings: [] });
  const graph = graphLines({ tasks, criticalPath: criticalPath(tasks), analysis });
  const section = (title: string, body: string): string[] =>
    body ? [`${bold(title)}\n${indented(body, 2)}`] : [];
  return [
    ...section("Spec", spec?.trim() ?? ""),
    ...(inFull ? tasks : []).flatMap(({ id, title, content }) =>
      section(oneLine(`Task ${id}: ${title}`), content.trim()),
    ),
    [bold("Tasks"), ...graph, dim(paceText(analysis))].join("\n  "),
    ...section(
      "Test plan",
      cases.map(({ title, priority }) => oneLine(`${title} (${priority})`)).join("\n"),
    ),
  ].join("\n\n");
}

/** What approving the plan would take. */
async function outlookOf(run: string): Promise<string> {
  return estimateLines(await perform(estimateRun, { run }, cliContext())).join("\n");
}

/** How a run ends in a terminal when its plan waits for approval. */
export async function proposalText(run: Run, status: RunStatus): Promise<string> {
  const notes = status.notices.map((notice) => `${paint.yellow("Note:")} ${oneLine(notice)}`);
  const cost = status.costUsd === null ? [] : [dim(`Planning cost ${dollars(status.costUsd)}.`)];
  const ending = [...notes, ...cost, ...closingLines(paint, status)];
  const parts = [plannersPlanText(plannersPlanOf(run)), await outlookOf(run.id), ending.join("\n")];
  return parts.filter(Boolean).join("\n\n");
}

function approvalLine({ run, approved }: PlannersPlan): string[] {
  return approved ? [] : [`Next: weft resume ${run} --approve-plan`];
}

export async function showPlannersPlan(options: PlanCommandOptions): Promise<void> {
  const { run, write: dir } = options;
  if (dir !== undefined) {
    const saved = await perform(savePlan, { run, dir }, cliContext());
    const wrote = `Wrote the spec and ${counted(saved.tasks.length, "task")} to ${shellWord(dir)}. A resume takes up your edits there.`;
    return present(options, saved, () => [printable(wrote), ...approvalLine(saved)].join("\n"));
  }
  const plan = await perform(showPlan, { run }, cliContext());
  const outlook = plan.approved ? [] : [await outlookOf(plan.run)];
  present(options, plan, () =>
    options.mermaid
      ? mermaidOf(plan.tasks, criticalPath(plan.tasks))
      : [plannersPlanText(plan, { inFull: true }), ...outlook, ...approvalLine(plan)].join("\n\n"),
  );
}
