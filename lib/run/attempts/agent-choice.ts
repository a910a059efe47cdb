import { type BuiltInAgent, builtInAgent } from "@/lib/agents/catalog";
import type { Role, Settings } from "@/lib/config/settings";
import type { Refusal } from "@/lib/refusal";
import { spreadChoice } from "@/lib/run/candidates/queries";
import { setupOf } from "@/lib/run/review/checks";
import type { ProviderPause, Run, Work } from "@/lib/run/state";
import { roleOf } from "./roles";

export interface Agent {
  provider: string | null;
  model: string | null;
}

/** A program of the user's own goes before a built-in agent of the same name. */
export function builtInOf(settings: Settings, provider: string | null): BuiltInAgent | undefined {
  if (provider === null || Object.hasOwn(settings.providers, provider)) return undefined;
  return builtInAgent(provider);
}

/** A budget must be able to bound every agent, by its cost or else by its tokens. */
export function budgetFault(settings: Settings, provider: string): Refusal | null {
  const { budgetUsd, budgetTokens } = settings;
  const builtIn = builtInOf(settings, provider);
  const reportsTokens = builtIn?.reportsTokens ?? settings.providers[provider]?.acp === true;
  const isBounded =
    (budgetUsd !== null && builtIn?.reportsCost) || (budgetTokens !== null && reportsTokens);
  if (isBounded || (budgetUsd === null && budgetTokens === null)) return null;
  const lacking = budgetUsd === null ? "tokens" : "cost";
  const remedy = reportsTokens
    ? "Set `budgetTokens` in weft.json to bound it too"
    : `Use an agent that reports its ${lacking}`;
  return {
    code: "no-cost",
    message: `A budget is set, but "${provider}" reports no ${lacking}, so it could not be kept.`,
    hint: `${remedy}, or drop the budget with \`--no-budget\`.`,
  };
}

export function runsCommand(work: Work, role: Role): boolean {
  return role === "worker" && work.task.command !== undefined;
}

/**
 * The agent the user asked for: a retry's choice, else a candidate's, the task's or the reviewer's own, the
 * role's or the run's.
 */
export function preferredAgent(run: Run, work: Work): Agent {
  const role = roleOf(work);
  if (runsCommand(work, role)) return { provider: null, model: null };
  const layers = [
    role === "worker" ? spreadChoice(run, work) : null,
    work.agent,
    role === "worker" ? work.task : setupOf(run, work),
    run.settings.roles[role],
    run.settings,
  ];
  const provider = layers.find((layer) => layer?.provider)?.provider ?? null;
  // A model name means something only to the provider it was chosen for.
  const model = layers.find((layer, index) => {
    const meantFor = layers.slice(index).find((below) => below?.provider)?.provider;
    return layer?.model && meantFor === provider;
  })?.model;
  return { provider, model: model ?? null };
}

export function activePause(run: Run, provider: string, now: number): ProviderPause | null {
  const pause = run.pauses.get(provider);
  return pause && pause.until > now ? pause : null;
}

/** It should pass in minutes, which is no reason to spend with another provider or to call anyone. */
export function isBackoff(reason: ProviderPause["reason"]): boolean {
  return reason === "overloaded" || reason === "unreachable" || reason === "outage";
}

export type Availability =
  { agent: Agent } | { agent: null; provider: string; pause: ProviderPause };

/** The preferred agent, a fallback while that one is at its limit, or the pause that ends first. */
export function availableAgent(run: Run, work: Work, now: number): Availability {
  const preferred = preferredAgent(run, work);
  if (preferred.provider === null) return { agent: preferred };
  const pause = activePause(run, preferred.provider, now);
  if (!pause) return { agent: preferred };

  let soonest = { provider: preferred.provider, pause };
  for (const provider of isBackoff(pause.reason) ? [] : run.settings.fallback) {
    const other = activePause(run, provider, now);
    if (!other) return { agent: { provider, model: null } };
    if (other.until < soonest.pause.until) soonest = { provider, pause: other };
  }
  return { agent: null, ...soonest };
}
