import type { Command } from "commander";
import { addSteeringOptions } from "@/server/cli/which-run";
import { addRunOption } from "../which-run";

type Actions = typeof import("../review");

/** Hands a command's arguments to the function of that name, which is loaded only then. */
function action<Name extends keyof Actions>(name: Name): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    const actions = await import("../review");
    await (actions[name] as (...args: unknown[]) => Promise<void>)(...args);
  };
}

function addScope(command: Command): Command {
  return addRunOption(command)
    .option("--task <task>", "only what this task changed")
    .option("--since-review", "only what changed since your last review");
}

export function registerReview(program: Command): void {
  const review = program
    .command("review")
    .description("read, comment on and approve a run's result");

  addScope(review.command("show", { isDefault: true }))
    .description("list the changed files, and each comment and finding with what became of it")
    .action(action("show"));

  addScope(review.command("diff [files...]"))
    .description("print the result's diff, with line numbers and comments")
    .action(action("diff"));

  addRunOption(review.command("comment [text...]"))
    .description("comment on the result; it is sent by request-changes")
    .option("--file <file>", "the file it is about")
    .option("--line <n>", "its line, or a range such as 10-14")
    .option("--old", "the lines are of the version before the change")
    .option("--suggest <text>", "the exact text to put in place of the lines; - reads stdin")
    .option("--live-check", "have the tester try it, as a test case")
    .option("--commit <sha>", "the commit the lines are of; by default the result")
    .action(action("comment"));

  review
    .command("request")
    .description("have agents review, test and fix the tasks that were added by hand or over MCP")
    .option("--json", "print one JSON document")
    .action(action("request"));

  addSteeringOptions(review.command("request-changes [text...]"))
    .description("send the open comments to the fixer; text is one more comment")
    .action(action("requestChanges"));

  addSteeringOptions(review.command("resolve <id>"))
    .description("close a comment or a finding, or delete a comment that was not sent")
    .action(action("resolve"));

  addSteeringOptions(review.command("reopen <id> [text...]"))
    .description("open a comment or a finding again, and say what is still wrong")
    .action(action("reopen"));

  addSteeringOptions(review.command("approve"))
    .description("approve the result, so that it is applied")
    .option("--commit <sha>", "the result you were shown; refused if it has changed")
    .option("-y, --yes", "do not ask, even with findings open")
    .action(action("approve"));

  addRunOption(review.command("drop"))
    .description("give up the result, or the fixes that `weft pr sync` made; nothing is applied")
    .action(action("drop"));
}
