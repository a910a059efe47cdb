import { type Command, InvalidArgumentError } from "commander";
import type { CleanFlags } from "../clean";
import type { DoctorOptions } from "../doctor";
import { addPlanOptions } from "../plan-options";
import { addSettingOptions } from "../run-options";

function days(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a number of days, such as 30.");
}

export function registerUpkeep(program: Command): void {
  const doctor = program
    .command("doctor")
    .summary("rehearse a run for free, and say what would go wrong")
    .description(
      "Checks the agents and their logins, git, the repository and the disk, and runs setup and the gate on your last commit. No model is called. It exits with 2 if a check fails.",
    )
    .argument("[plan]", "a plan to check too, with the agents it names");
  addPlanOptions(addSettingOptions(doctor))
    .option("--json", "print one JSON document")
    .action(async (plan: string | undefined, options: DoctorOptions) =>
      (await import("../doctor")).showCheckup(plan, options),
    );

  program
    .command("clean")
    .summary("free the disk space of runs that are not moving")
    .description(
      "Removes the worktrees of runs that are not moving, and their branches once applied. Work that exists nowhere else is kept, and so are the logs.",
    )
    .argument("[run]", "a run or a batch; by default all of them")
    .option("--run <run>", "the same as the argument")
    .option(
      "--older-than <days>",
      "only runs that ended that long ago; never unfinished work",
      days,
    )
    .option("-n, --dry-run", "only show what it would free")
    .option("--force", "also remove saved edits, logs, and whole runs that were not applied")
    .option("--json", "print one JSON document")
    .action(async (run: string | undefined, options: CleanFlags) =>
      (await import("../clean")).showCleaning({ ...options, run: run ?? options.run }),
    );
}
