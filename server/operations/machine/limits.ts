import { z } from "zod";
import { type Limits, NO_LIMITS, type PlaceKind } from "@/lib/pool/limits";
import { refuseFaults } from "@/lib/refusal";
import { forbidden } from "@/lib/run/actors";
import { descendsFromAnyAgent } from "@/server/operations/actor";
import { defineOperation } from "@/server/operations/define";
import { openPool, poolIfAny } from "@/server/pool/pool";

export interface LimitsOverview extends Limits {
  /** Of the attempts that ended since midnight and reported a cost. */
  spentTodayUsd: number;
  /** Null where there is no limit, since nothing is counted then. */
  places: Record<PlaceKind, { taken: number; waiting: number } | null>;
  usageLimits: { provider: string; until: string }[];
}

function overview(): LimitsOverview {
  const pool = poolIfAny();
  const limits = pool?.limits() ?? NO_LIMITS;
  const placesFor = (kind: PlaceKind): LimitsOverview["places"][PlaceKind] => {
    const load = limits[kind] === null ? null : pool?.load(kind);
    return load ? { taken: load.held, waiting: load.wanted } : null;
  };
  return {
    ...limits,
    spentTodayUsd: pool?.spentToday() ?? 0,
    places: { agents: placesFor("agents"), gates: placesFor("gates") },
    usageLimits: (pool?.usageLimits() ?? []).map(({ provider, until }) => ({
      provider,
      until: new Date(until).toISOString(),
    })),
  };
}

export const showLimits = defineOperation({
  name: "limits",
  mcp: "show_limits",
  description: "The limits that all of the user's runs share, and how much of each is in use.",
  scope: "machine",
  readOnly: true,
  input: z.strictObject({}),
  handler: async () => overview(),
});

const places = z.int().min(1).max(1000).nullish();

export const setLimits = defineOperation({
  name: "set-limits",
  cli: "limits",
  callers: ["person"],
  description:
    "Sets limits for all of the user's runs, also those under way. Null lifts one, and an absent one stays.",
  scope: "machine",
  readOnly: false,
  input: z.strictObject({
    agents: places.describe("Agents at once."),
    gates: places.describe("Gates at once."),
    dailyBudgetUsd: z.number().positive().nullish().describe("No agent starts once it is spent."),
  }),
  async handler(changes) {
    // These hold in every repository, so leaving its own gets an agent no further.
    const agent = { kind: "agent", run: null, task: null } as const;
    refuseFaults([(await descendsFromAnyAgent()) ? forbidden(agent, "run `weft limits`") : null]);
    openPool().setLimits(changes);
    return overview();
  },
});

export const limitOperations = [showLimits, setLimits] as const;
