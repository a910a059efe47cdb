import { mkdirSync } from "node:fs";
import path from "node:path";
import type Sqlite from "better-sqlite3";
import { Refused } from "@/lib/refusal";
import { explainingFaults, sqliteCode } from "./database-faults";
import { sqliteModule } from "./sqlite-module";

export type Database = Sqlite.Database;

export function connect(file: string, options: Sqlite.Options = {}): Database {
  const Native = sqliteModule();
  return explainingFaults(file, () => {
    mkdirSync(path.dirname(file), { recursive: true });
    return new Native(file, options);
  });
}

const BUSY_TIMEOUT_MS = 30_000;

/** SQLite does not wait for this switch by itself when several processes make the file at once. */
function switchToWal(database: Database): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  while (true) {
    try {
      database.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (sqliteCode(error) !== "SQLITE_BUSY" || Date.now() > deadline) throw error;
    }
  }
}

function bringUpToDate(database: Database, migrations: readonly string[]): void {
  const version = (): number => database.pragma("user_version", { simple: true }) as number;
  const found = version();
  if (found > migrations.length) {
    throw new Refused(
      "newer-format",
      `${database.name} has format ${found}, and this Weft reads up to format ${migrations.length}.`,
      "Upgrade Weft. The file was not changed.",
    );
  }
  switchToWal(database);
  database.pragma("synchronous = FULL");
  if (found < migrations.length) {
    const migrate = database.transaction(() => {
      for (const step of migrations.slice(version())) database.exec(step);
      database.pragma(`user_version = ${migrations.length}`);
    });
    migrate.immediate();
  }
}

/**
 * Opens a durable database and brings it up to date. `migrations[n]` is the SQL that takes format
 * version n to n + 1.
 */
export function openDatabase(file: string, options: { migrations: readonly string[] }): Database {
  const database = connect(file, { timeout: BUSY_TIMEOUT_MS });
  try {
    explainingFaults(file, () => bringUpToDate(database, options.migrations));
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
