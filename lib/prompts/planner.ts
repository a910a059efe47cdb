import { plannedTasks, plannersOf } from "@/lib/run/planning/queries";
import type { Run, Work } from "@/lib/run/state";
import toSpec from "@/skills/to-spec/SKILL.md";
import toTasks from "@/skills/to-tasks/SKILL.md";
import { fenced } from "./fenced";

const PASSAGE = /^<!-- advice: (\w+) -->\n([\s\S]*?)\n<!-- end of advice -->$/gm;

/** The passages of the skills that hold for a planner too, by their names. */
export const ADVICE: Record<string, string> = Object.fromEntries(
  [...`${toSpec}\n${toTasks}`.replaceAll("\r\n", "\n").matchAll(PASSAGE)].map(
    ([, name = "", text = ""]) => [name, text.trim()],
  ),
);

/** The plan that was sent back, with whatever the user had changed in it. */
function earlierPlan(run: Run): object | null {
  if (run.tasks.length === 0) return null;
  const tasks = plannedTasks(run).map(({ done: _done, ...task }) => task);
  return { spec: run.inputs.spec?.text, tasks, cases: run.inputs.cases };
}

/** What a planner's `WEFT_CONTEXT` has besides the usual. */
export function plannersContext(run: Run): Record<string, unknown> {
  return {
    request: run.origin.request?.text ?? "",
    earlierPlan: earlierPlan(run),
    objections: run.planning?.objections ?? [],
  };
}

export function plannersView(run: Run, { setback }: Work): Record<string, unknown> {
  const earlier = earlierPlan(run);
  const faulty = setback?.reason === "bad-plan" && setback.plan;
  return {
    advice: ADVICE,
    keepsSpec: run.planning?.keepsSpec,
    gate: run.settings.validate,
    earlierPlan: earlier && fenced(JSON.stringify(earlier, null, 2), "json"),
    objections: run.planning?.objections.map((text) => fenced(text)),
    faultyPlan: faulty && fenced(faulty, "json"),
    answers: plannersOf(run).flatMap(({ answers }) => answers),
  };
}
