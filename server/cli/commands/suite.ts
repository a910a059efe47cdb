import { type Command, Option } from "commander";
import { addPlanOptions } from "../plan-options";
import { addRunOptions } from "../run-options";
import { addStartOptions } from "../start-options";
import type { SuiteOptions } from "../suite";
import { addBatchOptions, addLeaveOutOption, collect } from "./batch";

const EXAMPLES = `
Examples:
  weft suite --feature tasks/export:docs/export.md --feature tasks/search:docs/search.md
  weft suite --project ../shop         one feature across several repositories
  weft suite --resume                  go on with the latest suite, and try failed features again
  weft suite --resume --leave-out 2    go on without its second feature

Exit codes: 0 done, 1 a feature or the whole failed, 2 refused, 3 waiting for you, 130 interrupted.`;

export function registerSuite(program: Command): void {
  const suite = program
    .command("suite")
    .summary("build several features, and deliver them as one")
    .description(
      "Builds and reviews each feature by itself, then joins their commits, reviews the whole and applies it once. It is the same as `weft batch --together`.",
    )
    .option("--feature <tasks:spec>", "a feature's plan and its spec; give two or more", collect)
    .option("--project <dir>", "one feature across the repositories in this folder's project.json")
    .option("--resume [batch]", "go on with a suite; by default the latest that is not done")
    .option("--run <batch>", "the suite to resume")
    .addOption(new Option("-y, --yes").hideHelp())
    .addHelpText("after", EXAMPLES);
  addStartOptions(addPlanOptions(addRunOptions(addLeaveOutOption(addBatchOptions(suite))))).action(
    async (options: SuiteOptions) => (await import("../suite")).suite(options),
  );
}
