import type { Run } from "./state";
import { Table } from "./table";

export const TABLE_NAMES = ["work", "attempts", "gates", "findings", "pauses"] as const;
export type TableName = (typeof TABLE_NAMES)[number];

/** A run as plain data, which can be stored. */
export type FlatRun = Omit<Run, TableName> & Record<TableName, { ids: string[]; rows: unknown[] }>;

export function flatten(run: Run): FlatRun {
  const tables = TABLE_NAMES.map((name) => [
    name,
    { ids: [...run[name].keys()], rows: [...run[name].values()] },
  ]);
  return { ...run, ...Object.fromEntries(tables) };
}

export function unflatten(flat: FlatRun): Run {
  const tables = TABLE_NAMES.map((name) => [name, new Table(flat[name].ids, flat[name].rows)]);
  return { ...flat, ...Object.fromEntries(tables) };
}
