import { RULES_DEFINITION } from "./fingerprint.mjs";

/** Zod's messages in other languages are a third of all that a command would load. */
const onlyEnglishZod = {
  name: "only-english-zod",
  setup: (build) =>
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/** How esbuild bundles code from server/, for the package and for tests that need a process. */
export const BUNDLE_OPTIONS = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  loader: { ".md": "text" },
  // Its CommonJS build loads its parts in a way that cannot be bundled.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  external: ["better-sqlite3", "node-pty"],
  // Bundled CommonJS packages call require() for Node's own modules, and read __filename.
  define: { ...RULES_DEFINITION, __filename: "weftFilename" },
  banner: {
    js: [
      'import { createRequire as weftRequire } from "node:module";',
      'import { fileURLToPath as weftPath } from "node:url";',
      "const require = weftRequire(import.meta.url), weftFilename = weftPath(import.meta.url);",
    ].join(" "),
  },
  plugins: [onlyEnglishZod],
  logLevel: "warning",
};
