import type { Settings } from "@/lib/config/settings";
import { counted } from "@/lib/words";
import type { Bound } from "./share";

export const PLACE_KINDS = ["agents", "gates"] as const;
export type PlaceKind = (typeof PLACE_KINDS)[number];

/** What the user allows all their runs together. Null is no limit. */
export interface Limits extends Record<PlaceKind, number | null> {
  dailyBudgetUsd: number | null;
}

export const NO_LIMITS: Limits = { agents: null, gates: null, dailyBudgetUsd: null };

export const MACHINE = "machine";

/** Who asks for a place. */
export interface Asker {
  settings: Settings;
  /** Tells its repository from all others. */
  repository: string;
  /** Its gates run on remote workers, and take nothing of this machine's. */
  isRemote: boolean;
}

/** Every limit that a run shares with others, narrowest first. */
export function boundsOf(kind: PlaceKind, limits: Limits, asker: Asker): Bound[] {
  const { group, sharesGates, gateConcurrency } = asker.settings;
  if (kind === "gates" && asker.isRemote) return [];
  const bound = (scope: string, most: number, whose: string): Bound => {
    const things = counted(most, kind === "agents" ? "agent" : "gate");
    return { scope, most, why: `a free place, since ${whose} may have ${things} at once` };
  };
  const ofMachine = limits[kind];
  return [
    kind === "agents" && group && bound(`group ${group.name}`, group.agents, group.name),
    kind === "gates" &&
      sharesGates &&
      bound(`repository ${asker.repository}`, gateConcurrency, "this repository's runs"),
    ofMachine !== null && bound(MACHINE, ofMachine, "all runs together"),
  ].flatMap((found) => found || []);
}

/** The local day around a time. */
export function dayAround(now: number): { from: number; to: number } {
  return { from: new Date(now).setHours(0, 0, 0, 0), to: new Date(now).setHours(24, 0, 0, 0) };
}
