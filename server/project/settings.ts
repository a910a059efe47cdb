import { jointSettings, memberSettings, type Part } from "@/lib/batch/project/settings";
import type { Settings } from "@/lib/config/settings";
import type { Membership, Project } from "@/lib/run/lockstep/types";
import { type LoadedSettings, loadSettings } from "@/server/config/load";
import { located } from "@/server/workshop/custom-command";
import { about } from "./read";

export type ProjectPart = Omit<Membership, "batch">;

/** An agent's script is named from the folder of its settings, and is now run in another. */
function lentFrom(root: string, settings: Settings): Settings {
  const providers = Object.entries(settings.providers).map(([name, provider]) => [
    name,
    { ...provider, command: located(provider.command, { worktree: root, checkout: root }) },
  ]);
  return { ...settings, providers: Object.fromEntries(providers) };
}

/** The commands of the flags are for the repositories, and none is guessed from the folder's files. */
export async function settingsOfFolder(
  { folder }: Project,
  { setup: _setup, validate: _validate, ...overrides }: Partial<Settings>,
): Promise<LoadedSettings> {
  const loaded = await about(folder, loadSettings(folder, overrides, { detects: false }));
  return { ...loaded, settings: lentFrom(folder, loaded.settings) };
}

export function settingsOfParts(
  { repositories }: Project,
  overrides: Partial<Settings>,
): Promise<Part[]> {
  return Promise.all(
    repositories.map(async (repository) => {
      const { settings } = await about(repository.name, loadSettings(repository.path, overrides));
      return { repository, settings: lentFrom(repository.path, settings) };
    }),
  );
}

/** The settings of a run in `checkout`. Those of a project's run also come from the project. */
export async function loadRunSettings(
  checkout: string,
  overrides: Partial<Settings>,
  project?: ProjectPart,
): Promise<LoadedSettings> {
  if (!project) return loadSettings(checkout, overrides);
  const shared = await settingsOfFolder(project, overrides);
  if (project.own === null) {
    const parts = await settingsOfParts(project, overrides);
    const own = { folder: project.folder, settings: shared.settings };
    return { ...shared, settings: jointSettings(own, parts, overrides) };
  }
  const loaded = await loadSettings(checkout, overrides);
  // One that has no tasks was never set up for this feature, and may yet need an agent for a fix.
  const hasTasks = project.repositories.some(
    ({ name, planPath }) => name === project.own && planPath,
  );
  const others = hasTasks ? [] : await settingsOfParts(project, overrides);
  const lenders = [shared.settings, ...others.map(({ settings }) => settings)];
  return { ...loaded, settings: memberSettings(loaded.settings, lenders) };
}
