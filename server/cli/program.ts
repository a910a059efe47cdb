import { existsSync } from "node:fs";
import path from "node:path";
import { Command, CommanderError } from "commander";
import { redact } from "@/lib/agents/redact";
import { type Refusal, refusalOf } from "@/lib/refusal";
import { version } from "@/package.json";
import { registerCommands } from "./commands";
import { registerRun } from "./commands/run";
import { EXIT, ignoreClosedOutput, report } from "./edge";
import { selectionOf } from "./plan-options";

function usageRefusal(error: CommanderError): Refusal {
  return {
    code: "usage",
    message: redact(error.message.replace(/^error: /, ""), []),
    hint: "Run `weft --help`, or `weft COMMAND --help`.",
  };
}

/** Commands that came after `weft FOLDER` could already mean a plan of that name. */
const YOUNGER_THAN_PLANS = ["do", "batch", "suite", "tell", "try", "report", "limits", "follow-up"];

/** Whether `weft NAME FLAGS` ran the plan in the folder NAME before NAME was a command. */
async function namesPlan([name = "", ...rest]: string[]): Promise<boolean> {
  if (!YOUNGER_THAN_PLANS.includes(name) || !existsSync(name)) return false;
  const trial = new Command().exitOverride().configureOutput({ outputError: () => {} });
  registerRun(trial);
  try {
    const run = trial.commands.find((command) => command.name() === "run");
    const left = run?.parseOptions(rest);
    if (!run || !left || left.operands.length + left.unknown.length > 0) return false;
    const { loadPlan } = await import("@/server/plan/load");
    await loadPlan(path.resolve(name), selectionOf(run.opts()));
    return true;
  } catch {
    return false;
  }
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
    const args = process.argv.slice(2);
    await program.parseAsync((await namesPlan(args)) ? ["run", ...args] : args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) report(refusalOf(error));
    else if (error.code === "commander.help") process.exitCode = error.exitCode && EXIT.refused;
    else if (error.exitCode !== 0) report(usageRefusal(error));
  }
}
