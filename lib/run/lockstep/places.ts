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

function repositoryCalled({ repositories }: Project, said = ""): string | undefined {
  const last = said.trim().replace(/\/$/, "").split("/").at(-1)?.toLowerCase();
  return repositories.find(({ name }) => name.toLowerCase() === last)?.name;
}

/** What the path may mean in the joint round's tree, the likeliest first. */
function readingsOf(given: string, named: string | undefined): string[] {
  const inNamed = named === undefined ? [] : `${folderOf(named)}/${given}`;
  // The client may well have a folder that is named after the API.
  const isInNamed = named !== undefined && !given.startsWith(`${named}/`);
  const fromRoot = given.replace(new RegExp(`^(/.*|[ab])/(?=${REPOS}/)`), "");
  return [fromRoot, isInNamed ? [] : `${REPOS}/${given}`, inNamed].flat();
}

function changedFiles(run: Run): Set<string> {
  return new Set(run.landings.flatMap(({ work }) => run.work.get(work)?.saved?.files ?? []));
}

/**
 * A finding of the joint round, with its file as a path of that tree. Agents write `repos/api/x`,
 * `api/x`, the absolute path, or just `x`. One without a file says the repository in its title.
 */
export function placed<Finding extends Said>(run: Run, finding: Finding): Finding {
  const { project } = run.origin;
  if (!project || !isJointRound(run)) return { ...finding, repository: undefined };
  const { title } = finding;
  const named = repositoryCalled(project, finding.repository);
  const given = finding.file.replace(/^\.\//, "");
  if (given === "") {
    const isUnsaid = named !== undefined && !title.startsWith(`${named}:`);
    return { ...finding, repository: named, title: isUnsaid ? `${named}: ${title}` : title };
  }
  const changed = changedFiles(run);
  const readings = readingsOf(given, named).filter((each) => repositoryAt(project, each));
  const alike = project.repositories
    .map(({ name }) => `${folderOf(name)}/${given}`)
    .filter((each) => changed.has(each));
  const only = named === undefined && alike.length === 1 ? alike : [];
  const file = [...readings, ...only].find((each) => changed.has(each)) ?? readings[0] ?? given;
  return { ...finding, file, repository: repositoryAt(project, file) ?? undefined };
}
