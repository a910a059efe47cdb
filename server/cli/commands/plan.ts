import { type Command, Option } from "commander";
import type { PlanCommandOptions } from "@/server/cli/plan-options";
import { addPlanOptions } from "../plan-options";

export function registerPlan(program: Command): void {
  const command = program
    .command("plan")
    .description("check a plan and show its graph; runs nothing")
    .argument("<plan>", "a task folder, a Markdown plan or checklist, or another tool's plan");
  addPlanOptions(command)
    .option("--write <dir>", "save it as a task folder to edit")
    .addOption(new Option("--mermaid", "print the graph as a Mermaid flowchart").conflicts("json"))
    .option("--json", "print the check as JSON")
    .action(async (plan: string, options: PlanCommandOptions) => {
      const { showPlan } = await import("@/server/cli/views/plan");
      await showPlan(plan, options);
    });
}
