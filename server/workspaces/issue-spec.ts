import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Issue } from "@/lib/forge/forge";
import { issueSpec, issueSpecPath } from "@/lib/forge/issue-spec";
import { Refused } from "@/lib/refusal";
import { originProject } from "@/server/forge/origin";
import { failedWith, type Waiter } from "@/server/forge/transport";
import type { Repository } from "@/server/git/repository";
import { pathInside } from "./write-inside";

export async function readIssue(
  repository: Repository,
  number: number,
  waiter: Waiter,
): Promise<Issue> {
  const project = await originProject(repository, waiter);
  return project.client.issue(number).catch((error) => {
    if (!failedWith(error, "not-found")) throw error;
    const message = `${project.repository.fullName} has no issue #${number} that the token can see.`;
    throw new Refused("no-issue", message, "Check the number, and the token's access to issues.");
  });
}

/** Writes a draft spec from an issue. One that is there already is left as it is. */
export async function specFromIssue(
  repository: Repository,
  number: number,
  waiter: Waiter,
): Promise<{ path: string; created: boolean }> {
  const issue = await readIssue(repository, number, waiter);
  const relative = issueSpecPath(issue);
  const file = await pathInside(repository.cwd, relative);
  if (existsSync(file)) return { path: relative, created: false };
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, issueSpec(issue), { flag: "wx" });
  return { path: relative, created: true };
}
