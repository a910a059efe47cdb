import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { isBatchId } from "@/lib/batch/state";
import { nearest } from "@/lib/nearest";
import { isSentence, sentenceHint } from "@/lib/plan/sentence";
import { Refused } from "@/lib/refusal";
import type { BatchFlags } from "../batch";
import { addPlanOptions, selectionOf } from "../plan-options";
import { addRunOptions, positive } from "../run-options";
import {
  addRequestOptions,
  addStartOptions,
  type StartOptions,
  sharedInput,
} from "../start-options";
import { addBatchOptions, addLeaveOutOption, projectHere } from "./batch";

const EXAMPLES = `
Examples:
  weft demo                          see a whole run, with no agent and no cost
  weft do "Add a CSV export" --pr    from a sentence to a pull request
  weft ./tasks --spec PRD.md         build a plan on the current branch
  weft ./tasks --into export --web   on a new branch, and watch in the browser
  weft resume                        go on with the latest run

Exit codes: 0 done, 1 failed, 2 refused, 3 waiting for you, 130 interrupted.`;

interface ResumeOptions extends StartOptions, BatchFlags {
  run?: string;
  approvePlan?: boolean;
  replan?: string;
}

export async function start(plan: string, options: StartOptions): Promise<void> {
  const { runInForeground } = await import("../foreground");
  const { perform } = await import("@/server/operations/define");
  const { startRunHere } = await import("@/server/operations/runs/start-run");
  const { fromTarget } = options;
  const input = { ...sharedInput(options), plan, fromTarget, selection: selectionOf(options) };
  await runInForeground(options, (context) => perform(startRunHere, input, context));
}

export async function resume(run: string | undefined, options: ResumeOptions): Promise<void> {
  const batch =
    run ?? (await projectHere()) ?? (await (await import("../latest-suite")).suiteOfLatestRun());
  if (isBatchId(batch)) return (await import("../batch")).resume(batch, options);
  const { itemBudget, watch, poll, maxOpen, leaveOut } = options;
  if ((itemBudget ?? watch ?? poll ?? maxOpen ?? leaveOut) !== undefined) {
    const message = "--item-budget, --watch, --poll, --max-open and --leave-out are for a batch.";
    throw new Refused("usage", message, "Name one. `weft list --batches` lists them.");
  }
  const { runInForeground } = await import("../foreground");
  const { perform } = await import("@/server/operations/define");
  const { resumeRunHere } = await import("@/server/operations/runs/resume-run");
  const { again, approvePlan, replan } = options;
  const input = { ...sharedInput(options), run, again, approvePlan, replan };
  await runInForeground(options, (context) => perform(resumeRunHere, input, context));
}

function issueNumber(text: string): number {
  return positive("whole number")(text.replace(/^#/, ""));
}

/** `weft stauts` is a slip of the finger, not a missing plan. */
function refuseMistypedCommand(program: Command, word: string, words: string[]): void {
  if (!/^[a-z-]+$/.test(word) || existsSync(word)) return;
  const guess = nearest(
    word,
    program.commands.map((command) => command.name()),
  );
  // Many short verbs are two letters away from some command.
  if (words.length > 1 && guess.edits > (word.length > 4 ? 2 : 1)) return;
  const hint = guess.edits <= 2 ? `Did you mean \`weft ${guess.word}\`?` : "Run `weft --help`.";
  throw new Refused("usage", `"${word}" is neither a command nor a plan in this folder.`, hint);
}

/** `weft fix the typo`, in quotes or not, says what to build where a plan was expected. */
function refuseSentence(words: string[]): void {
  const [first = "", ...rest] = words;
  const text = words.join(" ");
  if (isSentence(text) && !existsSync(first)) {
    throw new Refused("bad-plan", `"${text}" is not a plan in this folder.`, sentenceHint(text));
  }
  if (rest.length === 0) return;
  const message = `too many arguments for 'run'. Expected 1 argument but got ${words.length}.`;
  throw new Refused("usage", message, "Name one plan. `weft batch` takes several.");
}

function addVerdictOptions(command: Command, { hidden = false } = {}): Command {
  const approve = new Option("--approve-plan", "accept the planner's plan, and build it");
  const replan = new Option(
    "--replan <text>",
    "ask the planner for another plan, and say what should change",
  );
  return command.addOption(approve.hideHelp(hidden)).addOption(replan.hideHelp(hidden));
}

function registerDo(program: Command): void {
  const command = program
    .command("do")
    .summary("plan and build what a sentence or an issue asks for")
    .description(
      "Has a planner read the repository and turn your text into a spec and tasks, and then builds them as `weft run` does. A plan of one task starts at once, and a larger one waits for your approval.",
    )
    .argument("[text...]", "what to build; - reads it from stdin")
    .option("--issue <number>", "build what this issue on origin asks for", issueNumber)
    .option("--again", "start afresh, even if another run has had the same request");
  addStartOptions(addRunOptions(addRequestOptions(command))).action(
    async (words: string[], options: StartOptions) =>
      (await import("../request")).startFromWords(words, options),
  );
}

export function registerRun(program: Command): void {
  program.usage("[run] PLAN [options]  |  COMMAND [options]").addHelpText("after", EXAMPLES);

  registerDo(program);

  const run = program
    .command("run", { isDefault: true })
    .summary("build a plan's tasks, review the result and apply it")
    .description(
      "Has agents build a plan's tasks in parallel, review the result and fix it, and then applies it to your branch.",
    )
    .argument("[plan]", "a folder of task files, or a plan file")
    .allowExcessArguments()
    .option(
      "--content <file>",
      "in place of a plan, a file that says what to build, as for `weft do`",
    )
    .option("--resume [run]", "go on with a run, as `weft resume` does")
    .addOption(new Option("--run <run>").hideHelp())
    .addHelpText("after", EXAMPLES);
  addVerdictOptions(addRequestOptions(run), { hidden: true });
  addStartOptions(addPlanOptions(addRunOptions(run)))
    .option("--no-spec", "use no spec, even if there is one beside the plan")
    .action(
      async (
        plan: string | undefined,
        options: ResumeOptions & { resume?: string | true; content?: string },
      ) => {
        if (options.resume) {
          return resume(options.resume === true ? options.run : options.resume, options);
        }
        if (options.approvePlan || options.replan !== undefined) {
          const message = "A plan is approved or sent back when its run is resumed.";
          throw new Refused("usage", message, "Try `weft resume --approve-plan`, or --yes.");
        }
        if (options.content !== undefined) {
          if (plan === undefined)
            return (await import("../request")).startFromFile(options.content, options);
          throw new Refused("usage", "Both a plan and --content were given.", "Give one of them.");
        }
        if (plan === undefined && process.argv.length === 2) return program.help();
        if (plan === undefined) {
          throw new Refused("usage", "No plan was named.", "Try `weft ./tasks --spec PRD.md`.");
        }
        if (process.argv[2] === plan) refuseMistypedCommand(program, plan, run.args);
        refuseSentence(run.args);
        return start(plan, options);
      },
    );

  const resumeCommand = program
    .command("resume")
    .summary("go on with a run or a batch that stopped, failed or is waiting")
    .description(
      "Goes on with a run, and gives its tasks fresh attempts. The plan, the spec and the settings are read again. If the run is still going, this shows its progress. For a batch, its failed items are tried again.",
    )
    .argument(
      "[run]",
      "a run or a batch; by default the latest run, or the suite that it is part of",
    )
    .option("--run <run>", "the same as the argument")
    .option("--again", "resume even if another run is building its tasks, or has applied them");
  addLeaveOutOption(addBatchOptions(addRunOptions(addVerdictOptions(resumeCommand))))
    .optionsGroup("Where the result goes:")
    .option("--pr", "open the pull request once the result is applied")
    .option("--no-pr", "end without the pull request that was asked for")
    .action((id: string | undefined, options: ResumeOptions) => resume(id ?? options.run, options));

  program
    .command("drive <run>", { hidden: true })
    .description("The background driver.")
    .action(async (id: string) => {
      const { drive } = await import("@/server/driver/driver");
      const { openRun } = await import("@/server/store/open-run");
      const { interruption } = await import("../interrupt");
      await drive(await openRun(process.cwd(), id), interruption());
    });
}
