import type { Command } from "commander";
import type { JsonOption } from "./edge";

export interface RunOption extends JsonOption {
  run?: string;
}

export function addRunOption(command: Command): Command {
  return command
    .option("--run <run>", "the run's id; by default the one with the task, or the latest")
    .option("--json", "print one JSON document");
}

export interface SteeringOption extends RunOption {
  start?: boolean;
}

export function addSteeringOptions(command: Command): Command {
  return addRunOption(command).option("--no-start", "leave a stopped run stopped");
}

/** The part of an operation's input that those options give. */
export function steeringInput({ run, start }: SteeringOption): { run?: string; noStart: boolean } {
  return { run, noStart: start === false };
}
