import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { sqliteCode } from "./database-faults";
import { connect } from "./sqlite";

export interface Lock {
  release(): void;
}

/**
 * Takes an exclusive transaction on a file of its own, which the kernel releases when the process
 * dies. Null if another holds it.
 */
export function tryLock(file: string, waitMs = 0): Lock | null {
  const database = connect(file, { timeout: waitMs });
  try {
    database.pragma("journal_mode = MEMORY");
    database.exec("BEGIN EXCLUSIVE");
    return { release: () => database.close() };
  } catch (error) {
    database.close();
    if (sqliteCode(error) === "SQLITE_BUSY") return null;
    throw error;
  }
}

/** Asks with a read, so that two who ask at once do not take each other for the holder. */
export function isLocked(file: string): boolean {
  if (!existsSync(file)) return false;
  const database = connect(file, { timeout: 0, readonly: true });
  try {
    database.pragma("schema_version");
    return false;
  } catch (error) {
    if (sqliteCode(error) === "SQLITE_BUSY") return true;
    throw error;
  } finally {
    database.close();
  }
}

export async function withLock<Value>(file: string, action: () => Promise<Value>): Promise<Value> {
  let lock = tryLock(file);
  while (!lock) {
    await delay(15);
    lock = tryLock(file);
  }
  try {
    return await action();
  } finally {
    lock.release();
  }
}
