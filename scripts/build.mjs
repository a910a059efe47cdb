import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fingerprintOf } from "./fingerprint.mjs";
import { run } from "./npm.mjs";

const SHARED = ["lib", "package.json", "package-lock.json", "tsconfig.json"];

/** Each stamp lies in a folder that its script empties, so a build by hand leaves no stale one. */
const PARTS = [
  {
    name: "the server",
    script: "scripts/build-server.mjs",
    sources: [...SHARED, "scripts", "server", "skills", "examples"],
    stamp: "dist/chunks/.sources",
  },
  {
    name: "the web app",
    script: "scripts/build-web.mjs",
    sources: [...SHARED, "app", "components", "public", "next.config.mjs", "postcss.config.mjs"],
    stamp: "dist/web/.sources",
  },
];

for (const { name, script, sources, stamp } of PARTS) {
  const fingerprint = fingerprintOf([script, ...sources]);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === fingerprint) continue;
  console.error(`Building ${name}…`);
  await run(process.execPath, [script]);
  writeFileSync(stamp, fingerprint);
}
