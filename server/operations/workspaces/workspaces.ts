import { existsSync } from "node:fs";
import { z } from "zod";
import { findOrigin, originUrls } from "@/server/forge/origin";
import { openRepository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { closeTerminals } from "@/server/terminals/registry";
import { forgetApprovals } from "@/server/workspaces/approvals";
import {
  createBranch,
  fastForward,
  fetchOrigin,
  listBranches,
  switchBranch,
} from "@/server/workspaces/branches";
import { cloneWorkspace, workspaceWithOrigin } from "@/server/workspaces/clone";
import { addFolder, suggestFolders } from "@/server/workspaces/folders";
import {
  getWorkspace,
  type ListedWorkspace,
  listWorkspaces,
  unlistedWorkspaces,
  type Workspace,
} from "@/server/workspaces/registry";
import { checkRemoval, removeWorkspace } from "@/server/workspaces/remove";
import { checkoutStatus } from "@/server/workspaces/status";

const typedText = z
  .string()
  .max(4096)
  .regex(/^\P{Cc}*$/u, "must be one line of text");

const workspaces = defineOperation({
  name: "workspaces",
  description: "Lists the workspaces. `missing` marks one whose folder is gone.",
  scope: "machine",
  readOnly: true,
  input: z.object({
    unlisted: z
      .boolean()
      .default(false)
      .describe("Also give the checkouts that are known only from runs started in a terminal."),
  }),
  async handler({ unlisted }) {
    const all: ListedWorkspace[] = [...listWorkspaces(), ...(unlisted ? unlistedWorkspaces() : [])];
    return all.map((workspace) => ({ ...workspace, missing: !existsSync(workspace.path) }));
  },
});

const add = defineOperation({
  name: "workspace-add",
  description: "Lists a git repository on this machine as a workspace.",
  scope: "machine",
  readOnly: false,
  input: z.object({ path: z.string().trim().pipe(typedText.min(1)) }),
  handler: ({ path }) => addFolder(path),
});

const folders = defineOperation({
  name: "folders",
  description: "Completes a half-typed path with the names of folders.",
  scope: "machine",
  readOnly: true,
  input: z.object({ path: typedText.default("") }),
  handler: ({ path }) => suggestFolders(path),
});

const clone = defineOperation({
  name: "workspace-clone",
  description: "Clones an https or ssh URL into the data folder, and lists it as a workspace.",
  scope: "machine",
  readOnly: false,
  input: z.object({
    url: z.string().trim().pipe(typedText.min(1)),
    reuse: z
      .boolean()
      .default(false)
      .describe(
        "If a workspace has this origin already, return it with `reused`, and clone nothing.",
      ),
  }),
  async handler({ url, reuse }, context): Promise<Workspace & { reused?: true }> {
    const known = reuse && (await workspaceWithOrigin(url));
    return known ? { ...known, reused: true } : cloneWorkspace(url, context);
  },
});

const removal = defineOperation({
  name: "workspace-removal",
  description: "Says whether a workspace's folder may be deleted, and what would be lost with it.",
  scope: "machine",
  readOnly: true,
  input: z.object({ id: z.string() }),
  handler: async ({ id }) => checkRemoval(getWorkspace(id)),
});

const remove = defineOperation({
  name: "workspace-remove",
  description:
    "Takes a workspace off the list. `deleteFolder` deletes one that Weft cloned, if `discard` repeats all that `workspace-removal` lists as unpushed.",
  scope: "machine",
  readOnly: false,
  input: z.object({
    id: z.string(),
    deleteFolder: z.boolean().default(false),
    discard: z.array(z.string()).default([]),
  }),
  async handler({ id, ...options }) {
    const workspace = getWorkspace(id);
    await removeWorkspace(workspace, options);
    forgetApprovals(workspace.path);
    await closeTerminals(({ root }) => root === workspace.path);
    return { id };
  },
});

const status = defineOperation({
  name: "workspace-status",
  description: "The checkout's branch and uncommitted changes, and the forge that origin is on.",
  scope: "repository",
  readOnly: true,
  input: z.object({}),
  async handler(_input, { cwd }) {
    const repository = await openRepository(cwd);
    const origin = await findOrigin(repository);
    return {
      ...(await checkoutStatus(repository)),
      hasOrigin: origin.ok || (await originUrls(repository)).length > 0,
      forge: origin.ok ? origin.value : null,
    };
  },
});

const branches = defineOperation({
  name: "workspace-branches",
  description: "Lists the local branches and origin's, the most recently changed first.",
  scope: "repository",
  readOnly: true,
  input: z.object({}),
  handler: async (_input, { cwd }) => listBranches(await openRepository(cwd)),
});

const fetch = defineOperation({
  name: "workspace-fetch",
  description: "Fetches origin's branches. The checkout is not touched.",
  scope: "repository",
  readOnly: false,
  input: z.object({}),
  async handler(_input, context) {
    const repository = await openRepository(context.cwd);
    await fetchOrigin(repository, context);
    return checkoutStatus(repository);
  },
});

const update = defineOperation({
  name: "workspace-fast-forward",
  description: "Moves the current branch up to its upstream as last fetched, without merging.",
  scope: "repository",
  readOnly: false,
  input: z.object({}),
  async handler(_input, { cwd }) {
    const repository = await openRepository(cwd);
    await fastForward(repository);
    return checkoutStatus(repository);
  },
});

const change = defineOperation({
  name: "workspace-switch",
  description: "Switches to a branch, or with `create` to a new one. Uncommitted edits are kept.",
  scope: "repository",
  readOnly: false,
  input: z.object({
    branch: typedText.min(1),
    create: z.boolean().default(false),
    stray: z
      .enum(["keep", "leave"])
      .optional()
      .describe("For commits that only a detached HEAD holds: put a branch on them, or not."),
  }),
  async handler({ branch, create, stray }, { cwd }) {
    const repository = await openRepository(cwd);
    await (create ? createBranch(repository, branch) : switchBranch(repository, branch, stray));
    return checkoutStatus(repository);
  },
});

export const workspaceOperations = [
  workspaces,
  add,
  folders,
  clone,
  removal,
  remove,
  status,
  branches,
  fetch,
  update,
  change,
] as const;
