import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Settings } from "@/lib/config/settings";
import { pathsOutside } from "@/lib/gate/diagnosis";
import { isLockFile, isManifest } from "@/lib/plan/claims";
import { git, nulSeparated } from "@/server/git/git";

/** What lies beside the checkout and is named by its manifests, its commands or their `output`. */
export async function dependenciesOutside(
  checkout: string,
  { setup, validate }: Settings,
  output = "",
): Promise<string[]> {
  const manifests = nulSeparated(await git({ cwd: checkout }, ["ls-files", "-z"])).filter(
    (file) => isManifest(file) && !isLockFile(file) && existsSync(path.join(checkout, file)),
  );
  const named = [
    ...pathsOutside([...setup, ...validate, output].join("\n")),
    ...manifests.flatMap((file) =>
      pathsOutside(readFileSync(path.join(checkout, file), "utf8"), path.dirname(file)),
    ),
  ];
  const isBeside = (place: string): boolean =>
    existsSync(path.join(checkout, place)) && path.join(checkout, place) !== checkout;
  return [...new Set(named)].filter(isBeside);
}
