import type { Command } from "commander";
import type { LimitsOptions } from "../limits";
import { positive } from "../run-options";

/** Commander would turn a null into an empty text. */
function orNone(kind: Parameters<typeof positive>[0]): (text: string) => number | "none" {
  return (text) =>
    text.toLowerCase() === "none" ? "none" : positive(kind)(text.replace(/^\$/, ""));
}

export function registerLimits(program: Command): void {
  program
    .command("limits")
    .summary("show or set limits for all your runs together")
    .description(
      "Shows or sets limits that hold for all your runs together, in every repository. A change also reaches the runs under way, and stops no agent or gate that has started. To lift a limit, give it the value `none`, as in `--agents none`.",
    )
    .option("--agents <n>", "how many agents work at once", orNone("whole number"))
    .option("--gates <n>", "how many gates run at once", orNone("whole number"))
    .option(
      "--daily-budget <usd>",
      "start no agent once a day has cost this much",
      orNone("number"),
    )
    .option("--json", "print one JSON document")
    .action(async (options: LimitsOptions) => (await import("../limits")).presentLimits(options));
}
