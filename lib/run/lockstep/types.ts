import type { TestCase } from "@/lib/plan/plan";
import type { Sha } from "@/lib/run/ids";

/** The folder of the joint round's tree that holds one folder for each repository. */
export const REPOS = "repos";

export interface ProjectRepository {
  name: string;
  /** The root of its checkout, and the git folder that all its checkouts share. */
  path: string;
  gitFolder: string;
  /** Null for one that has no tasks. */
  planPath: string | null;
  specPath: string | null;
  /** What prepares it for the joint round, in place of its own `setup`. */
  setup: string[] | null;
}

/** One feature across several repositories. */
export interface Project {
  name: string;
  /** Holds project.json, the contract and the joint round's settings. */
  folder: string;
  /** In the order in which they are applied and merged. */
  repositories: ProjectRepository[];
}

/** A run's part in a project. */
export interface Membership extends Project {
  batch: string;
  /** The name of the run's repository; null for the joint round. */
  own: string | null;
}

/** Which result of each repository a commit of the joint round holds. */
export interface Layout {
  commit: Sha;
  /** By the repository's name. One that has no run is left out, and lies there as it began. */
  parts: Readonly<Record<string, Sha>>;
  /** Those of their test cases that the repositories' own testers could not run. */
  cases: TestCase[];
}

/** What a repository's pull request says of the project. */
export interface Companions {
  /** The changed repositories, in the order to merge them. */
  requests: { name: string; url: string | null }[];
  /** What the joint round came to, as Markdown. */
  verdict: string;
}

/** How a run of a project keeps in step with the others. Its batch says when it may go on. */
export interface Lockstep {
  /** The result that has passed, and would be applied if the run were alone. */
  offered: Sha | null;
  offers: number;
  /** The only commit that it may apply. */
  cleared: Sha | null;
  /**
   * The other repositories were looked at just before, which soon proves nothing. So a clearance is
   * for one driver, which must start by this time.
   */
  clearance: { startBy: number } | "in-use" | null;
  /** The joint round judges no other commit than this one's. */
  layout: Layout | null;
  /** Every repository has its result, so the run is on its own from here. */
  companions: Companions | null;
}

export const UNBOUND: Lockstep = {
  offered: null,
  offers: 0,
  cleared: null,
  clearance: null,
  layout: null,
  companions: null,
};

export type LockstepEvent =
  | { type: "result-offered"; commit: Sha }
  | { type: "apply-cleared"; commit: Sha }
  /** `diffBase` holds the commits that the repositories' own diffs are measured from. */
  | { type: "layout-confirmed"; layout: Layout; diffBase: Sha }
  | { type: "project-delivered"; companions: Companions };
