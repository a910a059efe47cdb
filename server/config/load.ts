import { AGENTS_FILE, type AgentsFile, readAgentsFile } from "@/lib/config/agents-file";
import type { Commands } from "@/lib/config/detect";
import { resolveSettings } from "@/lib/config/resolve";
import type { Config } from "@/lib/config/schema";
import type { Settings } from "@/lib/config/settings";
import { CONFIG_FILE, readWeftJson } from "@/lib/config/weft-json";
import { Refused } from "@/lib/refusal";
import { SANDBOX_MODES } from "@/lib/sandbox/mode";
import { listed } from "@/lib/words";
import { detectIn, readIfPresent } from "./files";
import { REVIEWERS_VARIABLE, readReviewersFile } from "./reviewers-file";
import { configWithoutWeftJson, detectionNotes, type FoundConfig } from "./sources";

export interface LoadedSettings {
  settings: Settings;
  /** The file that the settings came from, relative to the root. */
  source: string | null;
  /** Lines to show the user. */
  notes: string[];
  /** Someone set how many agents or gates run at once. */
  isLimited: boolean;
  /** Where weft.json names no gate: the one that was detected, and the setup that it needs. */
  offeredGate: Commands | null;
}

export async function loadSettings(
  root: string,
  overrides: Partial<Settings>,
  { detects } = { detects: true },
): Promise<LoadedSettings> {
  const text = await readIfPresent(root, CONFIG_FILE);
  const { config, source, notes, detected }: FoundConfig =
    text === null
      ? await configWithoutWeftJson(root, { detects })
      : {
          config: readWeftJson(text),
          source: CONFIG_FILE,
          notes: [`Settings from ${CONFIG_FILE}.`],
          detected: {},
        };
  const agents = await loadAgentsFile(root);
  const reviewers = await fileReviewers(root, overrides);
  const layers = [
    await worktreeInclude(root),
    agents.config,
    // Below the config, which can only tighten it.
    environmentSandbox(),
    config,
    environmentSettings(),
    reviewers.settings,
    overrides,
  ];
  const inEffect = {
    setup: overrides.setup ? [] : detected.setup,
    validate: overrides.validate ? [] : detected.validate,
  };
  const settings = resolveSettings(layers);
  const lacksGate =
    detects && text !== null && settings.validate.length === 0 && !overrides.validate;
  const offeredGate = lacksGate ? await gateToOffer(root, settings) : null;
  return {
    settings,
    offeredGate,
    source,
    isLimited: layers.some((layer) => (layer.concurrency ?? layer.gateConcurrency) !== undefined),
    notes: [
      ...notes,
      ...agents.notes,
      ...reviewers.notes,
      ...detectionNotes(inEffect),
      ...(offeredGate ? [offerNote(offeredGate, settings)] : []),
    ],
  };
}

async function fileReviewers(
  root: string,
  overrides: Partial<Settings>,
): Promise<{ settings: Partial<Settings>; notes: string[] }> {
  const file = overrides.reviewersFile || process.env[REVIEWERS_VARIABLE];
  if (!file || overrides.fileReviewers !== undefined) return { settings: {}, notes: [] };
  const found = await readReviewersFile(root, file);
  const names = listed(found.map(({ name }) => name)) || "none is enabled";
  return { settings: { fileReviewers: found }, notes: [`Reviewers from ${file}: ${names}.`] };
}

async function gateToOffer(root: string, { setup }: Settings): Promise<Commands | null> {
  const detected = await detectIn(root);
  if (detected.validate.length === 0) return null;
  return setup.length > 0 ? { ...detected, setup } : detected;
}

function offerNote({ setup, validate }: Commands, settings: Settings): string {
  const needsSetup = setup.length > settings.setup.length;
  const keys = JSON.stringify({ ...(needsSetup && { setup }), validate }).slice(1, -1);
  return `${CONFIG_FILE} names no gate, so nothing will check what lands. This project has checks of its own. To use them, add ${keys} to ${CONFIG_FILE}.`;
}

export async function loadAgentsFile(root: string): Promise<AgentsFile> {
  return readAgentsFile((await readIfPresent(root, AGENTS_FILE)) ?? "");
}

async function worktreeInclude(root: string): Promise<Config> {
  const lines = (await readIfPresent(root, ".worktreeinclude"))?.split("\n") ?? [];
  return { copy: lines.map((line) => line.trim()).filter((line) => /^[^#]/.test(line)) };
}

function environmentSettings(): Partial<Settings> {
  const permissions = process.env.WEFT_PERMISSIONS;
  if (!permissions) return {};
  if (permissions === "narrow" || permissions === "full") return { permissions };
  throw new Refused(
    "bad-config",
    `WEFT_PERMISSIONS is "${permissions}".`,
    'Set it to "narrow" or "full", or unset it.',
  );
}

function environmentSandbox(): Partial<Settings> {
  const named = process.env.WEFT_SANDBOX;
  const sandbox = SANDBOX_MODES.find((mode) => mode === named?.trim().toLowerCase());
  if (sandbox || !named) return { sandbox };
  const hint = 'Set it to "guard", "strict" or "off", or unset it.';
  throw new Refused("bad-config", `WEFT_SANDBOX is "${named}".`, hint);
}
