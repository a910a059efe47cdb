import { isObject, parseJson } from "@/lib/json";
import type { ProjectFiles } from "./detect";

const SCRIPTS = ["js", "cjs", "mjs", "ts", "cts", "mts"];

const CONFIG_FILES = [
  ".commitlintrc",
  ...["json", "yaml", "yml", ...SCRIPTS].map((ending) => `.commitlintrc.${ending}`),
  ...SCRIPTS.map((ending) => `commitlint.config.${ending}`),
];

export interface Commitlint {
  command: string;
  /** Setup will install it. */
  isDependency: boolean;
}

/** How to run the project's own commitlint, if it is configured. The command downloads nothing. */
export function detectCommitlint({ has, text }: ProjectFiles): Commitlint | null {
  const json = parseJson(text("package.json"));
  const manifest = json.ok && isObject(json.value) ? json.value : {};
  if (!isObject(manifest.commitlint) && !CONFIG_FILES.some(has)) return null;
  const dependencies = Object.keys({
    ...Object(manifest.dependencies),
    ...Object(manifest.devDependencies),
  });
  // Yarn may install no node_modules, which is where npx looks.
  const runner = has("yarn.lock") ? "yarn run" : "npx --no --";
  return {
    command: `${runner} commitlint --edit`,
    isDependency: dependencies.includes("@commitlint/cli") || dependencies.includes("commitlint"),
  };
}
