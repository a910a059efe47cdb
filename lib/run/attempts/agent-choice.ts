import type { Role } from "@/lib/config/settings";
import { setupOf } from "@/lib/run/review/checks";
import type { ProviderPause, Run, Work } from "@/lib/run/state";
import { roleOf } from "./roles";

export interface Agent {
  provider: string | null;
  model: string | null;
}

export function runsCommand(work: Work, role: Role): boolean {
  return role === "worker" && work.task.command !== undefined;
}

/**
 * The agent the user asked for: a retry's choice, else the task's or the reviewer's own, the
 * role's or the run's.
 */
export function preferredAgent(run: Run, work: Work): Agent {
  const role = roleOf(work);
  if (runsCommand(work, role)) return { provider: null, model: null };
  const layers = [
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

export type Availability =
  { agent: Agent } | { agent: null; provider: string; pause: ProviderPause };

/** The preferred agent, a fallback while that one is at its limit, or the pause that ends first. */
export function availableAgent(run: Run, work: Work, now: number): Availability {
  const preferred = preferredAgent(run, work);
  if (preferred.provider === null) return { agent: preferred };
  const pauseOf = (provider: string): ProviderPause | null => {
    const pause = run.pauses.get(provider);
    return pause && pause.until > now ? pause : null;
  };
  const pause = pauseOf(preferred.provider);
  if (!pause) return { agent: preferred };

  let soonest = { provider: preferred.provider, pause };
  // An overload passes in minutes, which is no reason to spend with another provider.
  for (const provider of pause.reason === "overloaded" ? [] : run.settings.fallback) {
    const other = pauseOf(provider);
    if (!other) return { agent: { provider, model: null } };
    if (other.until < soonest.pause.until) soonest = { provider, pause: other };
  }
  return { agent: null, ...soonest };
}
