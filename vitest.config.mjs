import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { RULES_DEFINITION } from "./scripts/fingerprint.mjs";

/** Prompts are Markdown files imported as text, as the bundler does. */
const markdownAsText = {
  name: "markdown-as-text",
  load: (id) =>
    id.endsWith(".md") ? `export default ${JSON.stringify(readFileSync(id, "utf8"))}` : null,
};

/** Vitest starts the largest files first. These are small and slow, and would end up running alone. */
class SlowFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => Number(/test\/(released|tutorial|crash)\//.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  plugins: [markdownAsText],
  define: RULES_DEFINITION,
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: process.env.WEFT_TEST_LONG ? [] : ["**/*.long.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Tests wait for their processes a third of the time, so three keep two cores busy.
    maxWorkers: 3,
    // Loading the source anew for each file would add a minute.
    isolate: false,
    setupFiles: ["test/rig/between-files.ts"],
    sequence: { sequencer: SlowFirst },
  },
});
