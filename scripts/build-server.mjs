import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { BUNDLE_OPTIONS } from "./bundle-options.mjs";
import { RULES_DEFINITION } from "./fingerprint.mjs";

/** Zod's messages in some fifty languages are half its size, and nothing chooses among them. */
const englishZod = {
  name: "english-zod",
  setup: (builder) =>
    builder.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

const COMMON_JS = {
  ...BUNDLE_OPTIONS,
  format: "cjs",
  define: { ...RULES_DEFINITION, "import.meta.url": "weftUrl" },
  banner: {
    js: '"use strict"; const weftUrl = require("node:url").pathToFileURL(__filename).href;',
  },
};

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  ...BUNDLE_OPTIONS,
  entryPoints: { full: "server/cli/full.ts", supervisor: "server/process/supervisor-main.ts" },
  outdir: "dist/chunks",
  outExtension: { ".js": ".mjs" },
  splitting: true,
  plugins: [englishZod],
});
await build({
  ...COMMON_JS,
  entryPoints: ["server/cli/quick/*.ts"],
  outdir: "dist/chunks",
  outExtension: { ".js": ".cjs" },
});
await build({ ...COMMON_JS, entryPoints: ["server/cli/main.ts"], outfile: "dist/cli.js" });
// Starting Node's loader of ES modules would take a tenth of a hook's time.
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
chmodSync("dist/cli.js", 0o755);
