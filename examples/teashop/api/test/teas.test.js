import assert from "node:assert/strict";
import { test } from "node:test";
import { listTeas } from "../src/teas.js";

test("the teas are listed by name", () => {
  assert.deepEqual(
    listTeas().map(({ name }) => name),
    ["Assam", "Sencha"],
  );
});
