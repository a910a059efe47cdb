import { mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Project } from "@/lib/run/lockstep/types";
import { isWithin } from "@/lib/sandbox/profile";
import { namesIn } from "@/server/files/folders";
import type { Repository } from "@/server/git/repository";
import { dataFolder, tokenFolder, worktreeRoots } from "@/server/paths";

/** Read from git's own records, which spares each process a call to git. */
export function checkoutsOf({ commonDir }: Repository): string[] {
  const records = path.join(commonDir, "worktrees");
  const linked = namesIn(records).flatMap((name) => {
    try {
      const pointer = readFileSync(path.join(records, name, "gitdir"), "utf8").trim();
      return path.dirname(path.resolve(records, name, pointer));
    } catch {
      return []; // It is being made or removed.
    }
  });
  return path.basename(commonDir) === ".git" ? [path.dirname(commonDir), ...linked] : linked;
}

/** What no job may write to, apart from its own worktree. */
export function guardedPlaces(repository: Repository, checkout: string): string[] {
  const ours = [dataFolder(), ...worktreeRoots()];
  const theirs = checkoutsOf(repository).filter((at) => !ours.some((root) => isWithin(root, at)));
  return [...ours, repository.commonDir, checkout, ...theirs];
}

/** A job of a project stays out of all its repositories, and of the files that judge it. */
export function placesOfProject(project: Project | undefined): string[] {
  if (!project) return [];
  return [project.folder, ...project.repositories.flatMap((each) => [each.path, each.gitFolder])];
}

/** They are made now, so that a token that is stored while the job runs is hidden too. */
export function secretPlaces(): string[] {
  const folders = [tokenFolder("credentials"), tokenFolder("manager")];
  for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folders;
}
