import path from "node:path";
import { z } from "zod";
import { Refused } from "@/lib/refusal";
import { plannedTasks } from "@/lib/run/planning/queries";
import { type Intended, intendedFromText } from "@/lib/view/estimate";
import { openRepository, type Repository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { estimatePlan } from "@/server/plan/estimate";
import { findLog } from "@/server/store/store";
import { startingSettings } from "./begin-run";
import { overridesSchema, selectionSchema } from "./run-input";
import { readForStart } from "./start-run";

const input = z.strictObject({
  plan: z.string().min(1).optional().describe("The plan that `start-run` will be given."),
  selection: selectionSchema.default({}),
  fromText: z
    .enum(["planned", "one-task"])
    .optional()
    .describe("In place of a plan: for `start-from-text`, with a planner or with `noPlan`."),
  run: z.string().min(1).optional().describe("In place of a plan: a run whose planner wrote one."),
  settings: overridesSchema.prefault({}),
});

async function intended(
  repository: Repository,
  given: z.output<typeof input>,
  cwd: string,
): Promise<Intended> {
  if (given.plan !== undefined) {
    const { plan, settings } = await readForStart(repository, path.resolve(cwd, given.plan), given);
    return { tasks: plan.tasks, settings };
  }
  if (given.fromText) {
    const { settings } = await startingSettings(repository, given.settings, null);
    return intendedFromText(settings, given.fromText === "planned");
  }
  if (given.run === undefined) {
    throw new Refused(
      "bad-input",
      "There is nothing to estimate.",
      "Give `plan`, `fromText` or `run`.",
    );
  }
  const run = findLog(repository, given.run).read();
  return { tasks: plannedTasks(run), settings: run.settings };
}

export const estimateRun = defineOperation({
  name: "estimate-run",
  paths: ["plan"],
  description:
    "Says how many agent calls a run will take and, from earlier runs, its likely time and cost. Runs nothing.",
  scope: "repository",
  readOnly: true,
  input,
  async handler(given, { cwd }) {
    const repository = await openRepository(cwd);
    return estimatePlan(repository, await intended(repository, given, cwd));
  },
});
