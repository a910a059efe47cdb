import { loadText, usageLimitText } from "@/lib/view/limits";
import { dollars } from "@/lib/words";
import { perform } from "@/server/operations/define";
import { type LimitsOverview, setLimits, showLimits } from "@/server/operations/machine/limits";
import { cliContext, type JsonOption, present } from "./edge";

export type LimitsOptions = JsonOption &
  Partial<Record<"agents" | "gates" | "dailyBudget", number | "none">>;

function limitsText(overview: LimitsOverview): string {
  const { agents, gates, dailyBudgetUsd, spentTodayUsd, places, usageLimits } = overview;
  const row = (name: string, limit: string | number | null, use: string | null): string =>
    `${name.padEnd(16)}${String(limit ?? "no limit").padEnd(10)}${use ?? ""}`.trimEnd();
  const budget = dailyBudgetUsd === null ? null : dollars(dailyBudgetUsd);
  return [
    row("Agents at once", agents, places.agents && loadText(places.agents)),
    row("Gates at once", gates, places.gates && loadText(places.gates)),
    row("Daily budget", budget, `${dollars(spentTodayUsd)} spent today`),
    ...usageLimits.map(usageLimitText),
  ].join("\n");
}

export async function presentLimits(options: LimitsOptions): Promise<void> {
  const given = [options.agents, options.gates, options.dailyBudget];
  const [agents, gates, dailyBudgetUsd] = given.map((value) => (value === "none" ? null : value));
  const overview = given.every((value) => value === undefined)
    ? perform(showLimits, {}, cliContext())
    : perform(setLimits, { agents, gates, dailyBudgetUsd }, cliContext());
  present(options, await overview, limitsText);
}
