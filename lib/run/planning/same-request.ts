import type { Joining, OtherRun } from "@/lib/plan/same-tasks";
import { ok, type Result, refuse } from "@/lib/refusal";
import type { Request } from "./types";

/** A run that began with the same request. */
export interface EarlierRun extends Pick<OtherRun, "id" | "state" | "target"> {
  /** Its planner has yet to give a plan that was accepted. */
  isPlanOpen: boolean;
}

export interface Asked {
  /** Undefined when any branch of its own will do. */
  target: string | null | undefined;
  noPlan: boolean;
}

const AGAIN = "To pay for it once more, pass --again.";

/** The same for two texts that ask for the same. */
export function wordsOf(text: string): string {
  return text.normalize().toLowerCase().replace(/\s+/g, " ").trim().replace(/[.!]$/, "");
}

export function isSameRequest(one: Request, other: Request): boolean {
  if (one.issue !== null || other.issue !== null) return one.issue === other.issue;
  return wordsOf(one.text) === wordsOf(other.text);
}

/** The run that a request goes on with, or null if it needs a new one. `earlier` is newest first. */
export function runOfRequest(asked: Asked, earlier: readonly EarlierRun[]): Result<Joining | null> {
  const counts = ({ state, isPlanOpen }: EarlierRun): boolean =>
    // Leaving the planner out is the way past one that failed.
    state !== "dropped" && !(asked.noPlan && isPlanOpen && state === "unfinished");
  const found = earlier.find(counts);
  if (!found) return ok(null);
  const { id: run, state, target } = found;
  const branch = target ?? "a branch of its own";
  if (state === "applied") {
    const hint = `Run \`weft status ${run}\` to see what it did. ${AGAIN}`;
    return refuse("already-asked", `Run ${run} has built this already, on ${branch}.`, hint);
  }
  if (asked.target !== undefined && asked.target !== target) {
    const hint = `Go on with \`weft resume ${run}\`. ${AGAIN}`;
    return refuse("already-asked", `Run ${run} has begun this already, for ${branch}.`, hint);
  }
  if (state === "starting") {
    const message = `This is already starting, as run ${run}. Waiting for its first check.`;
    return ok({ how: "wait", run, message });
  }
  if (state === "running") {
    const message = `Run ${run} is already working on this. Following it. ${AGAIN}`;
    return ok({ how: "follow", run, message });
  }
  const message = `Run ${run} began this and has not finished. Resuming it. ${AGAIN}`;
  return ok({ how: "resume", run, message });
}
