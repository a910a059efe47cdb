import type { Command } from "commander";
import type { RunStatus } from "@/lib/view/status";
import { cliContext } from "../edge";
import { addRunOption, type RunOption } from "../which-run";

type Steering = typeof import("@/server/operations/tasks/steer-run") &
  typeof import("@/server/operations/define");

async function act(
  options: RunOption,
  step: (steering: Steering) => Promise<RunStatus>,
): Promise<void> {
  const steering = {
    ...(await import("@/server/operations/tasks/steer-run")),
    ...(await import("@/server/operations/define")),
  };
  const { presentStatus } = await import("../outcome");
  presentStatus(options, await step(steering));
}

export function registerSteer(program: Command): void {
  addRunOption(program.command("stop [run]"))
    .description("stop a run's agents, keeping their edits")
    .action((id: string | undefined, options: RunOption) =>
      act(options, ({ perform, stopRun }) =>
        perform(stopRun, { run: id ?? options.run }, cliContext()),
      ),
    );

  addRunOption(program.command("skip <task>"))
    .description("go on without a task and those that depend on it")
    .action((task: string, options: RunOption) =>
      act(options, ({ perform, skipTask }) =>
        perform(skipTask, { run: options.run, task }, cliContext()),
      ),
    );

  addRunOption(program.command("answer <task> <text...>"))
    .description("answer an agent's question")
    .action((task: string, words: string[], options: RunOption) =>
      act(options, ({ perform, answerTask }) =>
        perform(answerTask, { run: options.run, task, answer: words.join(" ") }, cliContext()),
      ),
    );

  addRunOption(program.command("retry <task>"))
    .description("try a failed, blocked or skipped task again")
    .option("--provider <name>", "the agent to try it with")
    .option("--model <model>", "the model to try it with")
    .action((task: string, options: RunOption & { provider?: string; model?: string }) => {
      const { run, provider, model } = options;
      return act(options, ({ perform, retryTask }) =>
        perform(retryTask, { run, task, provider, model }, cliContext()),
      );
    });
}
