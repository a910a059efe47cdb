import { mkdir, realpath } from "node:fs/promises";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { CONTRACT_FILE, MANIFEST_FILE, manifestSchema } from "@/lib/batch/project/manifest";
import { MOST_SPEC_BYTES } from "@/lib/plan/limits";
import { Refused } from "@/lib/refusal";
import type { Project } from "@/lib/run/lockstep/types";
import { isWithin } from "@/lib/sandbox/profile";
import { confine } from "@/server/files/confine";
import type { Context } from "@/server/operations/define";
import { dataFolder } from "@/server/paths";
import { pathsIn } from "@/server/plan/folder";
import { readProject } from "@/server/project/read";
import { listWorkspaces, unlistedWorkspaces } from "@/server/workspaces/registry";
import { digest } from "../gather-items";

const described = z.strictObject({
  name: manifestSchema.shape.name,
  contract: z
    .string()
    .max(MOST_SPEC_BYTES)
    .describe("What the repositories agree on, in Markdown."),
  repos: z.array(
    z.strictObject({
      name: z.string(),
      path: z.string().startsWith("/", "must be an absolute path"),
      plan: z
        .string()
        .min(1)
        .optional()
        .describe("From the repository's root. Leave it out for one that does not change."),
      spec: z.string().min(1).optional(),
    }),
  ),
});

export const givenProject = z
  .union([z.string().min(1), described])
  .describe(
    "One feature across several repositories: the folder that holds project.json, or what that folder would say.",
  );

export type GivenProject = z.output<typeof givenProject>;

/** A project that has no folder gets one, so that there is one way to read it, now and at a resume. */
async function writtenDown({
  name = "Project",
  contract,
  repos,
}: z.output<typeof described>): Promise<string> {
  const from = (root: string, file?: string): string | undefined =>
    file && path.resolve(root, file);
  const entries = repos.map((each) => ({
    ...each,
    plan: from(each.path, each.plan),
    spec: from(each.path, each.spec),
  }));
  const folder = path.join(dataFolder(), "projects", digest([name, contract, entries]));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFileAtomic(
    path.join(folder, MANIFEST_FILE),
    JSON.stringify({ name, repos: entries }, null, 2),
  );
  await writeFileAtomic(path.join(folder, CONTRACT_FILE), contract);
  return folder;
}

/** A request may name only workspaces, and of files only theirs and the project's own. */
async function confineToWorkspaces({ folder, repositories }: Project): Promise<void> {
  const known = [...listWorkspaces(), ...unlistedWorkspaces()].map((each) =>
    realpath(each.path).catch(() => null),
  );
  const roots = await Promise.all(known);
  const documentsIn = (place: string): Promise<string[]> => pathsIn(place, /\.(jsonl?|md)$/i);
  for (const file of await documentsIn(folder)) await confine(folder, path.basename(file));
  for (const { name, path: root, planPath, specPath } of repositories) {
    if (!roots.includes(root))
      throw new Refused(
        "no-workspace",
        `${name}: ${root} is not a workspace.`,
        "Add it as one first.",
      );
    const files = [
      planPath ?? [],
      specPath ?? [],
      planPath ? await documentsIn(planPath) : [],
    ].flat();
    for (const file of files) {
      const owner = isWithin(root, file) ? root : folder;
      await confine(owner, path.relative(owner, file));
    }
  }
}

export async function projectNamed(
  given: GivenProject,
  { cwd, checkFile }: Context,
): Promise<Project> {
  const folder = typeof given === "string" ? path.resolve(cwd, given) : await writtenDown(given);
  const project = await readProject(folder);
  if (checkFile) await confineToWorkspaces(project);
  return project;
}
