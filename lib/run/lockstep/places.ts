import type { RaisedFinding, Run } from "@/lib/run/state";
import { isJointRound } from "./queries";
import { type Project, REPOS } from "./types";

export function folderOf(name: string): string {
  return `${REPOS}/${name}`;
}

/** The repository that a path of the joint round's tree lies in. */
export function repositoryAt({ repositories }: Project, file: string): string | null {
  return repositories.find(({ name }) => file.startsWith(`${folderOf(name)}/`))?.name ?? null;
}

/** Edits of the joint round that no repository could be given. */
export function outsideRepositories(run: Run, files: readonly string[]): string[] {
  const { project } = run.origin;
  return project?.own === null ? files.filter((file) => !repositoryAt(project, file)) : [];
}

export function repositoryOf(
  { origin: { project } }: Run,
  { repository, file }: Pick<RaisedFinding, "repository" | "file">,
): string | null {
  if (!project) return null;
  return project.own ?? repository ?? repositoryAt(project, file ?? "");
}

interface Said {
  title: string;
  file: string;
  repository?: string;
}

/**
 * A finding of the joint round, with its file as a path of that tree. Agents write `repos/api/x`,
 * `api/x`, or `x` beside the repository's name. One without a file says the name in its title.
 */
export function placed<Finding extends Said>(run: Run, finding: Finding): Finding {
  const { project } = run.origin;
  if (!project || !isJointRound(run)) return { ...finding, repository: undefined };
  const { title } = finding;
  const said = finding.repository?.toLowerCase();
  const named = project.repositories.find(({ name }) => name.toLowerCase() === said)?.name;
  const given = finding.file.replace(/^\.\//, "");
  if (given === "") {
    const isUnsaid = named !== undefined && !title.startsWith(`${named}:`);
    return { ...finding, repository: named, title: isUnsaid ? `${named}: ${title}` : title };
  }
  // The client may well have a folder that is named after the API.
  const isInNamed = named !== undefined && !given.startsWith(`${named}/`);
  const guess = isInNamed ? `${folderOf(named)}/${given}` : `${REPOS}/${given}`;
  const file = [given, guess].find((each) => repositoryAt(project, each)) ?? given;
  return { ...finding, file, repository: repositoryAt(project, file) ?? undefined };
}
