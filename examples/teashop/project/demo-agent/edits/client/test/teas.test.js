import assert from "node:assert/strict";
import { test } from "node:test";
import { menuOf } from "../src/menu.js";

test("the menu has a line for each tea", () => {
  assert.match(menuOf([{ name: "Assam" }, { name: "Sencha" }]), /^Assam.*\nSencha.*$/);
});

test("a price is shown in dollars", () => {
  assert.equal(menuOf([{ name: "Assam", price_cents: 450 }]), "Assam  $4.50");
});
