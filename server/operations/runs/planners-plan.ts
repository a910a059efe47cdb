import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { z } from "zod";
import { MOST_SPEC_BYTES } from "@/lib/plan/limits";
import type { Task, TestCase } from "@/lib/plan/plan";
import { orThrow, Refused } from "@/lib/refusal";
import { noPlanner, stillPlanning } from "@/lib/run/planning/accept";
import { plannedTasks } from "@/lib/run/planning/queries";
import type { Run } from "@/lib/run/state";
import { textSchema } from "@/lib/schema";
import { defineOperation } from "@/server/operations/define";
import { writeTaskFolder } from "@/server/plan/write";
import { openRun } from "@/server/store/open-run";
import { ask } from "@/server/store/send";
import { runId } from "./run-input";

export interface PlannersPlan {
  run: string;
  request: string;
  approved: boolean;
  spec: string | null;
  tasks: Task[];
  cases: TestCase[];
}

export function plannersPlanOf(run: Run): PlannersPlan {
  if (!run.planning) return orThrow(noPlanner(run));
  if (run.planning.stage === "writing") return orThrow(stillPlanning(run));
  return {
    run: run.id,
    request: run.origin.request?.text ?? "",
    approved: run.planning.stage === "accepted",
    spec: run.inputs.spec?.text ?? null,
    tasks: plannedTasks(run),
    cases: run.inputs.cases,
  };
}

export const showPlan = defineOperation({
  name: "show-plan",
  mcp: "show_plan",
  description: "The spec, tasks and test cases that a run's planner wrote, with any edits since.",
  scope: "repository",
  readOnly: true,
  input: z.strictObject({ run: runId }),
  handler: async ({ run }, { cwd }) => plannersPlanOf((await openRun(cwd, run)).log.read()),
});

const editSpec = defineOperation({
  name: "edit-spec",
  description: "Replaces the spec of a plan that waits for approval.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId, text: textSchema.max(MOST_SPEC_BYTES) }),
  async handler({ run, text }, { cwd, actor }) {
    const { log } = await openRun(cwd, run);
    return plannersPlanOf(ask(log, actor, [{ type: "edit-spec", text }]).run);
  },
});

export const savePlan = defineOperation({
  name: "save-plan",
  paths: ["dir"],
  description:
    "Saves a planner's plan as spec.md and tasks/ in a folder. From then on a resume reads those files, so they can be edited there.",
  scope: "repository",
  readOnly: false,
  input: z.strictObject({ run: runId, dir: z.string().trim().min(1) }),
  async handler({ run, dir }, { cwd, actor }) {
    const { log } = await openRun(cwd, run);
    const plan = plannersPlanOf(log.read());
    const [specPath, planPath] = [
      path.resolve(cwd, dir, "spec.md"),
      path.resolve(cwd, dir, "tasks"),
    ];
    if (existsSync(specPath)) {
      const hint = "Name another folder; nothing was overwritten.";
      throw new Refused("folder-not-empty", `${path.join(dir, "spec.md")} exists already.`, hint);
    }
    await writeTaskFolder(plan, planPath);
    if (plan.spec !== null) await writeFile(specPath, plan.spec, { flag: "wx" });
    const saved = { planPath, specPath: plan.spec === null ? null : specPath };
    ask(log, actor, [{ type: "save-plan", ...saved }]);
    return { ...plan, ...saved };
  },
});

export const plannersPlanOperations = [showPlan, editSpec, savePlan] as const;
