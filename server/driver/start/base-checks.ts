import { createHash } from "node:crypto";
import type { BaseCheck } from "@/lib/batch/state";
import type { Settings } from "@/lib/config/settings";
import type { Sha } from "@/lib/run/state";

/** Gives what is known under `key`, and calls `check` only if nothing is. */
export type BaseChecks = (key: string, check: () => Promise<BaseCheck>) => Promise<BaseCheck>;

const BEARING = [
  "setup",
  "setupInputs",
  "validate",
  "advisory",
  "commitCheck",
  "allowRedBase",
  "copy",
  "allowWrite",
  "allowRead",
] as const satisfies (keyof Settings)[];

/** The same for two runs whose checks of the base would be the same. */
export function baseCheckKey({ base, settings }: { base: Sha; settings: Settings }): string {
  const sandbox = settings.sandbox ?? `by default ${settings.defaultSandbox}`;
  const facts = JSON.stringify([base, sandbox, ...BEARING.map((name) => settings[name])]);
  return createHash("sha256").update(facts).digest("hex");
}
