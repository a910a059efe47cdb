import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import type { z } from "zod";
import { nearest } from "@/lib/nearest";
import { Refused } from "@/lib/refusal";
import type { resumeRun } from "@/server/operations/runs/resume-run";
import { addPlanOptions, type PlanOptions, selectionOf } from "../plan-options";
import { addRunOptions, asksForQueue, overridesOf, type RunOptions } from "../run-options";

const EXAMPLES = `
Examples:
  weft demo                          see a whole run, with no agent and no cost
  weft ./tasks --spec PRD.md         build a plan on the current branch
  weft ./tasks --into export --web   on a new branch, and watch in the browser
  weft resume                        go on with the latest run

Exit codes: 0 done, 1 failed, 2 refused, 3 waiting for you, 130 interrupted.`;

interface StartOptions extends Omit<RunOptions, "spec">, PlanOptions {
  /** False for `--no-spec`. */
  spec?: string | false;
  fromTarget?: boolean;
}

function sharedInput(
  options: StartOptions,
): Omit<z.input<typeof resumeRun.input>, "run" | "again"> {
  return {
    spec: options.spec === false ? null : options.spec,
    into: options.into,
    settings: overridesOf(options),
    queue: asksForQueue(options),
  };
}

export async function start(plan: string, options: StartOptions): Promise<void> {
  const { runInForeground } = await import("../foreground");
  const { perform } = await import("@/server/operations/define");
  const { startRunHere } = await import("@/server/operations/runs/start-run");
  const { fromTarget } = options;
  const input = { ...sharedInput(options), plan, fromTarget, selection: selectionOf(options) };
  await runInForeground(options, (context) => perform(startRunHere, input, context));
}

export async function resume(run: string | undefined, options: StartOptions): Promise<void> {
  const { runInForeground } = await import("../foreground");
  const { perform } = await import("@/server/operations/define");
  const { resumeRunHere } = await import("@/server/operations/runs/resume-run");
  const input = { ...sharedInput(options), run, again: options.again };
  await runInForeground(options, (context) => perform(resumeRunHere, input, context));
}

/** `weft stauts` is a slip of the finger, not a missing plan. */
function refuseMistypedCommand(program: Command, word: string): void {
  if (!/^[a-z-]+$/.test(word) || existsSync(word)) return;
  const guess = nearest(
    word,
    program.commands.map((command) => command.name()),
  );
  const hint = guess.edits <= 2 ? `Did you mean \`weft ${guess.word}\`?` : "Run `weft --help`.";
  throw new Refused("usage", `"${word}" is neither a command nor a plan in this folder.`, hint);
}

export function registerRun(program: Command): void {
  program.usage("[run] PLAN [options]  |  COMMAND [options]").addHelpText("after", EXAMPLES);

  const run = program
    .command("run", { isDefault: true })
    .summary("build a plan's tasks, review the result and apply it")
    .description(
      "Has agents build a plan's tasks in parallel, review the result and fix it, and then applies it to your branch.",
    )
    .argument("[plan]", "a folder of task files, or a plan file")
    .option("--resume [run]", "go on with a run, as `weft resume` does")
    .addOption(new Option("--run <run>").hideHelp())
    .addHelpText("after", EXAMPLES);
  addPlanOptions(addRunOptions(run))
    .option("--no-spec", "use no spec, even if there is one beside the plan")
    .option("--from-target", "start from the --into branch, leaving out your commits that it lacks")
    .action(
      async (
        plan: string | undefined,
        options: StartOptions & { resume?: string | true; run?: string },
      ) => {
        if (options.resume) {
          return resume(options.resume === true ? options.run : options.resume, options);
        }
        if (plan === undefined && process.argv.length === 2) return program.help();
        if (plan === undefined) {
          throw new Refused("usage", "No plan was named.", "Try `weft ./tasks --spec PRD.md`.");
        }
        if (process.argv[2] === plan) refuseMistypedCommand(program, plan);
        return start(plan, options);
      },
    );

  const resumeCommand = program
    .command("resume")
    .summary("go on with a run that stopped, failed or is waiting")
    .description(
      "Goes on with a run, and gives its tasks fresh attempts. The plan, the spec and the settings are read again. If the run is still going, this shows its progress.",
    )
    .argument("[run]", "by default the latest")
    .option("--run <run>", "the same as the argument")
    .option("--again", "resume even if another run is building its tasks, or has applied them");
  addRunOptions(resumeCommand).action(
    (id: string | undefined, options: StartOptions & { run?: string }) =>
      resume(id ?? options.run, options),
  );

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
