import { mkdir, realpath, rm } from "node:fs/promises";
import path from "node:path";
import { cloneSource, parseRemote } from "@/lib/forge/address";
import { orThrow } from "@/lib/refusal";
import { listConnections } from "@/server/forge/connections";
import { originUrls } from "@/server/forge/origin";
import { overNetwork, remoteAt } from "@/server/forge/remote-git";
import type { Waiter } from "@/server/forge/transport";
import { dataFolder } from "@/server/paths";
import { listWorkspaces, registerFolder, type Workspace } from "./registry";

export async function clonesFolder(): Promise<string> {
  const folder = path.join(dataFolder(), "workspaces");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return realpath(folder);
}

/** Makes `name`, or `name-2` and so on; making it is what claims it. */
async function claimFolder(repositoryPath: string): Promise<string> {
  const name = path.posix.basename(repositoryPath).replace(/[^\w.-]+/g, "-");
  const first = path.join(await clonesFolder(), name.replace(/^[.-]+/, "") || "repository");
  const listed = new Set(listWorkspaces().map((workspace) => workspace.path));
  for (let number = 1; ; number++) {
    const folder = number === 1 ? first : `${first}-${number}`;
    if (listed.has(folder)) continue;
    const made = await mkdir(folder, { recursive: true });
    if (made !== undefined) return folder;
  }
}

function repositoryAt(url: string): string | undefined {
  const remote = parseRemote(url);
  return remote ? `${remote.host}/${remote.path}`.toLowerCase() : undefined;
}

/** The workspace whose origin is this repository, over https or ssh. */
export async function workspaceWithOrigin(url: string): Promise<Workspace | null> {
  const wanted = repositoryAt(url);
  for (const workspace of wanted ? listWorkspaces() : []) {
    const urls = await originUrls({ cwd: workspace.path }).catch(() => []);
    if (urls.map(repositoryAt).includes(wanted)) return workspace;
  }
  return null;
}

/** A clone that fails or is cancelled leaves nothing behind. */
export async function cloneWorkspace(given: string, waiter: Waiter): Promise<Workspace> {
  const url = given.trim();
  const source = orThrow(cloneSource(url, listConnections()));
  const { credential } = remoteAt(url);
  const folder = await claimFolder(source.path);
  try {
    waiter.progress(`Connecting to ${source.host}`);
    const args = ["clone", "--progress", "--no-recurse-submodules", "--origin=origin"];
    const call = { action: `clone ${source.path}`, credential, waiter };
    await overNetwork({ cwd: folder }, [...args, "--", url, folder], call);
    return await registerFolder(folder, { cloned: true });
  } catch (error) {
    // Git's helpers may still be writing for a moment after a cancel.
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    throw error;
  }
}
