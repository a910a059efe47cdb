import { TestRunner } from "vitest";

/**
 * Leaves the running test to `npm run test:long`. It is for a second forge, format or size, and for
 * a long journey whose steps have shorter tests.
 */
export function onlyInLongSuite(): void {
  if (!process.env.WEFT_TEST_LONG) TestRunner.getCurrentTest().context.skip("npm run test:long");
}
