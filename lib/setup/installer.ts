import type { Step } from "./steps";

/** The files of a worktree before setup has run. */
export interface Project {
  files: readonly string[];
  /** Empty when there is no such file. */
  text(file: string): string;
  /** The user's own settings for package managers, as lines of an .npmrc. */
  userConfig: string;
}

/** What is known of a step that installs dependencies. */
export interface Install {
  /** The program whose version the result depends on. */
  runtime: string;
  /** The kind of folder that it fills. Null if it fills only the machine's caches. */
  fills: "node_modules" | "venv" | "vendor" | null;
  /** Matches the paths of its manifests, lock files and settings. */
  reads: RegExp;
  /** Other files and folders that it depends on. */
  alsoReads: string[];
  /** The commands that redo what it derives from the project's source. */
  again: string[];
}

/** Null if the step is not its kind of install, or depends on the source in ways it cannot redo. */
export type Installer = (step: Step, project: Project) => Install | null;

export function programOf(word: string | undefined): string {
  return word?.slice(word.lastIndexOf("/") + 1) ?? "";
}
