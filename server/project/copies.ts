import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { excludesInFolder } from "@/lib/batch/project/settings";
import type { Settings } from "@/lib/config/settings";
import { folderOf } from "@/lib/run/lockstep/places";
import { type Project, REPOS } from "@/lib/run/lockstep/types";
import { git, nulSeparated } from "@/server/git/git";
import type { Repository } from "@/server/git/repository";
import { asPattern } from "@/server/git/worktree";
import { filesToCopy } from "@/server/workshop/copy-files";
import { settingsOfFolder, settingsOfParts } from "./settings";

/** Leaves just these links in the joint round's checkout, from where `copy` takes the files. */
async function linkCopies(
  { commonDir }: Repository,
  links: readonly { file: string; to: string }[],
): Promise<void> {
  // A command may have been typed in one of its worktrees.
  const cwd = path.dirname(commonDir);
  for (const file of nulSeparated(await git({ cwd }, ["ls-files", "-z", "--others"]))) {
    if (lstatSync(path.join(cwd, file)).isSymbolicLink()) rmSync(path.join(cwd, file));
  }
  for (const { file, to } of links) {
    const link = path.join(cwd, file);
    mkdirSync(path.dirname(link), { recursive: true });
    rmSync(link, { recursive: true, force: true });
    symlinkSync(to, link);
  }
}

function excludeFile(gitFolder: string): string {
  return path.join(gitFolder, "info", "exclude");
}

/** A fix leaves out the copies, and what the user has each repository ignore. */
function writeExcludes(joint: Repository, { repositories }: Project, copies: string[]): void {
  const theirs = repositories.flatMap(({ name, gitFolder }) => {
    const file = excludeFile(gitFolder);
    return existsSync(file) ? excludesInFolder(folderOf(name), readFileSync(file, "utf8")) : [];
  });
  const ours = copies.map(asPattern);
  mkdirSync(path.dirname(excludeFile(joint.commonDir)), { recursive: true });
  writeFileSync(excludeFile(joint.commonDir), `${[...theirs, ...ours].join("\n")}\n`);
}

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
  await linkCopies(joint, links);
  writeExcludes(
    joint,
    project,
    links.map(({ file }) => file),
  );
}
