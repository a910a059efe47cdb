import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { BUNDLE_OPTIONS } from "./bundle-options.mjs";
import { RULES_DEFINITION } from "./fingerprint.mjs";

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
});
await build({
  ...COMMON_JS,
  entryPoints: ["server/cli/quick-hook.ts"],
  outfile: "dist/chunks/hook.cjs",
});
await build({ ...COMMON_JS, entryPoints: ["server/cli/main.ts"], outfile: "dist/cli.js" });
// Starting Node's loader of ES modules would take a tenth of a hook's time.
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
chmodSync("dist/cli.js", 0o755);
