import { ok, orThrow, type Result } from "@/lib/refusal";
import { accept, acceptAll, type Intent, type Step } from "@/lib/run/accept";
import { type Actor, DRIVER } from "@/lib/run/actors";
import type { RunEvent, RunStarted } from "@/lib/run/events";
import { fold, record } from "@/lib/run/fold";
import type { Run } from "@/lib/run/state";
import type { RunLog } from "./run-log";
import type { Store } from "./store";

// Every event is written from here, and so has been through `accept`.

/** Sends a report of Weft's own whose refusal is an ordinary outcome, as when it came too late. */
export function offer(log: RunLog, intent: Intent): Result<Run> {
  return log.append((run, now) => accept(run, DRIVER, intent, now));
}

export function send(log: RunLog, intent: Intent): Run {
  return orThrow(offer(log, intent));
}

export interface Sent {
  run: Run;
  /** None for a request that was served before. */
  events: RunEvent[];
}

/** Records all of an actor's steps, or none. */
export function ask(log: RunLog, actor: Actor, steps: readonly Step[], requestId?: string): Sent {
  let events: RunEvent[] = [];
  const sent = log.append((run, now) => {
    events = orThrow(acceptAll(run, actor, steps, now));
    return ok(events);
  }, requestId);
  return { run: orThrow(sent), events };
}

/** Makes a run, with what Weft knows of it from the start. */
export function begin(store: Store, started: RunStarted, steps: readonly Step[]): RunLog {
  const now = Date.now();
  const run = fold(null, record(null, [started], now));
  return store.create(started, orThrow(acceptAll(run, DRIVER, steps, now)));
}
