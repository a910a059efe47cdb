import { z } from "zod";
import { candidatesSchema, closedObject, textSchema, textsSchema } from "@/lib/schema";
import { reviewersSchema } from "./reviewers";
import { APPLY_MODES, DEFAULT_SETTINGS as DEFAULTS, type Role, type Timeouts } from "./settings";

const commands = textsSchema("a shell command");
const flag = z.boolean("must be true or false");

function count(least: number): z.ZodNumber {
  const error = `must be a whole number, ${least} or more`;
  return z.number(`${error}, without quotes`).int(error).min(least, error);
}

/** An optional key. Its default is only shown: `resolveSettings` fills it in. */
function key<Schema extends z.ZodType>(
  schema: Schema,
  description: string,
  shownDefault?: unknown,
): z.ZodOptional<Schema> {
  return schema.optional().meta({ description, default: shownDefault });
}

// Node's timers overflow a little past 24 days.
export const MOST_SECONDS = 2_000_000;
export const MOST_LOOP_ROUNDS = 1000;

const LOOP_ERROR = `must be true, false or a whole number from 2 to ${MOST_LOOP_ROUNDS}`;

function timeout(name: keyof Timeouts, description: string): z.ZodOptional<z.ZodNumber> {
  const error = `must be a number of seconds, above 0 and up to ${MOST_SECONDS}`;
  const seconds = z.number(error).positive(error).max(MOST_SECONDS, error);
  return key(seconds, description, DEFAULTS.timeouts[name]);
}

const agentChoice = closedObject({
  provider: key(textSchema, "The agent for this role."),
  model: key(textSchema, "The model for this role."),
  attempts: key(count(1), "Its tries, in place of `attempts`."),
}).optional();

const roles = closedObject({
  worker: agentChoice,
  resolver: agentChoice,
  reviewer: agentChoice,
  tester: agentChoice,
  fixer: agentChoice,
  planner: agentChoice,
  judge: agentChoice,
} satisfies Record<Role, unknown>);

const PROGRAM_ERROR =
  'must be a list of a program and its arguments, such as ["my-agent", "--yes"]';

const customProvider = closedObject({
  command: z
    .array(z.string("must be text"), PROGRAM_ERROR)
    .refine(([program]) => Boolean(program), PROGRAM_ERROR)
    .describe("The program and its arguments. The prompt comes on stdin."),
  resultBlock: key(flag, "false judges its work by exit code and diff.", true),
  acp: key(flag, "The command speaks the Agent Client Protocol.", false),
});

export const configSchema = closedObject({
  $schema: key(textSchema, "The JSON Schema of this file, for editors."),
  setup: key(commands, "Prepares a worktree, for example by installing dependencies."),
  setupInputs: key(
    textsSchema("a glob"),
    "The files that setup depends on. By default manifests and lock files for a known installer, and every file for any other command.",
  ),
  validate: key(commands, "The gate: nothing lands unless these commands pass."),
  advisory: key(commands, "Gate commands whose failure is shown but blocks nothing."),
  allowRedBase: key(flag, "Start although the gate already fails.", DEFAULTS.allowRedBase),
  gateRetries: key(
    count(0),
    "Reruns of a failed gate before the agent is blamed.",
    DEFAULTS.gateRetries,
  ),
  validateAt: key(
    z.enum(["task", "end"], 'must be "task" or "end"'),
    "Gate every task, or only the whole.",
    DEFAULTS.validateAt,
  ),
  concurrency: key(count(1), "Agents at once.", DEFAULTS.concurrency),
  gateConcurrency: key(
    count(1),
    "Gates at once, over all of the repository's runs. By default each run has as many as its concurrency.",
  ),
  attempts: key(count(1), "Tries per task or role, repairs included.", DEFAULTS.attempts),
  questions: key(flag, "false tells agents to decide by themselves.", DEFAULTS.questions),
  loopDetection: key(
    z.union(
      [z.boolean(), z.int().min(2, LOOP_ERROR).max(MOST_LOOP_ROUNDS, LOOP_ERROR)],
      LOOP_ERROR,
    ),
    "Stop an agent that repeats the same tool calls. A number says after how many rounds.",
    DEFAULTS.loopDetection,
  ),
  candidates: key(
    candidatesSchema,
    "How many times each task is built side by side. The best that passes the gate lands.",
    DEFAULTS.candidates,
  ),
  candidateProviders: key(
    textsSchema("a provider"),
    "The providers that a task's candidates take in turn.",
  ),
  fixPasses: key(count(0), "Fixer passes per review.", DEFAULTS.fixPasses),
  prRounds: key(
    count(0),
    "How often --watch may send an agent to one pull request, in its whole life.",
    DEFAULTS.prRounds,
  ),
  review: key(flag, "false skips the reviewer and the tester.", DEFAULTS.review),
  jointReview: key(
    flag,
    "false leaves only the gate to check a batch's joined result.",
    DEFAULTS.jointReview,
  ),
  reviewers: key(reviewersSchema, "More code reviewers, which work beside the built-in one."),
  humanReview: key(flag, "Pause for a person before apply.", DEFAULTS.humanReview),
  proof: key(flag, "false turns off the two extra gate runs that test the tests.", DEFAULTS.proof),
  apply: key(
    z.enum(APPLY_MODES, 'must be "commits", "squash", "uncommitted" or "none"'),
    "How the result reaches the target branch.",
    DEFAULTS.apply,
  ),
  commitCheck: key(
    textSchema.nullable(),
    "A shell command that gets the path of a commit message as its last argument, and may reject it.",
  ),
  signOff: key(flag, "Add Signed-off-by to each commit; by default as git's format.signOff says."),
  provider: key(
    textSchema.nullable(),
    "claude, codex, opencode, qwen, aider, gemini, copilot or a key of providers; by default the first on PATH.",
  ),
  model: key(textSchema.nullable(), "The model; by default the agent's own choice."),
  providers: key(
    z.record(z.string(), customProvider, "must be an object"),
    "Any program as an agent.",
  ),
  roles: key(roles, "Another agent, model or number of attempts for a role."),
  fallback: key(
    textsSchema("a provider"),
    "Providers to try at a usage limit, or when credit runs out.",
  ),
  budgetUsd: key(
    z.number("must be a number of dollars").positive("must be above 0").nullable(),
    "The spend at which the run pauses.",
  ),
  budgetTokens: key(
    count(1).nullable(),
    "The input and output tokens at which the run pauses, for agents that report no cost.",
  ),
  timeouts: key(
    closedObject({
      agent: timeout("agent", "One attempt."),
      idle: timeout("idle", "An agent's silence."),
      gate: timeout("gate", "A gate, setup or one call of git."),
      signing: timeout("signing", "Signing a commit."),
      lease: timeout("lease", "A remote worker's silence."),
      notify: timeout("notify", "The notify command."),
      preview: timeout("preview", "The wait for the preview's first answer."),
    }),
    "In seconds, not counting machine sleep.",
  ),
  copy: key(
    textsSchema("a pattern"),
    "Ignored files to copy into each worktree, in gitignore syntax; by default .worktreeinclude.",
  ),
  notify: key(textSchema.nullable(), "A shell command to run when a run ends or needs someone."),
  preview: key(textSchema.nullable(), "A shell command that serves the product on WEFT_PORT."),
  sandbox: key(
    z.literal(
      "strict",
      'can only be "strict": a repository may tighten the sandbox, and not loosen it',
    ),
    "Confines agents, setup and gates more tightly than by default.",
  ),
  allowFiles: key(
    textsSchema("a glob"),
    "Files that may land although they look like junk or hold a key or token.",
  ),
}).meta({ title: "weft.json" });

/** The settings that one file gives. */
export type Config = Omit<z.output<typeof configSchema>, "$schema">;
