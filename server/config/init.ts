import { existsSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type Commitlint, detectCommitlint } from "@/lib/config/commitlint";
import type { Config } from "@/lib/config/schema";
import { CONFIG_FILE } from "@/lib/config/weft-json";
import { Refused } from "@/lib/refusal";
import { projectFiles } from "./files";
import { configWithoutWeftJson, detectionNotes } from "./sources";

export interface StarterConfig {
  path: string;
  config: Config;
  notes: string[];
}

function commitlintNote({ command, isDependency }: Commitlint): string {
  const found = `Detected commit check: ${command}`;
  if (isDependency) return found;
  return `${found}\npackage.json does not list @commitlint/cli. Add it, or remove "commitCheck", since every message would be rejected.`;
}

/** Writes what a run would use without weft.json, and the project's check of commit messages. */
export async function initConfig(root: string, force: boolean): Promise<StarterConfig> {
  const path = join(root, CONFIG_FILE);
  if (!force && existsSync(path)) {
    throw new Refused(
      "config-exists",
      `${path} already exists.`,
      "Edit it, or replace it with `weft init --force`.",
    );
  }
  const found = await configWithoutWeftJson(root);
  const commitlint = detectCommitlint(await projectFiles(root));
  const config = {
    setup: [],
    validate: [],
    ...found.config,
    ...(commitlint && { commitCheck: commitlint.command }),
  };
  await writeFileAtomic(path, `${JSON.stringify(config, null, 2)}\n`);
  const ungated =
    'No gate was found, so runs are ungated. Put the commands that must pass in "validate".';
  const notes = [
    ...found.notes,
    ...detectionNotes(found.detected),
    ...(commitlint ? [commitlintNote(commitlint)] : []),
    ...(config.validate.length === 0 ? [ungated] : []),
  ];
  return { path, config, notes };
}
