import { isObject, type JsonObject } from "@/lib/json";
import { MARKDOWN_TOO_BIG, outlineOf } from "@/lib/markdown-outline";
import { providerForExecutor } from "@/lib/plan/formats/ruah";
import { leavesRepository } from "@/lib/plan/task-schema";
import { problemsOf } from "@/lib/schema";
import { shellWord } from "@/lib/words";
import { type Config, configSchema } from "./schema";
import { badConfig } from "./weft-json";

/** What another tool's file gives, and the keys in it that have no effect here. */
export interface Imported {
  config: Config;
  unused: string[];
  /** What Weft does in place of some of those. */
  remarks?: string[];
}

/** For each key of theirs, the settings that its value stands for, or null for none. */
export type Translations = Record<string, (value: unknown) => JsonObject | null>;

const RUAH: Translations = {
  executor: (name) =>
    name === "script" || name === "raw"
      ? null
      : { provider: typeof name === "string" ? providerForExecutor(name) : name },
  timeout: (agent) => ({ timeouts: { agent } }),
  maxParallel: (concurrency) => ({ concurrency }),
  parallel: (parallel) => (parallel === false ? { concurrency: 1 } : {}),
  skipGates: (skip) => (skip === true ? { validate: [], advisory: [] } : {}),
};

export function fromRuah(file: string, written: JsonObject): Imported {
  return translated(file, written, RUAH);
}

export function translated(
  file: string,
  written: JsonObject,
  translations: Translations,
): Imported {
  const config: Config = {};
  const problems: string[] = [];
  const used = new Set(["$schema"]);
  for (const [key, translate] of Object.entries(translations)) {
    const settings = key in written ? translate(written[key]) : null;
    if (!isObject(settings)) continue;
    used.add(key);
    const parsed = configSchema.safeParse(settings);
    if (parsed.success) Object.assign(config, parsed.data);
    else
      problems.push(
        ...problemsOf(parsed.error).map((problem) => problem.replace(/^"[^"[]*/, `"${key}`)),
      );
  }
  if (problems.length > 0) throw badConfig(file, problems);
  return { config, unused: Object.keys(written).filter((key) => !used.has(key)) };
}

const LEVEL = /\s#\s*\[(\w+)\][^\n]*$/;
const LOG_FAILURE = 'echo "ADVISORY gate failed with $?"';

/** A comment at the end of a command would swallow a bracket on the same line. */
function subshell(command: string): string {
  return command.includes("#") ? `(${command}\n)` : `(${command})`;
}

/** ruah's gates. A MANDATORY one blocks, an OPTIONAL one warns, and an ADVISORY one is logged. */
export function fromGovernance(file: string, text: string): Config {
  const outline = outlineOf(text);
  if (!outline) throw badConfig(file, [MARKDOWN_TOO_BIG]);
  const gates = { validate: [] as string[], advisory: [] as string[] };
  let inGates = false;
  let folder: string | undefined;
  for (const { kind, level, depth, line, text: written } of outline.blocks) {
    if (kind === "heading") {
      if (level <= 2) inGates = /^gates\b/i.test(written);
      if (level <= 3) folder = /\(path:([^()]*)\)/i.exec(written)?.[1]?.trim();
    }
    if (!inGates || kind !== "item" || depth > 0) continue;
    const item = written.split("\n", 1)[0] ?? "";
    const strength = LEVEL.exec(item)?.[1]?.toUpperCase() ?? "MANDATORY";
    const command = item
      .replace(LEVEL, "")
      .trim()
      .replace(/^`([^`]*)`$/, "$1");
    if (!["MANDATORY", "OPTIONAL", "ADVISORY"].includes(strength)) {
      throw badConfig(file, [`[${strength}] is not MANDATORY, OPTIONAL or ADVISORY.`], line + 1);
    }
    if (folder && leavesRepository(folder)) {
      throw badConfig(file, [`The path "${folder}" leaves the repository.`], line + 1);
    }
    if (command === "") continue;
    const list = strength === "MANDATORY" ? gates.validate : gates.advisory;
    const placed = folder ? `cd ${shellWord(folder)} && ${command}` : command;
    if (strength === "ADVISORY") list.push(`${subshell(placed)} || ${LOG_FAILURE}`);
    else list.push(folder ? subshell(placed) : placed);
  }
  return Object.fromEntries(Object.entries(gates).filter(([, commands]) => commands.length > 0));
}
