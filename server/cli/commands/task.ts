import type { Command } from "commander";

type Actions = typeof import("../task");

/** Commas part the values, but not those inside a glob's braces. */
function commaList(text: string, earlier: string[] = []): string[] {
  const items = text.match(/(?:\{[^{}]*\}|[^,])+/g) ?? [];
  return [...earlier, ...items.map((item) => item.trim()).filter(Boolean)];
}

function withBrief(command: Command): Command {
  return command
    .option("--executor <name>", "claude-code, codex, open-code, aider, script, raw or a provider")
    .option("--prompt <text>", "what to do; for script and raw, the command");
}

function withStart(command: Command): Command {
  return command
    .option("--no-exec", "run no agent, and print the path of a worktree to work in")
    .option("--dry-run", "only say what would be started")
    .option("--debug-exec", "print the agent's transcript afterwards");
}

export function registerTask(program: Command): void {
  const task = program.command("task").description("add, start and merge tasks by hand");
  const add = (usage: string, description: string, action: keyof Actions): Command =>
    task
      .command(usage)
      .description(description)
      .option("--json", "print one JSON document")
      .action(async function (this: Command) {
        const run = (await import("../task"))[action];
        await run(this.args[0] ?? "", this.opts());
      });

  withBrief(add("create <name>", "add a task, which starts when you say so", "create"))
    .option(
      "--files <globs>",
      "the files that only it may write to, separated by commas",
      commaList,
    )
    .option("--shared-files <globs>", "files that it writes to beside other tasks", commaList)
    .option("--read-files <globs>", "files that it only reads", commaList)
    .option("--base <branch>", "the branch to work on (default: the current one)")
    .option("--parent <task>", "start from that task's edits, and land into them")
    .option("--depends <tasks>", "the tasks that must land first", commaList)
    .option("--read-only", "it only reports; its edits never land")
    .option("--strict-locks", "refuse it if its files overlap another task's");
  withStart(add("start <name>", "run its agent, or get a worktree to work in", "start")).option(
    "--force",
    "drop the dependencies that have not landed",
  );
  add("done <name>", "save what is in its worktree as its result", "done").option(
    "--summary <text>",
    "for its commit, and for the tasks that depend on it",
  );
  add("merge <name>", "run the gate, then commit it to your branch or its parent", "merge")
    .option("--dry-run", "report conflicts and broken claims, and change nothing")
    .option("--skip-gates", "merge it without the gate, which is recorded");
  add("list", "list the tasks, and what each waits for", "list");
  add("claimable", "list the tasks that can start now", "claimable");
  add("children <name>", "list its subtasks", "children");
  add("show <name>", "show its attempts, their files and its gates", "show").option(
    "--patch",
    "with each attempt's patch",
  );
  add("cancel <name>", "give up on it and those that depend on it; edits are kept", "cancel");
  withStart(add("retry <name>", "start a failed, blocked or cancelled task again", "retry"));
  withBrief(
    withStart(
      add("takeover <name>", "stop whoever works on it, and go on from their edits", "takeover"),
    ),
  );
}
