import { fromGraphExecution } from "@/lib/config/graph-execution";
import { fromGovernance, fromRuah, type Imported } from "@/lib/config/other-tools";
import type { Config } from "@/lib/config/schema";
import { configObject } from "@/lib/config/weft-json";
import { isObject, type JsonObject, parseJson } from "@/lib/json";
import { listed } from "@/lib/words";
import { installedAgents } from "@/server/agents/detect";
import { detectIn, detectPreviewIn, readIfPresent } from "./files";

const GRAPH_EXECUTION_FILE = "graph-execution.config.json";
const RUAH_FILE = ".ruahrc";
const GOVERNANCE_FILE = ".claude/governance.md";

export interface FoundConfig {
  config: Config;
  source: string | null;
  notes: string[];
  /** The commands in `config` that were guessed from the project's files. */
  detected: Pick<Config, "setup" | "validate" | "preview">;
}

/** The settings of a checkout that has no weft.json: other tools' files, then detection. */
export async function configWithoutWeftJson(
  root: string,
  { detects } = { detects: true },
): Promise<FoundConfig> {
  const [used, ...ignored] = await settingsFiles(root);
  const imported = await used?.read();
  const governance = await readIfPresent(root, GOVERNANCE_FILE);
  const gates =
    governance === null || imported?.config.validate
      ? {}
      : fromGovernance(GOVERNANCE_FILE, governance);
  const hasGates = Object.keys(gates).length > 0;
  const config = { ...gates, ...imported?.config };

  // graph-execution's file has keys for both, so there a missing one means none.
  const guess = !detects || used?.file === GRAPH_EXECUTION_FILE ? null : await detectIn(root);
  const preview = detects && (await detectPreviewIn(root));
  const detected = {
    ...(guess && { setup: guess.setup }),
    ...(guess && !hasGates && !config.validate && { validate: guess.validate }),
    ...(preview && { preview }),
  };
  const notes = [
    used && `Settings from ${used.file}.`,
    imported?.unused.length &&
      `These keys of ${used?.file} have no effect: ${listed(imported.unused, 30)}.`,
    ...(imported?.remarks ?? []),
    ...ignored.map(({ file }) => `${file} is not read, because ${used?.file} comes first.`),
    hasGates && `Gates from ${GOVERNANCE_FILE}.`,
  ];
  return {
    config: { ...detected, ...config },
    source: used?.file ?? (hasGates ? GOVERNANCE_FILE : null),
    notes: notes.filter((note) => typeof note === "string"),
    detected,
  };
}

interface SettingsFile {
  file: string;
  read(): Imported | Promise<Imported>;
}

/** Other tools' settings files in this checkout, the one that wins first. */
async function settingsFiles(root: string): Promise<SettingsFile[]> {
  const found: SettingsFile[] = [];
  const look = async (
    file: string,
    from: (written: JsonObject) => Imported | Promise<Imported>,
  ): Promise<void> => {
    const text = await readIfPresent(root, file);
    if (text !== null) found.push({ file, read: () => from(configObject(file, text)) });
  };
  await look(GRAPH_EXECUTION_FILE, async (written) =>
    fromGraphExecution(GRAPH_EXECUTION_FILE, written, await installedAgents()),
  );
  await look(RUAH_FILE, (written) => fromRuah(RUAH_FILE, written));
  const manifest = parseJson((await readIfPresent(root, "package.json").catch(() => null)) ?? "");
  const ruah = manifest.ok && isObject(manifest.value) && manifest.value.ruah;
  if (isObject(ruah))
    found.push({ file: "package.json", read: () => fromRuah("package.json", ruah) });
  return found;
}

export function detectionNotes({ setup, validate, preview }: FoundConfig["detected"]): string[] {
  return [
    ...(setup?.length ? [`Detected setup: ${setup.join(" && ")}`] : []),
    ...(validate?.length ? [`Detected gate: ${validate.join(" && ")}`] : []),
    ...(preview ? [`Detected preview: ${preview}`] : []),
  ];
}
