import assert from "node:assert/strict";
import { test } from "node:test";
import { listTeas } from "../src/teas.js";

test("the teas are listed by name", () => {
  assert.deepEqual(
    listTeas().map(({ name }) => name),
    ["Assam", "Sencha"],
  );
});

test("each tea has a price in whole cents", () => {
  assert.ok(listTeas().every(({ priceCents }) => Number.isInteger(priceCents)));
});
