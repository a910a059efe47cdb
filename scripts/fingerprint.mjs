import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";

function filesUnder(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesUnder(`${path}/${name}`));
}

/** Changes whenever a file in these files and folders does. */
export function fingerprintOf(sources) {
  const hash = createHash("sha256");
  for (const file of sources.flatMap(filesUnder))
    hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

/** What server/store/checkpoints.ts knows a build's own checkpoints by. */
export const RULES_DEFINITION = {
  RULES_FINGERPRINT: JSON.stringify(fingerprintOf(["lib", "server/store"])),
};
