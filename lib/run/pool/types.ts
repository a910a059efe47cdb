import type { PlaceKind } from "@/lib/pool/limits";

/** A limit that the run shares with others keeps it from starting all that it could. */
export interface Ceiling {
  /** How many may be under way meanwhile. */
  most: number;
  /** Follows "waits for". */
  why: string;
  /** Set when the day's budget is spent: the start of the next day. */
  until?: number;
  /** Set when this batch's budget is spent. Only a person ends that, so no driver waits for it. */
  batch?: string;
}

export type Ceilings = Readonly<Record<PlaceKind, Ceiling | null>>;

export const NO_CEILINGS: Ceilings = { agents: null, gates: null };

/** A usage limit that another run has met. */
export interface HeardLimit {
  provider: string;
  until: number;
  message: string;
  /** When it was met, which tells it from a later one. */
  metAt: number;
}

export type PoolEvent = { type: "ceilings-seen"; ceilings: Ceilings };
