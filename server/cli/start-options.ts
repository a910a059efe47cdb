import type { Command } from "commander";
import type { z } from "zod";
import type { resumeRun } from "@/server/operations/runs/resume-run";
import type { PlanOptions } from "./plan-options";
import { asksForQueue, overridesOf, type RunOptions } from "./run-options";

export interface StartOptions extends Omit<RunOptions, "spec">, PlanOptions {
  /** False for `--no-spec`. */
  spec?: string | false;
  fromTarget?: boolean;
  pr?: boolean;
  issue?: number;
  /** False for `--no-plan`. */
  plan?: boolean;
  yes?: boolean;
}

/** For a start from a text. */
export function addRequestOptions(command: Command): Command {
  return command
    .option("--no-plan", "make the text the only task, with no planner")
    .option("-y, --yes", "build the planner's plan without waiting for your approval");
}

export function addStartOptions(command: Command): Command {
  return command
    .optionsGroup("Where the result goes:")
    .option("--from-target", "start from the --into branch, leaving out your commits that it lacks")
    .option("--pr", "then open a pull request; without --into, from a new branch")
    .optionsGroup("Options:");
}

/** What a start and a resume both take. */
export function sharedInput(
  options: StartOptions,
): Pick<z.input<typeof resumeRun.input>, "spec" | "into" | "pr" | "settings" | "queue"> {
  return {
    spec: options.spec === false ? null : options.spec,
    into: options.into,
    pr: options.pr,
    settings: overridesOf(options),
    queue: asksForQueue(options),
  };
}
