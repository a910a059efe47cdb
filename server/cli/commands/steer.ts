import type { Command } from "commander";
import { positive } from "@/server/cli/run-options";
import { addRunOption, addSteeringOptions, type SteeringOption } from "@/server/cli/which-run";
import type { TaskOptions } from "../edit-tasks";
import { candidateProvidersOption, candidatesOption, commaList } from "../run-options";
import type { TellOptions } from "../steer";
import type { TakeoverOptions } from "../take-over";
import { orOfBatch } from "./batch";

const actions = (): Promise<typeof import("../steer")> => import("../steer");

function addTaskOptions(command: Command): Command {
  const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text];
  return addSteeringOptions(command)
    .option("--file <file>", "read the task's text from a file; - is stdin")
    .option("--title <title>", "by default the text's first line")
    .option("--depends <ids>", 'the tasks it waits for, with commas; "" for none', commaList)
    .option("--files <glob>", "a glob that only this task may change; repeat it for more", collect)
    .option("--provider <name>", "the agent for this task")
    .option("--model <model>", "the model for this task")
    .addOption(candidatesOption("build this task this many times, and land the best that passes"))
    .option("--validate <command>", "this task's gate; repeat it for several commands", collect);
}

export function registerSteer(program: Command): void {
  addRunOption(program.command("stop [run]"))
    .description("stop the agents of a run or a batch, keeping their edits")
    .action(orOfBatch("stop", async (id, options) => (await actions()).stop(id, options)));

  addSteeringOptions(program.command("skip <task>"))
    .description("go on without a task and those that depend on it")
    .action(async (task: string, options: SteeringOption) => (await actions()).skip(task, options));

  addSteeringOptions(program.command("answer <task> <text...>"))
    .description("answer an agent's question")
    .action(async (task: string, words: string[], options: SteeringOption) =>
      (await actions()).answer(task, words, options),
    );

  addSteeringOptions(program.command("tell [task] [text...]"))
    .summary("say something to a task's agent while it works")
    .description(
      "Says something to a task's agent, now or when it next starts. This does not change the task's text, or use one of its attempts.",
    )
    .option(
      "--role <role>",
      "in place of a task: every worker, resolver, reviewer, tester, fixer, planner or judge",
    )
    .action(async (task: string | undefined, words: string[], options: TellOptions) =>
      (await actions()).tell(task, words, options),
    );

  addSteeringOptions(program.command("retry <task>"))
    .description("restart a task that failed, asked a question or was skipped")
    .option("--provider <name>", "the agent to try it with")
    .option("--model <model>", "the model to try it with")
    .addOption(candidatesOption("build it afresh this many times, and land the best that passes"))
    .addOption(candidateProvidersOption())
    .action(async (task: string, options: SteeringOption) =>
      (await actions()).retry(task, options),
    );

  addTaskOptions(program.command("add <id> [text...]"))
    .description("add a task to a run that has begun")
    .action(async (id: string, words: string[], options: TaskOptions) =>
      (await import("../edit-tasks")).add(id, words, options),
    );

  addTaskOptions(program.command("edit <task> [text...]"))
    .summary("change a task that is not done")
    .description(
      "Changes a task that is not done. A new text replaces the old one; `weft tell` adds to it. With no text and no option, its text opens in your editor.",
    )
    .option("--join <task>", "land as one commit with that unfinished task, with the edits of both")
    .action(async (id: string, words: string[], options: TaskOptions) =>
      (await import("../edit-tasks")).edit(id, words, options),
    );

  addSteeringOptions(program.command("reopen <task> [note...]"))
    .description("have a task that is done worked on again")
    .action(async (id: string, words: string[], options: SteeringOption) =>
      (await import("../edit-tasks")).reopen(id, words, options),
    );

  addSteeringOptions(program.command("follow-up"))
    .description("make a task of a follow-up that an agent proposed")
    .argument("<number>", "as `weft status` numbers them", positive("whole number"))
    .action(async (number: number, options: SteeringOption) =>
      (await actions()).followUp(number, options),
    );

  addSteeringOptions(program.command("takeover <task>"))
    .summary("work on a task yourself, in its agent's session")
    .description(
      "Stops the task's agent, and opens its session, or else a shell, in a worktree of your own with its edits. The rest of the run goes on.",
    )
    .option("--shell", "open a shell, not the agent's session")
    .option("--no-exec", "only print the worktree's path")
    .action(async (task: string, options: TakeoverOptions) =>
      (await import("../take-over")).takeOver(task, options),
    );

  addSteeringOptions(program.command("hand-in <task> [summary...]"))
    .description("send a task that you took over to the gate")
    .option("--unchanged", "nothing needed changing")
    .action(
      async (task: string, words: string[], options: SteeringOption & { unchanged?: boolean }) =>
        (await import("../take-over")).handIn(task, words, options),
    );

  addSteeringOptions(program.command("hand-back <task>"))
    .description("return a task that you took over to its agent")
    .action(async (task: string, options: SteeringOption) =>
      (await import("../take-over")).handBack(task, options),
    );
}
