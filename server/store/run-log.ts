import { ok, type Result } from "@/lib/refusal";
import type { Recorded, RunEvent } from "@/lib/run/events";
import { fold, record } from "@/lib/run/fold";
import type { Run } from "@/lib/run/state";
import { CHECKPOINT_EVERY, type Checkpoints } from "./checkpoints";
import { explainingFaults } from "./database-faults";
import type { Database } from "./sqlite";

interface EventRow {
  seq: number;
  at: number;
  event: string;
}

/** Events are read a page at a time, so that a long log is never in memory twice. */
const PAGE = 2000;

/** One run's append-only log. It folds only the events it has not seen. */
export class RunLog {
  private known: Run | null = null;
  private readonly statements;

  constructor(
    private readonly database: Database,
    private readonly checkpoints: Checkpoints,
    readonly id: string,
  ) {
    this.statements = {
      after: database.prepare<[string, number, number], EventRow>(
        "SELECT seq, at, event FROM events WHERE run = ? AND seq > ? ORDER BY seq LIMIT ?",
      ),
      insert: database.prepare("INSERT INTO events (run, seq, at, event) VALUES (?, ?, ?, ?)"),
      request: database.prepare("SELECT 1 FROM requests WHERE run = ? AND id = ?"),
      remember: database.prepare("INSERT INTO requests (run, id) VALUES (?, ?)"),
    };
  }

  private explained<Value>(action: () => Value): Value {
    return explainingFaults(this.database.name, action);
  }

  eventsAfter(seq: number, most = PAGE): Recorded[] {
    const rows = this.explained(() => this.statements.after.all(this.id, seq, most));
    return rows.map((row) =>
      Object.assign(JSON.parse(row.event) as RunEvent, { seq: row.seq, at: row.at }),
    );
  }

  read(): Run {
    this.known ??= this.explained(() => this.checkpoints.latest(this.id));
    let page: Recorded[];
    do {
      page = this.eventsAfter(this.known?.seq ?? 0);
      this.known = fold(this.known, page);
    } while (page.length === PAGE);
    return this.known;
  }

  /**
   * Reads, decides and appends under one write lock, so that two processes never act on the same
   * stale run. A `requestId` that was served before appends nothing.
   */
  append(decide: (run: Run, now: number) => Result<RunEvent[]>, requestId?: string): Result<Run> {
    const transact = this.database.transaction((): Result<Run> => {
      const run = this.read();
      if (requestId && this.statements.request.get(this.id, requestId)) return ok(run);
      const now = Date.now();
      const decision = decide(run, now);
      if (!decision.ok) return decision;
      if (requestId) this.statements.remember.run(this.id, requestId);
      return ok(this.write(run, decision.value, now));
    });
    const result = this.explained(transact.immediate);
    if (!result.ok) return result;
    const page = (run: Run | null): number => Math.floor((run?.seq ?? 0) / CHECKPOINT_EVERY);
    if (page(this.known) !== page(result.value)) this.checkpoints.keep(result.value);
    this.known = result.value;
    return result;
  }

  /** For a run that comes to rest, and will be read far more often than written. */
  checkpoint(): void {
    const run = this.read();
    if (run.seq >= CHECKPOINT_EVERY) this.checkpoints.keep(run);
  }

  /** Must run inside a transaction. Folding first keeps an event that cannot be folded out. */
  write(run: Run | null, events: readonly RunEvent[], now: number): Run {
    const next = fold(run, record(run, events, now));
    for (const [index, event] of events.entries()) {
      this.statements.insert.run(this.id, (run?.seq ?? 0) + index + 1, now, JSON.stringify(event));
    }
    return next;
  }
}
