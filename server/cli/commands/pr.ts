import type { Command } from "commander";

const load = () => import("../pull-request");

export function registerPr(program: Command): void {
  const pr = program
    .command("pr")
    .description("push a run's result and open its pull or merge request")
    .option("--draft", "open it as a draft")
    .option("--title <text>", "its title, in place of the spec's")
    .option("--body-file <file>", "its body, in place of the one Weft writes; - reads stdin")
    .option("--base <branch>", "the branch it goes into")
    .option("--another", "open a new one when the run's was merged or closed")
    .option("--dry-run", "print it, and push and open nothing")
    .option("--run <run>", "the run, by default the latest")
    .option("--json", "print the result as JSON")
    .action(async (options) => (await load()).openPullRequest(options));
  pr.command("sync")
    .description("turn new comments and failed checks into findings, fix them, and push")
    .option("--from-anyone", "also take comments from people without write access")
    .option("--retry", "also take checks that still fail after the fixer's try")
    .option("--watch", "keep looking, and fix new feedback (at most `prRounds` times)")
    .option("--poll <seconds>", "with --watch, how long to wait between looks (default: 60)")
    .option("--dry-run", "list what is new, and take nothing")
    .action(async (_options, sync: Command) =>
      (await load()).syncPullRequest(sync.optsWithGlobals()),
    );
  pr.command("leave-out")
    .description("mark comments or failed checks as needing no work")
    .argument("<keys...>", "their keys, which `weft pr sync --dry-run` lists")
    .action(async (keys: string[], _options, leaveOut: Command) =>
      (await load()).leaveOut(keys, leaveOut.optsWithGlobals()),
    );
  pr.command("status")
    .description("show the pull request's state and checks")
    .action(async (_options, status: Command) =>
      (await load()).showPullRequest(status.optsWithGlobals()),
    );
  for (const command of pr.commands) {
    command.option("--run <run>", "the run, by default the latest");
    command.option("--json", "print the result as JSON");
  }
}
