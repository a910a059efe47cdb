import path from "node:path";
import { projectOf } from "@/lib/batch/project/members";
import { type Batch, isBatchId } from "@/lib/batch/state";
import { isWithin } from "@/lib/sandbox/profile";
import { foldersIn } from "@/server/files/folders";
import { realPlace } from "@/server/files/real-place";
import { openRepository, type Repository } from "@/server/git/repository";
import { batchesFolder, batchLogs, projectLogs } from "./batch-log";

// A project has no one repository, so its batch and its runs are found from any folder.

/** Newest first. */
export function projectBatches(): Batch[] {
  return projectLogs().map((log) => log.read());
}

/** The folders of projects that are being checked, or whose start was killed meanwhile. */
export function unbegunProjects(): string[] {
  const folders = foldersIn(batchesFolder()).filter((each) => isBatchId(path.basename(each)));
  const recorded = new Set(batchLogs().map(({ id }) => id));
  return folders.filter((each) => !recorded.has(path.basename(each)));
}

/** The project that has this id, or a run of this id. */
export function projectWith(id: string | undefined): Batch | undefined {
  if (id === undefined) return undefined;
  return projectBatches().find(
    (batch) => batch.id === id || batch.items.some(({ run }) => run === id),
  );
}

/** Whether the project's folder is this one, holds it or lies in it. */
export function isProjectAt(batch: Batch, folder: string): boolean {
  const own = projectOf(batch)?.folder;
  const here = realPlace(folder);
  return own !== undefined && (isWithin(own, here) || isWithin(here, own));
}

export function latestProjectAt(folder: string): Batch | undefined {
  return projectBatches().find((batch) => isProjectAt(batch, folder));
}

/** Null outside any, where there are projects for a command to be about. */
export function repositoryAround(folder: string): Promise<Repository | null> {
  return openRepository(folder).catch((error: unknown) => {
    if (projectBatches().length + unbegunProjects().length === 0) throw error;
    return null;
  });
}
