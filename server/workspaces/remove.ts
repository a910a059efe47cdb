import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import path from "node:path";
import { messageOf, Refused } from "@/lib/refusal";
import { listed } from "@/lib/words";
import { openRepository, type Repository } from "@/server/git/repository";
import { driverLockFile, runFolder } from "@/server/store/files";
import { isLocked } from "@/server/store/lock";
import { closeTerminals } from "@/server/terminals/registry";
import { clonesFolder } from "./clone";
import { forgetWorkspace, type Workspace } from "./registry";
import { unpushedWork } from "./unpushed";

export interface RemovalCheck {
  /** Weft cloned the folder, and it is still where Weft put it. */
  canDelete: boolean;
  /** Work that exists nowhere but in this folder. */
  unpushed: string[];
  liveRuns: string[];
}

async function liveRuns(repository: Repository): Promise<string[]> {
  const runs = await readdir(runFolder(repository, "")).catch(() => []);
  return runs.filter((run) => isLocked(driverLockFile(repository, run)));
}

export async function checkRemoval(workspace: Workspace): Promise<RemovalCheck> {
  if (!existsSync(workspace.path)) return { canDelete: false, unpushed: [], liveRuns: [] };
  const canDelete = workspace.cloned && path.dirname(workspace.path) === (await clonesFolder());
  try {
    const repository = await openRepository(workspace.path);
    const unpushed = await unpushedWork(repository);
    return { canDelete, unpushed, liveRuns: await liveRuns(repository) };
  } catch (error) {
    return {
      canDelete,
      unpushed: [`Files that git cannot read: ${messageOf(error)}`],
      liveRuns: [],
    };
  }
}

function refuseDeletion(workspace: Workspace, check: RemovalCheck, accepted: string[]): void {
  if (!check.canDelete) {
    throw new Refused(
      "not-cloned",
      `Weft did not clone ${workspace.path}, so it will not delete it.`,
      "Remove the workspace without deleting its folder.",
    );
  }
  if (check.liveRuns.length > 0) {
    const runs = listed(check.liveRuns);
    throw new Refused("run-active", `A run is under way here: ${runs}.`, "Stop it first.");
  }
  if (check.unpushed.some((line) => !accepted.includes(line))) {
    throw new Refused(
      "unpushed-work",
      `${workspace.name} holds work that exists nowhere else:\n${check.unpushed.join("\n")}`,
      "Push it, keep the folder, or confirm that it may be lost.",
    );
  }
}

/** `discard` repeats the lines of `unpushed` that the user saw, so newer work is never lost. */
export async function removeWorkspace(
  workspace: Workspace,
  options: { deleteFolder: boolean; discard: string[] },
): Promise<void> {
  const deletes = options.deleteFolder && existsSync(workspace.path);
  if (deletes) refuseDeletion(workspace, await checkRemoval(workspace), options.discard);
  await closeTerminals(({ root }) => root === workspace.path);
  if (deletes) await rm(workspace.path, { recursive: true, force: true, maxRetries: 5 });
  forgetWorkspace(workspace);
}
