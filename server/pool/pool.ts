import { rmSync, statSync } from "node:fs";
import path from "node:path";
import { dayAround, type Limits, MACHINE, NO_LIMITS, type PlaceKind } from "@/lib/pool/limits";
import type { Claim } from "@/lib/pool/share";
import type { HeardLimit } from "@/lib/run/pool/types";
import { dataFolder } from "@/server/paths";
import { explainingFaults } from "@/server/store/database-faults";
import { isLocked } from "@/server/store/lock";
import { type Database, openDatabase } from "@/server/store/sqlite";

const MIGRATIONS = [
  `CREATE TABLE limits (name TEXT PRIMARY KEY, value REAL);
   CREATE TABLE claims (
     owner TEXT NOT NULL, kind TEXT NOT NULL, claim TEXT NOT NULL, PRIMARY KEY (owner, kind)
   );
   CREATE TABLE spend (attempt TEXT PRIMARY KEY, at INTEGER NOT NULL, usd REAL NOT NULL, party TEXT);
   CREATE INDEX spend_by_time ON spend (at);
   CREATE TABLE usage_limits (
     provider TEXT PRIMARY KEY, until INTEGER NOT NULL, message TEXT NOT NULL,
     metAt INTEGER NOT NULL, run TEXT NOT NULL
   );`,
];

/** `seenAt` is when its owner last asked. */
export type StoredClaim = Claim & { seenAt: number };

/** What all of the user's runs share. A claim counts only while its owner's lock is held. */
export class Pool {
  constructor(private readonly database: Database) {}

  private all<Row>(sql: string, ...values: unknown[]): Row[] {
    return explainingFaults(this.database.name, () =>
      this.database.prepare<unknown[], Row>(sql).all(...values),
    );
  }

  private run(sql: string, ...values: unknown[]): void {
    explainingFaults(this.database.name, () => this.database.prepare(sql).run(...values));
  }

  /** No other process changes the pool meanwhile. */
  alone<Value>(action: () => Value): Value {
    return explainingFaults(this.database.name, this.database.transaction(action).immediate);
  }

  /** Differs once another process has changed anything. */
  get version(): unknown {
    return this.database.pragma("data_version", { simple: true });
  }

  limits(): Limits {
    const rows = this.all<{ name: string; value: number | null }>("SELECT * FROM limits");
    return { ...NO_LIMITS, ...Object.fromEntries(rows.map(({ name, value }) => [name, value])) };
  }

  setLimits(changes: Partial<Limits>): void {
    this.alone(() => {
      for (const [name, value] of Object.entries(changes)) {
        if (value !== undefined) this.run("REPLACE INTO limits VALUES (?, ?)", name, value);
      }
    });
  }

  lockFile(owner: string): string {
    return path.join(path.dirname(this.database.name), "owners", `${owner}.lock`);
  }

  claims(kind: PlaceKind): StoredClaim[] {
    const rows = this.all<{ claim: string }>("SELECT claim FROM claims WHERE kind = ?", kind);
    return rows.map(({ claim }) => JSON.parse(claim) as StoredClaim);
  }

  putClaim(kind: PlaceKind, claim: StoredClaim): void {
    this.run("REPLACE INTO claims VALUES (?, ?, ?)", claim.owner, kind, JSON.stringify(claim));
  }

  forget(owner: string): void {
    this.run("DELETE FROM claims WHERE owner = ?", owner);
    rmSync(this.lockFile(owner), { force: true });
  }

  /** Frees the places of every process that has ended. Call it inside `alone`. */
  sweep(): void {
    for (const { owner } of this.all<{ owner: string }>("SELECT DISTINCT owner FROM claims")) {
      if (!isLocked(this.lockFile(owner))) this.forget(owner);
    }
  }

  /** How the machine's places are taken. Runs claim them only while there is a limit. */
  load(kind: PlaceKind): { held: number; wanted: number } {
    const claims = this.alone(() => {
      this.sweep();
      return this.claims(kind).filter(({ bounds }) =>
        bounds.some(({ scope }) => scope === MACHINE),
      );
    });
    const sum = (key: "held" | "wanted"): number =>
      claims.reduce((total, each) => total + each[key], 0);
    return { held: sum("held"), wanted: sum("wanted") };
  }

  /** `attempt` names it on the whole machine, so that it counts once however often it is told. */
  recordSpend(attempt: string, usd: number, group: string | null): void {
    this.run(
      "INSERT INTO spend VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET usd = excluded.usd",
      ...[attempt, Date.now(), usd, group],
    );
  }

  spentToday(): number {
    const sql = "SELECT total(usd) AS usd FROM spend WHERE at >= ?";
    return this.all<{ usd: number }>(sql, dayAround(Date.now()).from)[0]?.usd ?? 0;
  }

  spentBy(group: string): number {
    const sql = "SELECT total(usd) AS usd FROM spend WHERE party = ?";
    return this.all<{ usd: number }>(sql, group)[0]?.usd ?? 0;
  }

  /** Those that still hold, each with the run that met it. */
  usageLimits(): (HeardLimit & { run: string })[] {
    return this.all("SELECT * FROM usage_limits WHERE until > ?", Date.now());
  }

  recordUsageLimit({ provider, until, message, metAt }: HeardLimit, run: string): void {
    this.run(
      "REPLACE INTO usage_limits VALUES (?, ?, ?, ?, ?)",
      provider,
      until,
      message,
      metAt,
      run,
    );
  }

  /** The provider has served an agent that started at this time. */
  endUsageLimit(provider: string, startedAt: number): void {
    this.run("DELETE FROM usage_limits WHERE provider = ? AND metAt < ?", provider, startedAt);
  }
}

let opened: { file: string; inode: number | undefined; pool: Pool } | null = null;

function poolFile(): string {
  return path.join(dataFolder(), "pool", "pool.db");
}

function inodeOf(file: string): number | undefined {
  return statSync(file, { throwIfNoEntry: false })?.ino;
}

/** Opens the pool, making it if need be. It stays open while it is the same file. */
export function openPool(): Pool {
  const file = poolFile();
  if (opened?.file === file && opened.inode === inodeOf(file)) return opened.pool;
  const database = openDatabase(file, { migrations: MIGRATIONS });
  // A power cut ends every claim anyway, so no decision needs to wait for the disk.
  database.pragma("synchronous = NORMAL");
  opened = { file, inode: inodeOf(file), pool: new Pool(database) };
  return opened.pool;
}

/** Null until a limit was set, a place shared or a cost reported. Looking leaves no trace. */
export function poolIfAny(): Pool | null {
  return inodeOf(poolFile()) === undefined ? null : openPool();
}
