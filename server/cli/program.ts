import { Command, CommanderError } from "commander";
import { redact } from "@/lib/agents/redact";
import { type Refusal, refusalOf } from "@/lib/refusal";
import { version } from "@/package.json";
import { registerCommands } from "./commands";
import { EXIT, ignoreClosedOutput, report } from "./edge";

function usageRefusal(error: CommanderError): Refusal {
  return {
    code: "usage",
    message: redact(error.message.replace(/^error: /, ""), []),
    hint: "Run `weft --help`, or `weft COMMAND --help`.",
  };
}

export async function runProgram(): Promise<void> {
  ignoreClosedOutput();

  const program = new Command("weft")
    .description(
      "Coding agents build a plan's tasks in parallel. Weft accepts only the commits that pass the gate: your project's own checks, such as its tests.",
    )
    .version(version)
    // Names alone leave room for each summary on one line.
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  registerCommands(program);

  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) report(refusalOf(error));
    else if (error.code === "commander.help") process.exitCode = error.exitCode && EXIT.refused;
    else if (error.exitCode !== 0) report(usageRefusal(error));
  }
}
