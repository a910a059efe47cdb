import type { Command } from "commander";
import { cliContext, type JsonOption, present } from "../edge";
import type { LogOptions } from "../logs";
import { addRunOption, type RunOption } from "../which-run";
import { orOfBatch } from "./batch";
import { registerStatus } from "./status";

async function list(options: JsonOption & { batches?: boolean }): Promise<void> {
  if (options.batches) return (await import("../batch")).list(options);
  const { perform } = await import("@/server/operations/define");
  const { listRuns } = await import("@/server/operations/runs/inspect-run");
  const { runListText } = await import("@/server/cli/views/run-list");
  present(options, await perform(listRuns, {}, cliContext()), ({ runs }) => runListText(runs));
  if (options.json) return;
  const { openRepository } = await import("@/server/git/repository");
  const { pileRemark } = await import("@/server/upkeep/pile");
  const pile = await pileRemark(await openRepository(process.cwd()));
  if (pile) cliContext().progress(pile);
}

async function report(id: string | undefined, options: RunOption): Promise<void> {
  const { perform } = await import("@/server/operations/define");
  const { runReportOperation } = await import("@/server/operations/runs/inspect-run");
  const { reportMarkdown } = await import("@/lib/report/markdown");
  const input = { run: id ?? options.run };
  present(options, await perform(runReportOperation, input, cliContext()), reportMarkdown);
}

async function wait(id: string | undefined, options: RunOption): Promise<void> {
  const { openRun } = await import("@/server/store/open-run");
  const { untilNoDriver } = await import("@/server/driver/background");
  const { endWithOutcome } = await import("../outcome");
  const { watchDuring } = await import("../watch");
  const handle = await openRun(process.cwd(), id ?? options.run);
  const stream = options.json ? process.stderr : process.stdout;
  await watchDuring(handle, { after: handle.log.read().seq, stream }, () => untilNoDriver(handle));
  await endWithOutcome(options, handle);
}

export function registerInspect(program: Command): void {
  registerStatus(program);

  addRunOption(program.command("report [run]"))
    .description("print what happened in a run or batch, and what is left for you, as Markdown")
    .action(orOfBatch("report", report));

  program
    .command("list")
    .description("list this repository's runs")
    .option("--batches", "list its batches instead")
    .option("--json", "print one JSON document")
    .action(list);

  addRunOption(program.command("logs"))
    .description("show what happened in a run, or one task's transcripts")
    .argument("[task]", "a task's id, or planner, validate, proof, reviewer, tester or fixer")
    .option("-f, --follow", "keep printing while it runs")
    .action(async (task: string | undefined, options: LogOptions) =>
      (await import("../logs")).showLogs(task, options),
    );

  addRunOption(program.command("wait [run]"))
    .description("wait until a run or a batch finishes or needs you")
    .action(orOfBatch("wait", wait));
}
