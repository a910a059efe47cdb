import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { z } from "zod";
import { Refused } from "@/lib/refusal";
import { runListing } from "@/lib/view/run-list";
import { openRepository, type Repository } from "@/server/git/repository";
import { defineOperation } from "@/server/operations/define";
import { observe } from "@/server/store/open-run";
import { runLogs } from "@/server/store/store";
import { pathInside } from "@/server/workspaces/write-inside";

const FOLDER = path.join(".ruah", "workflows");

export interface Workflow {
  name: string;
  path: string;
  /** Its latest run. */
  run: ReturnType<typeof runListing> | null;
}

function workflowAt(repository: Repository, file: string): Workflow {
  const log = runLogs(repository, "sealed").find((each) => each.read().origin.planPath === file);
  const seen = log && observe({ repository, log });
  return {
    name: path.basename(file, ".md"),
    path: file,
    run: seen ? runListing(seen.run, seen.observed) : null,
  };
}

/** A workflow by its path, or by its name in the workflows folder. */
export async function findWorkflow(cwd: string, given: string): Promise<Workflow> {
  const repository = await openRepository(cwd);
  const places = [path.resolve(cwd, given), path.join(repository.cwd, FOLDER, `${given}.md`)];
  // A folder that happens to have the name comes after the workflow of that name.
  const files = given.endsWith(".md") ? places : places.toReversed();
  const known = files.map((file) => workflowAt(repository, file));
  const found = known.find((each) => each.run !== null || existsSync(each.path));
  if (found) return found;
  const message = `There is no workflow "${given}", as a file or in ${FOLDER}.`;
  throw new Refused("no-workflow", message, "`weft workflow list` shows those there are.");
}

export const listWorkflows = defineOperation({
  name: "list-workflows",
  cli: "workflow list",
  description: `The workflows in ${FOLDER}, each with its latest run.`,
  scope: "repository",
  readOnly: true,
  input: z.strictObject({}),
  async handler(_input, { cwd }) {
    const repository = await openRepository(cwd);
    const folder = path.join(repository.cwd, FOLDER);
    const names = existsSync(folder) ? await readdir(folder) : [];
    const files = names.filter((name) => name.endsWith(".md")).sort();
    return { workflows: files.map((name) => workflowAt(repository, path.join(folder, name))) };
  },
});

function starter(name: string): string {
  return `# Workflow: ${name}

## Config
- parallel: true

## Tasks

### first
- files: src/**
- prompt: Say what to build, and how to know that it is done.

### second
- files: docs/**
- depends: [first]
- prompt: Say what to build on top of it.
`;
}

export const createWorkflow = defineOperation({
  name: "create-workflow",
  cli: "workflow create",
  description: `Writes a starter workflow into ${FOLDER}.`,
  scope: "repository",
  readOnly: false,
  input: z.strictObject({
    name: z.string().regex(/^\w[\w.-]*$/, "Use letters, digits, dots and dashes."),
    force: z.boolean().default(false).describe("Replace one of that name."),
  }),
  async handler({ name, force }, { cwd }) {
    const file = await pathInside((await openRepository(cwd)).cwd, path.join(FOLDER, `${name}.md`));
    if (existsSync(file) && !force) {
      throw new Refused("exists", `${file} exists.`, "Pass --force to replace it.");
    }
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, starter(name));
    return { name, path: file };
  },
});

export const workflowOperations = [listWorkflows, createWorkflow] as const;
