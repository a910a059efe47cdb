import type { TaskId } from "@/lib/plan/plan";

/** Something that a feature's own run left undone or open. */
export interface Remainder {
  /** What became of it, such as "Skipped". */
  label: string;
  title: string;
  /** The result is less than it seems because of it. */
  isSerious: boolean;
}

/** What another run has built and reviewed by itself. */
export interface JointFeature {
  /** Its number in the batch. */
  number: number;
  title: string;
  run: string;
  /** The issue on origin that it was built for. */
  issue: number | null;
  /** The last of its commits that was taken. */
  head: string;
  /** The tasks that its commits are here. */
  tasks: TaskId[];
  caveats: Remainder[];
}

/** A feature that was asked for, and is not in the result. */
export interface Gap {
  number: number;
  title: string;
  why: string;
}

/** What a run joins, if its tasks are the commits of other runs. */
export interface Joint {
  batch: string;
  features: JointFeature[];
  gaps: Gap[];
}
