import { realpath, rm } from "node:fs/promises";
import path from "node:path";
import { foldersIn } from "@/server/files/folders";
import { discardFolder } from "@/server/git/worktree";
import { installsFolder, worktreeParents } from "@/server/store/files";
import { forgetCheckout } from "@/server/workspaces/unlisted";

/** The joint round's repository, and what lies outside it for its sake. */
export async function placesOfJointRepository(folder: string): Promise<string[]> {
  const cwd = await realpath(folder).catch(() => folder);
  const repository = { cwd, commonDir: path.join(cwd, ".git") };
  return [...worktreeParents(repository), installsFolder(repository), cwd];
}

export async function removeJointRepository(folder: string): Promise<void> {
  for (const place of await placesOfJointRepository(folder)) await discardFolder(place);
  forgetCheckout(folder);
}

/** All that was made for a project whose batch was never recorded. */
export async function removeUnbegun(batchFolder: string): Promise<void> {
  for (const joint of foldersIn(batchFolder)) await removeJointRepository(joint);
  await rm(batchFolder, { recursive: true, force: true });
}
