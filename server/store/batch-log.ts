import { existsSync } from "node:fs";
import path from "node:path";
import { acceptForBatch, type BatchIntent } from "@/lib/batch/accept";
import { type BatchEvent, foldBatch, numbered } from "@/lib/batch/events";
import { type Batch, type BatchFacts, batchIdOf } from "@/lib/batch/state";
import { Refused } from "@/lib/refusal";
import type { Run } from "@/lib/run/state";
import { dataFolder } from "@/server/paths";
import { explainingFaults } from "./database-faults";
import { isLocked } from "./lock";
import { type Database, openDatabase } from "./sqlite";

const MIGRATIONS = [
  `CREATE TABLE batches (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE);
   CREATE TABLE events (
     batch TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL, event TEXT NOT NULL,
     PRIMARY KEY (batch, seq)
   );`,
];

/** Batches are in the data folder, since one may span repositories. */
export function batchesFolder(): string {
  return path.join(dataFolder(), "batches");
}

export function batchLockFile(folder: string): string {
  return path.join(folder, "driver.lock");
}

/** One batch's append-only log. It folds only the events it has not seen. */
export class BatchLog {
  private known: Batch | null = null;
  private readonly after;
  readonly folder: string;
  readonly lockFile: string;

  constructor(
    private readonly store: BatchStore,
    readonly id: string,
  ) {
    this.after = store.database.prepare<
      [string, number],
      { seq: number; at: number; event: string }
    >("SELECT seq, at, event FROM events WHERE batch = ? AND seq > ? ORDER BY seq");
    this.folder = path.join(path.dirname(store.database.name), id);
    this.lockFile = batchLockFile(this.folder);
  }

  get isDriven(): boolean {
    return isLocked(this.lockFile);
  }

  read(): Batch {
    const { name } = this.store.database;
    const rows = explainingFaults(name, () => this.after.all(this.id, this.known?.seq ?? 0));
    const events = rows.map(({ event, ...stamp }) =>
      Object.assign(JSON.parse(event) as BatchEvent, stamp),
    );
    this.known = foldBatch(this.known, events);
    return this.known;
  }

  /** Reads, decides and appends under one write lock, which all batches share. */
  send(intent: BatchIntent): Batch {
    this.store.transact(() => this.write(this.read(), [], [intent]));
    return this.read();
  }

  forget(): void {
    const { database } = this.store;
    this.store.transact(() => {
      database.prepare("DELETE FROM events WHERE batch = ?").run(this.id);
      database.prepare("DELETE FROM batches WHERE id = ?").run(this.id);
    });
  }

  /** Must run inside a transaction. */
  write(known: Batch | null, first: BatchEvent[], intents: readonly BatchIntent[]): void {
    const now = Date.now();
    const insert = this.store.database.prepare("INSERT INTO events VALUES (?, ?, ?, ?)");
    const append = (batch: Batch | null, events: BatchEvent[]): Batch => {
      const recorded = numbered(batch, events, now);
      for (const { seq, at, ...event } of recorded)
        insert.run(this.id, seq, at, JSON.stringify(event));
      return foldBatch(batch, recorded);
    };
    const others = (): Batch[] =>
      this.store.logs().flatMap((log) => (log === this ? [] : log.read()));
    let batch = append(known, first);
    for (const intent of intents)
      batch = append(batch, acceptForBatch(batch, intent, { now, others }));
  }
}

class BatchStore {
  private readonly opened = new Map<string, BatchLog>();

  constructor(readonly database: Database) {}

  transact(action: () => void): void {
    explainingFaults(this.database.name, this.database.transaction(action).immediate);
  }

  log(id: string): BatchLog {
    const log = this.opened.get(id) ?? new BatchLog(this, id);
    this.opened.set(id, log);
    return log;
  }

  logs(): BatchLog[] {
    const query = this.database.prepare<[], string>(
      "SELECT id FROM batches ORDER BY position DESC",
    );
    return explainingFaults(this.database.name, () => query.pluck().all()).map((id) =>
      this.log(id),
    );
  }

  /** Told by its first event, so that no other batch's log is folded. */
  projectLogs(): BatchLog[] {
    const query = this.database.prepare<[], string>(
      `SELECT id FROM batches JOIN events ON batch = id AND seq = 1
       WHERE json_extract(event, '$.facts.delivery.way') = 'project' ORDER BY position DESC`,
    );
    const ids = explainingFaults(this.database.name, () => query.pluck().all());
    return ids.map((id) => this.log(id));
  }
}

const openStores = new Map<string, BatchStore>();

function storeFile(): string {
  return path.join(batchesFolder(), "batches.db");
}

function openStore(): BatchStore {
  const file = storeFile();
  const open = existsSync(file) ? openStores.get(file) : undefined;
  const store = open ?? new BatchStore(openDatabase(file, { migrations: MIGRATIONS }));
  openStores.set(file, store);
  return store;
}

/** Every batch's log, newest first. Looking leaves no trace where there is none. */
export function batchLogs(): BatchLog[] {
  return existsSync(storeFile()) ? openStore().logs() : [];
}

export function projectLogs(): BatchLog[] {
  return existsSync(storeFile()) ? openStore().projectLogs() : [];
}

/** A batch's runs share their places as a group, which has the batch's id for its name. */
export function batchLogOf(run: Run): BatchLog | undefined {
  const batch = batchIdOf(run);
  return batch === null ? undefined : batchLogs().find(({ id }) => id === batch);
}

export function findBatchLog(id: string): BatchLog {
  const log = batchLogs().find((each) => each.id === id);
  if (log) return log;
  const hint = "`weft list --batches` lists those of this repository.";
  throw new Refused("unknown-batch", `There is no batch "${id}".`, hint);
}

/** Makes a batch, with what is known of it from the start. */
export function beginBatch(facts: BatchFacts, intents: readonly BatchIntent[]): BatchLog {
  const store = openStore();
  const log = store.log(facts.id);
  store.transact(() => {
    store.database.prepare("INSERT INTO batches (id) VALUES (?)").run(facts.id);
    log.write(null, [{ type: "batch-started", facts }], intents);
  });
  return log;
}
