import { type Command, Option } from "commander";
import { Refused } from "@/lib/refusal";
import type { PlanCommandOptions } from "@/server/cli/plan-options";
import { addPlanOptions } from "../plan-options";
import { candidatesOption } from "../run-options";

export function registerPlan(program: Command): void {
  const command = program
    .command("plan")
    .description("check a plan and show its graph; runs nothing")
    .argument("[plan]", "a task folder, a Markdown plan or checklist, or another tool's plan")
    .option("--run <run>", "in place of a plan, the one that this run's planner wrote");
  addPlanOptions(command)
    .addOption(candidatesOption("show what it takes to build each task this many times"))
    .option("--write <dir>", "save it as a task folder to edit")
    .addOption(new Option("--mermaid", "print the graph as a Mermaid flowchart").conflicts("json"))
    .option("--json", "print the check as JSON")
    .action(async (plan: string | undefined, options: PlanCommandOptions) => {
      if ((plan === undefined) === (options.run === undefined)) {
        const hint = "Try `weft plan ./tasks`, or `weft plan --run RUN`.";
        throw new Refused("usage", "Name either a plan or a run.", hint);
      }
      if (plan === undefined)
        return (await import("@/server/cli/views/planners-plan")).showPlannersPlan(options);
      const { showPlan } = await import("@/server/cli/views/plan");
      await showPlan(plan, options);
    });
}
