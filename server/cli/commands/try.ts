import { type Command, Option } from "commander";
import type { TryOptions } from "../try";

export function registerTry(program: Command): void {
  program
    .command("try")
    .summary("try a run's result, in a shell or a browser")
    .description(
      "Opens a shell in a copy of a run's result, with setup done. The copy follows each fix, and keeps your edits until `weft clean`.",
    )
    .argument("[run]", "the run's id; by default the latest")
    .addOption(
      new Option("--preview", "run the `preview` command there, and open its page").conflicts(
        "exec",
      ),
    )
    .option("--no-open", "with --preview: only print the page's address")
    .option("--no-exec", "only print the copy's path")
    .option("--json", "print one JSON document, and open no shell")
    .action(async (run: string | undefined, options: TryOptions) =>
      (await import("../try")).tryResult(run, options),
    );
}
