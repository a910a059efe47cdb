import { cp, mkdir, realpath } from "node:fs/promises";
import path from "node:path";
import { z } from "zod";
import { USERS_AND_AGENTS } from "@/lib/run/actors";
import { git } from "@/server/git/git";
import { defineOperation, perform } from "@/server/operations/define";
import { dataFolder, shipped } from "@/server/paths";
import { registerFolder } from "@/server/workspaces/registry";
import { startRun } from "./start-run";

export const DEMO_RUN = { plan: "tasks", spec: "PRD.md", queue: false };

/** So that the demo needs no identity or signing key of the user's, and its patches fit. */
const GIT_CONFIG = {
  "user.name": "Weft demo",
  "user.email": "demo@weft.invalid",
  "commit.gpgSign": "false",
  "core.autocrlf": "false",
};

/** Makes `base`, or else the first of `base-2`, `base-3` and so on that is free. */
async function newFolder(base: string): Promise<string> {
  for (let count = 1; ; count++) {
    const folder = count === 1 ? base : `${base}-${count}`;
    // A recursive mkdir names what it made, and nothing when the folder was there.
    if (await mkdir(folder, { recursive: true })) return folder;
  }
}

export async function newDemoFolder(name: string): Promise<string> {
  const demos = path.join(dataFolder(), "demos");
  await mkdir(demos, { recursive: true, mode: 0o700 });
  return realpath(await newFolder(path.join(demos, name)));
}

export async function commitAsDemo(cwd: string, message: string): Promise<void> {
  await git({ cwd }, ["init", "--initial-branch=main", "--template="]);
  for (const setting of Object.entries(GIT_CONFIG)) await git({ cwd }, ["config", ...setting]);
  await git({ cwd }, ["add", "--all", "--force"]);
  await git({ cwd }, ["commit", "--message", message]);
}

/** Copies the example into a new git repository in the data folder, and returns its root. */
export async function createDemoRepository(): Promise<string> {
  const cwd = await newDemoFolder("shortlink");
  await cp(shipped("examples", "shortlink"), cwd, { recursive: true });
  await commitAsDemo(cwd, "Add the link shortener, and a plan for insights");
  return cwd;
}

export const startDemo = defineOperation({
  name: "start-demo",
  cli: "demo",
  callers: USERS_AND_AGENTS,
  description: "Runs the bundled example in a new repository, with a script as its agent.",
  scope: "machine",
  readOnly: false,
  input: z.strictObject({}),
  async handler(_input, context) {
    const folder = await createDemoRepository();
    // Its commands ship with Weft, so there is nothing to approve.
    const inDemo = { ...context, cwd: folder, consent: undefined };
    const { id: run } = await perform(startRun, DEMO_RUN, inDemo);
    const { id: workspace } = await registerFolder(folder);
    return { folder, workspace, run };
  },
});
