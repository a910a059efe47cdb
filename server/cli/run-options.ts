import { homedir } from "node:os";
import path from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { APPLY_MODES, type ApplyMode, MOST_CANDIDATES, type Settings } from "@/lib/config/settings";
import { type Exceptions, SANDBOX_MODES, type SandboxMode } from "@/lib/sandbox/mode";
import type { ForegroundOptions } from "./foreground";

export interface RunOptions extends ForegroundOptions, Partial<Exceptions> {
  spec?: string;
  provider?: string;
  model?: string;
  concurrency?: number;
  candidates?: number;
  candidateProviders?: string[];
  validate?: string[];
  into?: string;
  humanReview?: boolean;
  review?: boolean;
  reviewers?: string;
  merge: boolean;
  apply?: ApplyMode;
  allowRedBase?: boolean;
  budget?: number | false;
  budgetTokens?: number;
  permissions?: Settings["permissions"];
  sandbox?: SandboxMode;
  /** The URL, or false for `--no-queue`. */
  queue?: string | false;
}

export function positive(kind: "whole number" | "number"): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (value > 0 && value < Infinity && (kind === "number" || Number.isInteger(value)))
      return value;
    throw new InvalidArgumentError(`Give a ${kind} above 0.`);
  };
}

export function candidatesOption(description: string): Option {
  return new Option("--candidates <n>", description).argParser((text) => {
    const count = Number(text);
    if (Number.isInteger(count) && count >= 1 && count <= MOST_CANDIDATES) return count;
    throw new InvalidArgumentError(`Give a whole number from 1 to ${MOST_CANDIDATES}.`);
  });
}

export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

export function candidateProvidersOption(): Option {
  const description = "the agents that build them, in turn, such as claude,codex";
  return new Option("--candidate-providers <names>", description).argParser(commaList);
}

/** A shell leaves the `~` of `--flag=~/x` as it is. */
export function collectPath(text: string, earlier: string[] = []): string[] {
  if (text === "") throw new InvalidArgumentError("Give a file or a folder.");
  return [...earlier, path.resolve(text.replace(/^~(?=\/|$)/, homedir))];
}

export function addForegroundOptions(command: Command): Command {
  return command
    .optionsGroup("Watching:")
    .option("--detach", "run in the background, and return at once")
    .option("--web", "watch the run in the browser")
    .option("--json", "print one JSON document; progress goes to stderr")
    .optionsGroup("Options:");
}

export function addSettingOptions(command: Command): Command {
  const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text];
  command.option("--spec <file>", "the spec: a file that says what the feature must do");

  command
    .optionsGroup("Where the result goes:")
    .option("--into <branch>", "this branch, made if missing (default: the current one)")
    .addOption(
      new Option(
        "--apply <mode>",
        "as commits (the default), as one commit, as edits to your files, or not yet",
      )
        .choices(APPLY_MODES)
        .conflicts("merge"),
    )
    .option("--no-merge", "leave it on the run's own branch, as --apply none does");

  command
    .optionsGroup("Checks and review:")
    .option(
      "--validate <command>",
      "the gate: a check that every commit must pass, such as `npm test`; repeat it for several",
      collect,
    )
    .option("--allow-red-base", "start even if the gate fails on your last commit")
    .option("--human-review", "wait for your approval before applying the result")
    .option("--review", "have agents review and try the result (the default)")
    .option("--no-review", "skip that; the gate still runs on the result")
    .option(
      "--reviewers <file>",
      "graph-execution's reviewers file, in place of the built-in reviewer and tester",
      (text) => collectPath(text)[0],
    );

  return command
    .optionsGroup("Agents and cost:")
    .option(
      "--provider <name>",
      "claude, codex, opencode, qwen, gemini, copilot, aider, or one from weft.json",
    )
    .option("--model <model>", "the model for that provider")
    .option(
      "--concurrency <n>",
      "how many agents work at once (3 unless configured)",
      positive("whole number"),
    )
    .addOption(candidatesOption("build each task this many times, and land the best that passes"))
    .addOption(candidateProvidersOption())
    .option("--budget <usd>", "pause the run at this cost", positive("number"))
    .option("--budget-tokens <n>", "pause it after this many tokens", positive("whole number"))
    .option("--no-budget", "go on at any cost")
    .addOption(
      new Option("--permissions <level>", "full lets agents use all their tools").choices([
        "narrow",
        "full",
      ]),
    )
    .optionsGroup("Sandbox:")
    .addOption(
      new Option(
        "--sandbox <mode>",
        "how agents, setup and gates are confined (default: WEFT_SANDBOX, else guard on Linux)",
      ).choices(SANDBOX_MODES),
    )
    .option(
      "--allow-write <path>",
      "let them write to this file or folder; repeatable",
      collectPath,
    )
    .option("--allow-read <path>", "let them read this file or folder; repeatable", collectPath)
    .optionsGroup("Options:");
}

/** These go into the environment, from which the URL reaches neither a log nor an agent. */
export function addQueueOptions(command: Command, description: string): Command {
  return command
    .option("--queue <url>", description)
    .option("--insecure-queue", "allow a queue on another machine without a password and TLS")
    .hook("preAction", () => {
      const { queue, insecureQueue } = command.opts();
      if (insecureQueue) process.env.WEFT_QUEUE_INSECURE = "1";
      if (typeof queue !== "string") return;
      // An empty one, as from an unset variable, is refused as unreadable and not taken for none.
      process.env.WEFT_QUEUE = queue || " ";
      process.env.WEFT_QUEUE_FROM_FLAG = "1";
      // Anyone on the machine can read a process's arguments.
      process.title = `weft ${command.name()}`;
    });
}

/** Undefined leaves it to WEFT_QUEUE, or to how the run was started. */
export function asksForQueue({ queue }: Pick<RunOptions, "queue">): boolean | undefined {
  return queue === undefined ? undefined : queue !== false;
}

export function addRunOptions(command: Command): Command {
  addForegroundOptions(addSettingOptions(command)).optionsGroup("Other machines:");
  return addQueueOptions(
    command,
    "run agents and gates on `weft worker`s, through this Valkey or Redis (or WEFT_QUEUE)",
  )
    .option("--no-queue", "run them on this machine, whatever WEFT_QUEUE says")
    .optionsGroup("Options:");
}

type Overrides = Pick<
  RunOptions,
  | "provider"
  | "model"
  | "concurrency"
  | "candidates"
  | "candidateProviders"
  | "validate"
  | "humanReview"
  | "review"
  | "apply"
  | "allowRedBase"
  | "permissions"
  | "sandbox"
  | "allowWrite"
  | "allowRead"
> & { reviewersFile?: string; budgetUsd?: number | null; budgetTokens?: number | null };

export function overridesOf(options: Omit<RunOptions, "spec">): Overrides {
  return {
    provider: options.provider,
    model: options.model,
    concurrency: options.concurrency,
    candidates: options.candidates,
    candidateProviders: options.candidateProviders,
    validate: options.validate,
    humanReview: options.humanReview,
    review: options.review,
    reviewersFile: options.reviewers,
    apply: options.merge ? options.apply : "none",
    allowRedBase: options.allowRedBase,
    budgetUsd: options.budget === false ? null : options.budget,
    budgetTokens: options.budgetTokens ?? (options.budget === false ? null : undefined),
    permissions: options.permissions,
    sandbox: options.sandbox,
    allowWrite: options.allowWrite,
    allowRead: options.allowRead,
  };
}
