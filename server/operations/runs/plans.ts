import { resolve } from "node:path";
import { z } from "zod";
import { analyse } from "@/lib/plan/analysis";
import { withoutApplied } from "@/lib/plan/applied";
import { criticalPath } from "@/lib/plan/graph";
import type { PlanCheck } from "@/lib/plan/report";
import { heldBy, latestOf } from "@/lib/plan/same-tasks";
import { selectionFields } from "@/lib/plan/selection-schema";
import { candidatesSchema } from "@/lib/schema";
import { initConfig } from "@/server/config/init";
import { loadSettings } from "@/server/config/load";
import { withProvider } from "@/server/driver/start/preflight";
import { openRepository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { estimatePlan } from "@/server/plan/estimate";
import { findPlans as findIn } from "@/server/plan/find";
import { otherRuns } from "@/server/plan/history";
import { inspectPlan, shownPath } from "@/server/plan/inspect";
import { estimateRun } from "./estimate-run";

export const checkPlan = defineOperation({
  name: "check-plan",
  cli: "plan",
  mcp: "check_plan",
  paths: ["plan"],
  description:
    "Reads and checks a plan, and runs nothing. Faults come back as data, beside the tasks that could be read.",
  scope: "repository",
  readOnly: true,
  input: z.object({
    plan: z.string().min(1).describe("A task folder, or a plan file in another tool's format."),
    ...selectionFields,
    candidates: candidatesSchema
      .optional()
      .describe("Estimate a run with this many for each task."),
  }),
  handler: async ({ plan: path, candidates, ...selection }, { cwd }): Promise<PlanCheck> => {
    const planPath = resolve(cwd, path);
    const { faults, question, choices, specPath, ...read } = await inspectPlan(
      planPath,
      selection,
      cwd,
    );
    const repository = await openRepository(cwd).catch(() => null);
    const sought = { planPath, tasks: read.plan.tasks };
    const others =
      repository && !selection.again ? await otherRuns(repository, sought, ["HEAD"]) : [];
    const { plan, appliedBy } = withoutApplied(read.plan, heldBy("HEAD", others));
    const other = latestOf(plan.tasks, others);
    const settings = await loadSettings(repository?.cwd ?? cwd, { candidates }).then(
      (loaded) => withProvider(loaded.settings),
      // A start refuses settings that are wrong. The plan can be checked without them.
      () => null,
    );
    return {
      format: plan.format,
      tasks: plan.tasks,
      criticalPath: criticalPath(plan.tasks),
      warnings: plan.warnings,
      cases: plan.cases,
      spec: specPath && shownPath(specPath, cwd),
      faults,
      question,
      choices,
      appliedBy,
      otherRun: other && { id: other.id, state: other.state, target: other.target },
      analysis: analyse(plan),
      estimate:
        settings && faults.length === 0 ? estimatePlan(repository, { ...plan, settings }) : null,
    };
  },
});

export const findPlans = defineOperation({
  name: "find-plans",
  description: "Lists the plans and likely specs in the checkout, most recent first.",
  scope: "repository",
  readOnly: true,
  input: z.object({}),
  handler: async (_input, { cwd }) => findIn((await openRepository(cwd)).cwd),
});

export const init = defineOperation({
  name: "init",
  cli: "init",
  description: "Writes a starter weft.json, with the setup and gate commands that it detects.",
  scope: "repository",
  readOnly: false,
  input: z.object({ force: z.boolean().optional().describe("Replace an existing weft.json.") }),
  handler: async ({ force }, { cwd }) =>
    initConfig((await openRepository(cwd)).cwd, force ?? false),
});

export const planOperations = [checkPlan, estimateRun, findPlans, init] as const;
