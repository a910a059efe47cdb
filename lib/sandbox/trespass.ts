import { listed } from "@/lib/words";

/** For each name, a value that differs whenever the thing does. */
export type Stamps = ReadonlyMap<string, string>;

/** What a job without a sandbox could change. `files` are the checkout's uncommitted ones. */
export type UsersState = Record<"refs" | "config" | "hooks" | "files", Stamps>;

/** What points to the job, since the user goes on working while it runs. */
export interface Evidence {
  ranGitThere: boolean;
  /** Whether its log has the absolute path of this file of the checkout. */
  names(file: string): boolean;
}

/** Git and editors write these as the user pushes, fetches and switches branch. */
const EVERYDAY_CONFIG = /^(branch|remote|submodule|lfs|gui)\./;

function changed(before: Stamps, after: Stamps): string[] {
  const names = new Set([...before.keys(), ...after.keys()]);
  return [...names].filter((name) => before.get(name) !== after.get(name));
}

export interface Changes {
  /** Each as a phrase, such as "the hook pre-commit". */
  phrases: string[];
  /** Files that someone began to edit, with nothing to say who. */
  unexplained: string[];
}

/** What changed around a job, less what is plainly the user's own work. */
export function changesAround(before: UsersState, after: UsersState, job: Evidence): Changes {
  const { ranGitThere } = job;
  const files = changed(before.files, after.files);
  const isTheJobs = (file: string): boolean =>
    job.names(file) || (ranGitThere && !after.files.has(file));
  const found = {
    "the branch or tag": ranGitThere ? changed(before.refs, after.refs) : [],
    "the git setting": changed(before.config, after.config).filter(
      (key) => ranGitThere || !EVERYDAY_CONFIG.test(key),
    ),
    "the hook": changed(before.hooks, after.hooks),
    "the file": files.filter(isTheJobs),
  };
  return {
    phrases: Object.entries(found).flatMap(([what, names]) =>
      names.length > 0 ? `${what} ${listed(names)}` : [],
    ),
    unexplained: files.filter((file) => !isTheJobs(file) && !before.files.has(file)),
  };
}
