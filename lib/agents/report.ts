import type { Commands } from "./commands";

/** What one attempt used. Unknown stays null. */
export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
}

export const UNKNOWN_USAGE: Usage = { inputTokens: null, outputTokens: null, costUsd: null };

/** How an agent's process ended, the same for every provider. */
export type AgentEnd =
  /** It ended well by its own account; `text` is its final message. */
  | { kind: "finished"; text: string }
  /** `isNew`: the CLI named a cause that Weft does not know. */
  | { kind: "crashed"; message: string; isNew?: true }
  | { kind: "looping"; calls: string }
  | { kind: "timed-out"; seconds: number }
  /** `spoke` is false when it never printed an event, as some do at a usage limit. */
  | { kind: "idle"; seconds: number; spoke: boolean }
  | { kind: "usage-limit"; message: string; resetsAt: number | null }
  /** `isCutOff`: the machine slept, or the connection failed. */
  | { kind: "overloaded"; message: string; isCutOff?: true }
  /** A bad login or empty credit; `fix` tells the user what to do. */
  | { kind: "login"; message: string; fix: string; isCredit?: true }
  /** Weft stopped it. */
  | { kind: "stopped" };

export interface AgentReport {
  end: AgentEnd;
  /** The last 2,000 characters of its output, as a person would read them. */
  tail: string;
  usage: Usage;
  session: string | null;
  /** Absent for a plain program, whose transcript is only what it printed. */
  commands?: Commands;
}
