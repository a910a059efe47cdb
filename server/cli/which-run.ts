import type { Command } from "commander";
import type { JsonOption } from "./edge";

export interface RunOption extends JsonOption {
  run?: string;
}

export function addRunOption(command: Command): Command {
  return command
    .option(
      "--run <run>",
      "the run's id; by default the latest run, or the one that has the named task",
    )
    .option("--json", "print one JSON document");
}

export interface SteeringOption extends RunOption {
  start?: boolean;
}

export function addSteeringOptions(command: Command): Command {
  return addRunOption(command).option(
    "--no-start",
    "do not restart a stopped run; `weft resume` does that later",
  );
}

/** The part of an operation's input that those options give. */
export function steeringInput({ run, start }: SteeringOption): { run?: string; noStart: boolean } {
  return { run, noStart: start === false };
}
