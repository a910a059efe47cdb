import { z } from "zod";
import { reviewersSchema } from "@/lib/config/reviewers";
import { APPLY_MODES, type Settings } from "@/lib/config/settings";
import { selectionFields } from "@/lib/plan/selection-schema";
import type { Refusal } from "@/lib/refusal";
import { forbidden } from "@/lib/run/actors";
import { SANDBOX_MODES } from "@/lib/sandbox/mode";
import { candidatesSchema } from "@/lib/schema";
import type { Repository } from "@/server/git/repository";
import type { Context } from "@/server/operations/define";

export const runId = z.string().min(1).optional().describe("The run's id; by default the latest.");

export const requestId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe("Makes a repeated request harmless.");

/** The URL is never an operation's input: it stays in the environment of the process. */
export const usesQueue = z
  .boolean()
  .optional()
  .describe(
    "Run agents and gates on the remote workers of WEFT_QUEUE. By default a new run does if that is set, and a resumed one as before.",
  );

export const opensPullRequest = z
  .boolean()
  .optional()
  .describe("Open the pull request once the result is applied. Only a person may ask for it.");

/** Found at the start, so that a night's work does not end at a forge that was never connected. */
export async function pullRequestFault(
  repository: Repository,
  { actor }: Pick<Context, "actor">,
): Promise<Refusal | null> {
  if (actor.kind !== "person") return forbidden(actor, "have a pull request opened");
  const origin = await (await import("@/server/forge/origin")).findOrigin(repository);
  return origin.ok ? null : origin.refusal;
}

const name = z.string().trim().min(1);

export const absolutePaths = z.array(z.string().startsWith("/", "must be an absolute path"));

/** The settings that a flag or a form can give. They beat the config file; null unsets one. */
export const overridesSchema = z
  .strictObject({
    provider: name,
    model: name.nullable(),
    concurrency: z.int().min(1).max(1000),
    candidates: candidatesSchema,
    candidateProviders: z.array(name),
    group: z
      .strictObject({ name: name.max(200), agents: z.int().min(1).max(1000) })
      .nullable()
      .describe("The runs that name the same group have this many agents between them."),
    setup: z.array(name),
    validate: z.array(z.string()),
    humanReview: z.boolean(),
    review: z.boolean(),
    reviewers: reviewersSchema,
    reviewersFile: name.describe(
      "graph-execution's, in place of the built-in reviewer and tester.",
    ),
    apply: z.enum(APPLY_MODES),
    allowRedBase: z.boolean(),
    budgetUsd: z.number().positive().nullable(),
    budgetTokens: z.int().positive().nullable(),
    permissions: z.enum(["narrow", "full"]),
    sandbox: z.enum(SANDBOX_MODES),
    defaultSandbox: z
      .literal("strict")
      .describe("Where no sandbox is named: strict if the base passes inside it, else guard."),
    allowWrite: absolutePaths,
    allowRead: absolutePaths,
  })
  .partial()
  .transform((given): Partial<Settings> => {
    const validate = given.validate?.filter((command) => command.trim() !== "");
    const entries = Object.entries({ ...given, validate });
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  });

export const selectionSchema = z.strictObject(selectionFields);

/** The MCP edge fills it in, and does not show it. */
export const clientName = name
  .max(200)
  .default("manager")
  .describe("Who asks. Results go to the name that dispatched the task.");

// Some MCP clients give up on a call after a minute.
export const waitSeconds = z.number().min(0).max(3600).default(50).describe("The longest wait.");

export function withinSeconds(seconds: number, signal: AbortSignal): AbortSignal {
  const timeUp = new AbortController();
  setTimeout(() => timeUp.abort(), seconds * 1000).unref();
  signal.addEventListener("abort", () => timeUp.abort(), { once: true });
  return timeUp.signal;
}
