import { createRequire } from "node:module";
import { flatten, unflatten } from "@/lib/run/flat";
import type { Run } from "@/lib/run/state";
import type { Database } from "./sqlite";

/** Set by the build. Other rules may fold the same events into another run. */
declare const RULES_FINGERPRINT: string;

/** The most events that a process folds when it first reads a run. */
export const CHECKPOINT_EVERY = 500;

/** Loaded on demand: most runs are too short to need it, and a hook is timed in milliseconds. */
function v8(): typeof import("node:v8") {
  return createRequire(import.meta.url)("node:v8");
}

/**
 * Each long run as it was folded up to some event. This is a cache and no part of the format: the
 * log alone is the truth, and a Weft that does not know the table reads the database all the same.
 */
export class Checkpoints {
  constructor(private readonly database: Database) {}

  /** The table is made with the first checkpoint, so that reading a store never needs a write. */
  private get exist(): boolean {
    const query = "SELECT 1 FROM sqlite_master WHERE name = 'checkpoints'";
    return this.database.prepare(query).get() !== undefined;
  }

  latest(run: string): Run | null {
    if (!this.exist) return null;
    const row = this.database
      .prepare<[string, string], { state: Buffer }>(
        "SELECT state FROM checkpoints WHERE run = ? AND rules = ?",
      )
      .get(run, RULES_FINGERPRINT);
    try {
      return row ? unflatten(v8().deserialize(row.state)) : null;
    } catch {
      return null; // A newer Node wrote it.
    }
  }

  forget(run: string): void {
    if (this.exist) this.database.prepare("DELETE FROM checkpoints WHERE run = ?").run(run);
  }

  keep(run: Run): void {
    try {
      this.database
        .exec(
          "CREATE TABLE IF NOT EXISTS checkpoints (run TEXT PRIMARY KEY, rules TEXT NOT NULL, state BLOB NOT NULL)",
        )
        .prepare("INSERT OR REPLACE INTO checkpoints (run, rules, state) VALUES (?, ?, ?)")
        .run(run.id, RULES_FINGERPRINT, v8().serialize(flatten(run)));
    } catch {
      // The events are recorded, and whoever sent them must not hear otherwise.
    }
  }
}
