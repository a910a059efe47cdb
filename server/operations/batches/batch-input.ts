import { z } from "zod";
import {
  type Authority,
  type Batch,
  DEFAULT_MAX_OPEN,
  type Delivery,
  type Limits,
} from "@/lib/batch/state";
import type { Settings } from "@/lib/config/settings";
import { type Refusal, Refused, refuseFaults } from "@/lib/refusal";
import { forbidden } from "@/lib/run/actors";
import type { RunCommand } from "@/lib/run/commands";
import { agentBehind, noteRefusal } from "@/server/operations/actor";
import type { Context } from "@/server/operations/define";
import { overridesSchema } from "@/server/operations/runs/run-input";
import { repositoriesOf } from "@/server/store/open-batch";

export const batchId = z.string().min(1).describe("The batch's id.");

/** What a start sets, and a resume may change. */
export const termFields = {
  settings: overridesSchema
    .prefault({})
    .describe("For each item's run. `concurrency` and `budgetUsd` are for the whole batch."),
  itemBudgetUsd: z.number().positive().nullish().describe("Pause an item at this cost."),
  into: z
    .string()
    .min(1)
    .optional()
    .describe(
      "The target of items that are delivered together, or in each repository of a project.",
    ),
  pr: z
    .boolean()
    .optional()
    .describe("Open a pull request for each item, or one for all together. Only a person may ask."),
  watch: z
    .boolean()
    .optional()
    .describe("Go on looking for newly labelled issues, and for feedback on its pull requests."),
  pollSeconds: z.number().positive().max(86_400).optional().describe("The time between two looks."),
  maxOpen: z
    .int()
    .min(1)
    .nullish()
    .describe(`The most pull requests that are open at once; ${DEFAULT_MAX_OPEN} with \`watch\`.`),
};

export type GivenTerms = z.output<z.ZodObject<typeof termFields>>;

export interface Terms {
  limits: Limits;
  delivery: Delivery;
  /** The settings of an item's run that were given. */
  settings: Partial<Settings>;
}

function deliveryOf({ pr, into }: GivenTerms, before: Delivery): Delivery {
  const delivery = { ...before, pullRequests: pr ?? before.pullRequests };
  if (into === undefined) return delivery;
  if (delivery.way !== "apart") return { ...delivery, into };
  throw noTargetToName();
}

export function noTargetToName(): Refused {
  const message = "Each item of a batch gets a branch of its own, so there is no target to name.";
  const hint = "Switch to the branch that the items should start from, or start with --together.";
  return new Refused("usage", message, hint);
}

/** Lays what was given over what a batch has, or would have by default. */
export function termsOf(given: GivenTerms, before: Pick<Batch, "limits" | "delivery">): Terms {
  const { budgetUsd = before.limits.budgetUsd, ...ofItems } = given.settings;
  const {
    watch = before.limits.watch,
    pollSeconds = before.limits.pollSeconds,
    itemBudgetUsd,
  } = given;
  const concurrency = ofItems.concurrency ?? before.limits.concurrency;
  const { maxOpen: named = before.limits.maxOpen } = given;
  const maxOpen = named ?? (watch ? DEFAULT_MAX_OPEN : null);
  return {
    limits: { concurrency, budgetUsd, maxOpen, watch, pollSeconds },
    delivery: deliveryOf(given, before.delivery),
    settings: { ...ofItems, ...(itemBudgetUsd !== undefined && { budgetUsd: itemBudgetUsd }) },
  };
}

export function termFaults(
  { limits, delivery, settings }: Terms,
  label: string | null,
): (Refusal | null)[] {
  const uncommitted = {
    code: "bad-input",
    message: "Each item has a branch of its own, so its result cannot be left uncommitted.",
    hint: "Leave out --apply.",
  };
  const nothingToWatch = {
    code: "bad-input",
    message: "There is nothing to watch: the batch has no label, and opens no pull requests.",
    hint: "Pass --issue-label NAME or --pr.",
  };
  const neverComplete = {
    code: "bad-input",
    message: "Items that are delivered together are chosen at the start, so no label is watched.",
    hint: "Leave out --watch. Later, `weft pr sync --watch` looks after the pull request.",
  };
  const isApart = delivery.way === "apart";
  return [
    isApart && settings.apply === "uncommitted" ? uncommitted : null,
    !isApart && limits.watch && label !== null ? neverComplete : null,
    limits.watch && label === null && !delivery.pullRequests ? nothingToWatch : null,
  ];
}

/** For asking whether the agents can be used: the batch's budget counts only what they say they cost. */
export function withBudgetOf({ budgetUsd }: Limits, settings: Settings): Settings {
  return budgetUsd === null ? settings : { ...settings, budgetUsd, budgetTokens: null };
}

export function authorityOf({ actor, consent }: Context, commands: RunCommand[]): Authority {
  return {
    by: actor.kind === "person" ? "person" : "assistant",
    commands: consent ? commands : null,
  };
}

/** A batch can be named from any folder, so an agent is looked for in each of its repositories. */
export function refuseAgents(batch: Batch, command: string): Promise<void> {
  return refuseAgentsIn(repositoriesOf(batch), command);
}

export async function refuseAgentsIn(roots: readonly string[], command: string): Promise<void> {
  for (const root of roots) {
    const agent = await agentBehind(root);
    if (!agent) continue;
    await noteRefusal(root, agent, command);
    refuseFaults([forbidden(agent, "steer a batch")]);
  }
}
