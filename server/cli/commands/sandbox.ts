import type { Command } from "commander";
import { collectPath } from "../run-options";
import type { SandboxOptions } from "../sandbox";

export function registerSandbox(program: Command): void {
  program
    .command("sandbox")
    .summary("show the sandbox, or store exceptions to it")
    .description(
      "Shows the sandbox that a run in this repository gets. The exceptions that you store apply to all of its runs on this machine, starting with the next agent or command.",
    )
    .option(
      "--allow-write <path>",
      "let agents, setup and gates write to this file or folder",
      collectPath,
    )
    .option("--allow-read <path>", "let them read this file or folder", collectPath)
    .option("--forget <path>", "remove the stored exception for this path", collectPath)
    .option("--json", "print one JSON document")
    .action(async (options: SandboxOptions) =>
      (await import("../sandbox")).presentSandbox(options),
    );
}
