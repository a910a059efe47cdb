/** The ids of a table and of its copies. It only grows, and each table uses the start of it. */
interface Index {
  ids: string[];
  positions: Map<string, number>;
}

function indexOf(ids: string[]): Index {
  return { ids, positions: new Map(ids.map((id, position) => [id, position])) };
}

/**
 * Rows by id, in the order they were added. Nearly every event copies one, which for a Map means
 * hashing every id again; here the copies share their ids, and only the array of rows is copied.
 */
export class Table<Row> {
  #index: Index;
  #rows: Row[];
  #selection: { test: unknown; rows: Row[] } | null = null;

  constructor(ids: string[] = [], rows: Row[] = []) {
    this.#index = indexOf(ids);
    this.#rows = rows;
  }

  copy(): Table<Row> {
    const copy = new Table<Row>();
    copy.#index = this.#index;
    copy.#rows = this.#rows.slice();
    return copy;
  }

  /** Only for a copy that nobody else has seen yet. */
  set(id: string, row: Row): void {
    this.#selection = null;
    const position = this.#index.positions.get(id);
    if (position !== undefined && position <= this.size) {
      this.#rows[position] = row;
      return;
    }
    // Another copy has gone on with other ids.
    if (this.#index.ids.length > this.size) this.#index = indexOf([...this.keys()]);
    this.#index.positions.set(id, this.size);
    this.#index.ids.push(id);
    this.#rows.push(row);
  }

  /** Only for a copy that nobody else has seen yet. The row keeps its place. */
  rename(id: string, to: string): void {
    this.#index = indexOf([...this.keys()].map((each) => (each === id ? to : each)));
  }

  get size(): number {
    return this.#rows.length;
  }

  get(id: string): Row | undefined {
    const position = this.#index.positions.get(id);
    return position === undefined ? undefined : this.#rows[position];
  }

  has(id: string): boolean {
    return this.get(id) !== undefined;
  }

  /** The rows that pass a test of the row alone. Asking the same again costs nothing. */
  select(test: (row: Row) => boolean): readonly Row[] {
    if (this.#selection?.test !== test) this.#selection = { test, rows: this.#rows.filter(test) };
    return this.#selection.rows;
  }

  keys(): IterableIterator<string> {
    return this.#index.ids.slice(0, this.size).values();
  }

  values(): IterableIterator<Row> {
    return this.#rows.values();
  }

  *[Symbol.iterator](): IterableIterator<[string, Row]> {
    for (const [position, row] of this.#rows.entries())
      yield [this.#index.ids[position] ?? "", row];
  }
}

export type ReadonlyTable<Row> = Omit<Table<Row>, "set" | "rename">;
