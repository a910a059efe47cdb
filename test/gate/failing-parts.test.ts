import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FailingParts, failingParts } from "@/lib/gate/failing-parts";

const MOST = 5000;

/** Recorded from the real tools: the second and the middle test fail, or one file among many. */
function recorded(tool: string) {
  return readFileSync(new URL(`../fixtures/gate-output/${tool}.txt`, import.meta.url), "utf8");
}

const JAVASCRIPT = ["adds up a basket", /total"?: 5/, ":7:", "reading 'discount'", ":451:8"];

test.each([
  ["node-test-tap", [...JAVASCRIPT, "# fail 2"]],
  ["node-test-spec", JAVASCRIPT],
  ["vitest", [...JAVASCRIPT, "2 failed | 298 passed"]],
  ["jest", [...JAVASCRIPT, "2 failed, 298 passed"]],
  ["mocha", JAVASCRIPT],
  ["pytest", ["{'total': 4} != {'total': 5}", "test_basket.py:302: AttributeError", "2 failed"]],
  ["cargo-test", ["src/lib.rs:2:33", "right: 5", "InvalidDigit", "298 passed; 2 failed"]],
  ["cargo-build", ["mismatched types", "src/lib.rs:1:24", "expected `u8`", "could not compile"]],
  ["go", ["basket_test.go:4: total = 4, want 5", "TestAddsUpABasket", "no discount given"]],
  ["tsc", ["basket.ts(1,14)", "Type 'string' is not assignable to type 'number'"]],
  ["eslint", ["/project/basket.js\n  1:1  error  'discount' is not defined", "1 error"]],
])("the failure is found in the output of %s", (tool, expected) => {
  const parts = failingParts(recorded(tool), MOST);

  for (const each of expected) expect(parts).toMatch(each);
  expect(parts).not.toMatch(/payment.(40|160)|price230|item50 = 1|node:internal|\/rustc\//);
  expect(parts.length).toBeLessThan(MOST * 1.1);
});

test("errors that passing tests print do not crowd the failure out", () => {
  const noise = "Error: connection failed\n    at retry (client.js:4:2)\n".repeat(500);
  const parts = failingParts(noise + recorded("node-test-tap"), MOST);
  for (const each of JAVASCRIPT) expect(parts).toMatch(each);
});

test("a linter's file is named though warnings stand between it and the error", () => {
  const warnings = "  2:7  warning  'item' is unused  no-unused-vars\n".repeat(200);
  const output = `/project/a.js\n${warnings}  9:1  error  No.  no-undef\n${warnings}`;
  expect(failingParts(output, MOST)).toMatch(/^\/project\/a.js\n\[200 lines left out\]\n {2}9:1/);
});

test("of an unknown tool it gives the first complaint and the end, and short output whole", () => {
  const steps = Array.from({ length: 2000 }, (_, step) => `step ${step}\n`);
  const parts = failingParts(steps.with(9, "Fatal: no licence\n").join(""), MOST);

  expect(parts).toMatch(/step 8\nFatal: no licence\nstep 10.*lines left out.*step 1999$/s);
  expect(failingParts(steps.join(""), MOST)).toMatch(/^\[\d+ lines left out\]\n.*step 1999$/s);
  expect(failingParts("✓ one\n\x1b[31m50%\r100%\x1b[0m\r\n", MOST)).toBe("✓ one\n50%\n100%");
});

test("colours, CRLF and the pieces in which output arrives change nothing", () => {
  const plain = recorded("jest");
  const dressed = plain.replaceAll("\n", "\r\n").replace(/[✓✕●]/g, "\x1b[1m$&\x1b[22m");
  const property = fc.property(fc.integer({ min: 1, max: 900 }), (size) => {
    const parts = new FailingParts(MOST);
    for (let at = 0; at < dressed.length; at += size) parts.add(dressed.slice(at, at + size));
    expect(parts.end().text).toBe(failingParts(plain, MOST));
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
