import type { Command } from "commander";
import { printable } from "@/lib/printable";
import { cliContext, type JsonOption, present } from "../edge";

export function registerInit(program: Command): void {
  program
    .command("init")
    .description("write a weft.json with your project's setup and checks")
    .option("--force", "replace an existing weft.json")
    .option("--json", "print the result as JSON")
    .action(async (options: JsonOption & { force?: boolean }) => {
      const { perform } = await import("@/server/operations/define");
      const { init } = await import("@/server/operations/runs/plans");
      const result = await perform(init, { force: options.force }, cliContext());
      present(options, result, ({ path, notes }) =>
        printable(
          [...notes, `Wrote ${path}.`, "Next: check a plan with `weft plan PLAN`."].join("\n"),
        ),
      );
    });
}
