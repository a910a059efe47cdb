export type TaskId = string;

export const PLAN_FORMATS = [
  "weft",
  "taskmaster",
  "spec-kit",
  "kiro",
  "beads",
  "backlog",
  "ruah",
  "openspec",
  "ralph",
  "headings",
  "checklist",
] as const;
export type PlanFormat = (typeof PLAN_FORMATS)[number];

export const FORMAT_NAMES: Record<PlanFormat, string> = {
  weft: "Weft",
  taskmaster: "Task Master",
  "spec-kit": "spec-kit",
  kiro: "Kiro",
  beads: "beads",
  backlog: "Backlog.md",
  ruah: "ruah",
  openspec: "OpenSpec",
  ralph: "Ralph",
  headings: "Markdown headings",
  checklist: "Markdown checklist",
};

/** Ids with this prefix name the work that Weft adds itself, such as fix passes. */
export const RESERVED_ID_PREFIX = "weft:";

/** What is wanted. Stored in the run's log, so fields are only ever added. */
export interface Task {
  id: TaskId;
  title: string;
  content: string;
  dependencies: TaskId[];
  /** Finished before the run: it is skipped and satisfies its dependants. */
  done: boolean;
  provider?: string;
  model?: string;
  /** How many times it is built side by side, in place of the run's number. */
  candidates?: number;
  /** This task's gate, in place of the run's; `false` turns it off. */
  validate?: string[] | false;
  /** The agent's working folder, relative to the repository root. */
  dir?: string;
  /** A subtask starts from its parent's edits and lands into them. */
  parent?: TaskId;
  readOnly?: boolean;
  /** Globs this task owns, shares and reads. */
  files?: string[];
  sharedFiles?: string[];
  readFiles?: string[];
  /** A shell command that runs in place of an agent. */
  command?: string;
}

export interface TestCase {
  id: string;
  title: string;
  steps: string[];
  expected: string;
  priority: "must" | "should";
}

export interface Plan {
  format: PlanFormat;
  tasks: Task[];
  cases: TestCase[];
  warnings: string[];
}

/** Which part of a plan file to read, and how. Kept with the run so that resume reads the same. */
export interface PlanSelection {
  format?: PlanFormat;
  tag?: string;
  epic?: string;
  label?: string;
  only?: TaskId[];
  /** spec-kit: user stories may run side by side. */
  parallelStories?: boolean;
  /** Tasks that an earlier run applied are built again. */
  again?: boolean;
}
