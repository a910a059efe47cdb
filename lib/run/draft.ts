import type { TaskId } from "@/lib/plan/plan";
import type { Recorded } from "./events";
import type { TableName } from "./flat";
import type { Attempt, AttemptId, Finding, FindingId, Gate, Round, Run, Work } from "./state";
import type { Table } from "./table";

type Row<Name extends TableName> = NonNullable<ReturnType<Run[Name]["get"]>>;

/**
 * The next run, while a batch of events is folded in. A table is copied once, when it is first
 * written, so the run it came from never changes and a long log folds in linear time.
 */
export class Draft {
  readonly run: Run;
  private readonly copied = new Set<TableName>();

  constructor(run: Run) {
    this.run = { ...run };
  }

  put<Name extends TableName>(name: Name, id: string, row: Row<Name>): void {
    if (!this.copied.has(name)) {
      this.copied.add(name);
      Object.assign(this.run, { [name]: this.run[name].copy() });
    }
    (this.run[name] as Table<unknown>).set(id, row);
  }

  private patch<Name extends TableName>(name: Name, id: string, change: Partial<Row<Name>>): void {
    const row = this.run[name].get(id) as Row<Name> | undefined;
    if (!row) throw new Error(`The log names "${id}", which is not among the run's ${name}.`);
    this.put(name, id, { ...row, ...change });
  }

  work(id: TaskId, change: Partial<Work>): void {
    this.patch("work", id, change);
  }

  renameWork(id: TaskId, to: TaskId): void {
    this.work(id, { id: to });
    (this.run.work as Table<Work>).rename(id, to);
  }

  attempt(id: AttemptId, change: Partial<Attempt>): void {
    this.patch("attempts", id, change);
  }

  gate(id: string, change: Partial<Gate>): void {
    this.patch("gates", id, change);
  }

  finding(id: FindingId, change: Partial<Finding>): void {
    this.patch("findings", id, change);
  }

  /** Changes the latest round, if there is one. */
  round(change: Partial<Round>): void {
    const latest = this.run.rounds.at(-1);
    if (latest) this.run.rounds = this.run.rounds.with(-1, { ...latest, ...change });
  }

  leaveTrain(id: TaskId): void {
    this.run.train = this.run.train.filter((car) => car.work !== id);
  }
}

/** One function per event type, so a new event makes the compiler ask for its reducer. */
export type Reducers<Events extends { type: string }> = {
  [Event in Events as Event["type"]]: (draft: Draft, event: Recorded<Event>) => void;
};
