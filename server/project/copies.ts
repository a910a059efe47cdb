import path from "node:path";
import type { Settings } from "@/lib/config/settings";
import { folderOf } from "@/lib/run/lockstep/places";
import { type Project, REPOS } from "@/lib/run/lockstep/types";
import type { Repository } from "@/server/git/repository";
import { filesToCopy } from "@/server/workshop/copy-files";
import { settingsOfFolder, settingsOfParts } from "./settings";
import { linkCopies } from "./side-by-side";

/** Each repository's `copy` goes to its own folder, and that of the project's folder beside `repos/`. */
export async function provideCopies(
  joint: Repository,
  project: Project,
  overrides: Partial<Settings>,
): Promise<void> {
  const { folder } = project;
  const { settings } = await settingsOfFolder(project, overrides);
  const links = (await filesToCopy(folder, settings.copy, joint.commonDir))
    .filter((file) => !file.startsWith(`${REPOS}/`))
    .map((file) => ({ file, to: path.join(folder, file) }));
  for (const { repository, settings } of await settingsOfParts(project, overrides)) {
    for (const file of await filesToCopy(repository.path, settings.copy))
      links.push({
        file: `${folderOf(repository.name)}/${file}`,
        to: path.join(repository.path, file),
      });
  }
  linkCopies(joint, links);
}
