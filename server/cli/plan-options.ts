import { type Command, Option } from "commander";
import { PLAN_FORMATS, type PlanSelection } from "@/lib/plan/plan";
import type { JsonOption } from "./edge";

export type PlanOptions = PlanSelection;

export function addPlanOptions(command: Command): Command {
  return command
    .optionsGroup("Part of a plan:")
    .option("--only <ids...>", "only these tasks, and those that they depend on")
    .option("--again", "start afresh, even if another run has built or begun these tasks")
    .optionsGroup("Other tools' plans:")
    .addOption(
      new Option("--format <format>", "the plan's format, if the guess is wrong").choices(
        PLAN_FORMATS,
      ),
    )
    .option("--tag <tag>", "Task Master: the tag to read, by default the current one")
    .option("--epic <id>", "beads, Backlog.md: only the tasks under this one")
    .option("--label <label>", "beads, Backlog.md: only the tasks with this label")
    .option("--parallel-stories", "spec-kit: let user stories run side by side")
    .optionsGroup("Options:");
}

/** Holds only the flags that were given, so that it can be laid over an earlier selection. */
export function selectionOf(options: PlanOptions): PlanSelection {
  const { format, tag, epic, label, only, parallelStories, again } = options;
  const given = Object.entries({ format, tag, epic, label, only, parallelStories, again });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}

export interface PlanCommandOptions extends PlanOptions, JsonOption {
  mermaid?: boolean;
  write?: string;
  candidates?: number;
  run?: string;
}
