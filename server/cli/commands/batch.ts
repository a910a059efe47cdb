import { existsSync } from "node:fs";
import path from "node:path";
import { type Command, Option } from "commander";
import { DEFAULT_MAX_OPEN, DEFAULT_POLL_SECONDS, isBatchId } from "@/lib/batch/state";
import type { BatchOptions } from "../batch";
import { addPlanOptions } from "../plan-options";
import { addRunOptions, positive } from "../run-options";
import type { RunOption } from "../which-run";

const EXAMPLES = `
Examples:
  weft batch plans/export plans/search           two plans, each on a branch of its own
  weft batch --file TODO.md --budget 20          each item of a list, for $20 in all
  weft batch plans/* --together --pr             reviewed as a whole, in one pull request
  weft batch --project ../shop --pr              one feature across several repositories
  weft batch --issue-label weft --pr --watch     labelled issues become pull requests

Exit codes: 0 all done, 1 an item failed, 2 refused, 3 an item waits for you, 130 interrupted.`;

/** What a batch has beside the flags of a run. `weft resume` takes them too. */
export function addBatchOptions(command: Command): Command {
  return command
    .optionsGroup("For a batch:")
    .option("--item-budget <usd>", "pause an item at this cost", positive("number"))
    .option("--watch", "go on looking for labelled issues, and for feedback on its pull requests")
    .option("--no-watch", "end when nothing is left to do (the default)")
    .option(
      "--poll <seconds>",
      `how often it looks (default: ${DEFAULT_POLL_SECONDS})`,
      positive("number"),
    )
    .option(
      "--max-open <n>",
      `the most pull requests that are open at once (default: ${DEFAULT_MAX_OPEN} with --watch)`,
      positive("whole number"),
    )
    .optionsGroup("Options:");
}

export function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function addLeaveOutOption(command: Command): Command {
  const numbers = (text: string, earlier: number[] = []): number[] => [
    ...earlier,
    ...text.split(",").map(positive("whole number")),
  ];
  return command
    .optionsGroup("For a batch:")
    .option(
      "--leave-out <n>",
      "deliver a suite without the feature of this number; repeatable",
      numbers,
    )
    .optionsGroup("Options:");
}

/** Outside any repository there is no latest run, but there may be a project's folder. */
export async function projectHere(): Promise<string | undefined> {
  const cwd = process.cwd();
  if (isInRepository(cwd)) return undefined;
  return (await import("@/server/store/find-project")).latestProjectAt(cwd)?.id;
}

function isInRepository(folder: string): boolean {
  const above = path.dirname(folder);
  return existsSync(path.join(folder, ".git")) || (above !== folder && isInRepository(above));
}

type AboutRun = (id: string | undefined, options: RunOption) => Promise<void>;

/** For a command that takes a batch's id in place of a run's. */
export function orOfBatch(
  command: "status" | "wait" | "stop" | "report",
  ofRun: AboutRun,
): AboutRun {
  return async (id, options) => {
    const named =
      id ??
      options.run ??
      (await projectHere()) ??
      (await (await import("../latest-suite")).suiteNotYetJoined());
    return isBatchId(named)
      ? (await import("../batch"))[command](named, options)
      : ofRun(id, options);
  };
}

export function registerBatch(program: Command): void {
  const issue = (text: string, earlier: number[] = []): number[] => [
    ...earlier,
    positive("whole number")(text.replace(/^#/, "")),
  ];
  const batch = program
    .command("batch")
    .summary("build several plans, sentences or issues, on separate branches")
    .description(
      "Builds each plan, issue or entry of a list (an item) on a branch of its own, starting from your last commit. A planner's plan does not wait for your approval. --concurrency and --budget are for the whole batch.",
    )
    .argument("[plans...]", "folders of task files, or plan files")
    .option(
      "--file <list>",
      "a Markdown list of things to build, one item for each entry; - is stdin",
      collect,
    )
    .option("--issue <number>", "this issue on origin; repeatable", issue)
    .option(
      "--issue-label <name>",
      "each open issue with this label, if someone with write access set it",
    )
    .option("--no-plan", "make each sentence or issue one task, with no planner")
    .option("--together", "join the results, review them as a whole, and apply them once")
    .option("--project <dir>", "one feature across the repositories in this folder's project.json")
    .option("--pr", "open a pull request for each item; with --together, one for all")
    .addOption(new Option("-y, --yes").hideHelp())
    .addOption(
      new Option("--from-target", "with --together or --project, start from the --into branch"),
    )
    .addHelpText("after", EXAMPLES);
  addPlanOptions(addRunOptions(addBatchOptions(batch)))
    .option("--no-spec", "use no spec, even if there is one beside the plan")
    .action(async (plans: string[], options: BatchOptions) =>
      (await import("../batch")).start(plans, options),
    );
  const into = batch.options.find(({ long }) => long === "--into");
  if (into) into.description = `with --together or --project, ${into.description}`;

  program
    .command("drive-batch <batch>", { hidden: true })
    .description("The background driver of a batch.")
    .action(async (id: string) => (await import("../batch")).drive(id));
}
