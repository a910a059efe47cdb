import type { Command } from "commander";
import type { TakeoverOptions } from "../take-over";
import { addRunOption, type RunOption } from "../which-run";

export function registerTakeover(program: Command): void {
  addRunOption(program.command("takeover <task>"))
    .summary("work on a task yourself, in its agent's session")
    .description(
      "Stops the task's agent, and opens its session, or else a shell, in a worktree of your own with its edits. The rest of the run goes on.",
    )
    .option("--shell", "open a shell, not the agent's session")
    .option("--no-exec", "only print the worktree's path")
    .action(async (task: string, options: TakeoverOptions) =>
      (await import("../take-over")).takeOver(task, options),
    );

  addRunOption(program.command("hand-in <task> [summary...]"))
    .description("send a task that you took over to the gate")
    .option("--unchanged", "nothing needed changing")
    .action(async (task: string, words: string[], options: RunOption & { unchanged?: boolean }) =>
      (await import("../take-over")).handIn(task, words, options),
    );

  addRunOption(program.command("hand-back <task>"))
    .description("return a task that you took over to its agent")
    .action(async (task: string, options: RunOption) =>
      (await import("../take-over")).handBack(task, options),
    );
}
