import fc from "fast-check";
import { expect, test } from "vitest";
import { Table } from "@/lib/run/table";

const IDS = ["a", "b", "c", "d", "e"];
const isEven = (row: number) => row % 2 === 0;

test("copies of a table that are written in any order behave as Maps of their own", () => {
  const writes = fc.array(fc.tuple(fc.constantFrom(...IDS), fc.nat(9)), { maxLength: 3 });
  const property = fc.property(fc.array(fc.tuple(fc.nat(), writes)), (steps) => {
    const versions = [{ table: new Table<number>(), map: new Map<string, number>() }];
    for (const [from, rows] of steps) {
      const source = versions[from % versions.length];
      const next = { table: source.table.copy(), map: new Map(source.map) };
      for (const [id, row] of rows) {
        next.table.select(isEven);
        next.table.set(id, row);
        next.map.set(id, row);
      }
      versions.push(next);
    }
    for (const { table, map } of versions) {
      expect([...table]).toEqual([...map]);
      expect([...table.keys()]).toEqual([...map.keys()]);
      expect(IDS.map((id) => table.get(id))).toEqual(IDS.map((id) => map.get(id)));
      expect(table.select(isEven)).toEqual([...map.values()].filter(isEven));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
