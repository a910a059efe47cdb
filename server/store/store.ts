import { statSync } from "node:fs";
import path from "node:path";
import { type Refusal, Refused } from "@/lib/refusal";
import type { RunEvent, RunStarted } from "@/lib/run/events";
import type { Policy } from "@/lib/run/state";
import { listed } from "@/lib/words";
import type { Repository } from "@/server/git/repository";
import { Checkpoints } from "./checkpoints";
import { damaged, explainingFaults } from "./database-faults";
import { recordsFolder } from "./files";
import { RunLog } from "./run-log";
import { type Database, openDatabase } from "./sqlite";

/** One step per format version. A change that an older Weft would misread needs a step too. */
const MIGRATIONS = [
  `CREATE TABLE runs (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL);
   CREATE TABLE events (
     run TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL, event TEXT NOT NULL,
     PRIMARY KEY (run, seq)
   );
   CREATE TABLE requests (run TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (run, id));`,
];

/** All of one repository's runs. */
export class Store {
  private readonly logs = new Map<string, RunLog>();
  private readonly checkpoints: Checkpoints;

  constructor(private readonly database: Database) {
    this.checkpoints = new Checkpoints(database);
  }

  /** Newest first. */
  runs(): { id: string; kind: Policy["name"] }[] {
    const query = this.database.prepare<[], { id: string; kind: Policy["name"] }>(
      "SELECT id, kind FROM runs ORDER BY position DESC",
    );
    return explainingFaults(this.database.name, () => query.all());
  }

  /** What is wrong with the file, found by reading all of it. */
  damage(): Refusal | null {
    const { name } = this.database;
    const found = explainingFaults(name, () =>
      this.database.pragma("integrity_check(1)", { simple: true }),
    );
    return found === "ok" ? null : damaged(name, String(found).split("\n").at(-1) ?? "");
  }

  log(id: string): RunLog {
    const log = this.logs.get(id) ?? new RunLog(this.database, this.checkpoints, id);
    this.logs.set(id, log);
    return log;
  }

  create(started: RunStarted, events: readonly RunEvent[]): RunLog {
    const log = this.log(started.id);
    const insert = this.database.transaction(() => {
      this.database
        .prepare("INSERT INTO runs (id, kind) VALUES (?, ?)")
        .run(started.id, started.kind);
      log.write(null, [started, ...events], Date.now());
    });
    explainingFaults(this.database.name, insert.immediate);
    return log;
  }

  forget(id: string): void {
    const remove = this.database.transaction(() => {
      for (const rows of ["events WHERE run", "requests WHERE run", "runs WHERE id"]) {
        this.database.prepare(`DELETE FROM ${rows} = ?`).run(id);
      }
      this.checkpoints.forget(id);
    });
    remove.immediate();
    this.logs.delete(id);
  }
}

const openStores = new Map<string, { inode: number | null; store: Store }>();

export function storeFile(repository: Repository): string {
  return path.join(recordsFolder(repository), "runs.db");
}

function inodeOf(file: string): number | null {
  return statSync(file, { throwIfNoEntry: false })?.ino ?? null;
}

/** Opens the repository's store, making it if need be. It stays open while it is the same file. */
export function openStore(repository: Repository): Store {
  const file = storeFile(repository);
  const open = openStores.get(file);
  if (open && open.inode === inodeOf(file)) return open.store;
  const store = new Store(openDatabase(file, { migrations: MIGRATIONS }));
  openStores.set(file, { inode: inodeOf(file), store });
  return store;
}

/** Every run's log, newest first. Looking leaves no trace in a repository that has none. */
export function runLogs(repository: Repository, kind?: Policy["name"]): RunLog[] {
  if (inodeOf(storeFile(repository)) === null) return [];
  const store = openStore(repository);
  const runs = store.runs().filter((run) => kind === undefined || run.kind === kind);
  return runs.map(({ id }) => store.log(id));
}

/** The named run, or the repository's latest. */
export function findLog(repository: Repository, id?: string): RunLog {
  const logs = runLogs(repository);
  const log = id === undefined ? logs[0] : logs.find((each) => each.id === id);
  if (log) return log;
  if (logs.length === 0) {
    const hint = "Start one with `weft do TEXT` or `weft PLAN`, or try `weft demo`.";
    throw new Refused("no-run", "This repository has no runs.", hint);
  }
  const known = listed(logs.map((each) => each.id));
  throw new Refused("unknown-run", `There is no run "${id}" here.`, `Its runs: ${known}.`);
}
