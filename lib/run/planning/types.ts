import type { Task, TaskId, TestCase } from "@/lib/plan/plan";

/** What a run that has no task files was asked to build. */
export interface Request {
  text: string;
  /** The number of the issue on origin that its pull request closes. */
  issue: number | null;
}

/** How far the planner's plan has come. No task begins before it is accepted. */
export interface Planning {
  stage: "writing" | "proposed" | "accepted";
  /** The user accepts whatever the planner proposes. */
  unseen: boolean;
  /** The user brought a spec, and the planner's does not replace it. */
  keepsSpec: boolean;
  /** What the user said of earlier plans, oldest first. */
  objections: readonly string[];
}

export interface Proposal {
  /** Null leaves the run's spec as it is. */
  spec: string | null;
  tasks: Task[];
  cases: TestCase[];
}

export type PlanningEvent =
  | { type: "plan-requested"; work: TaskId; unseen: boolean; objection: string | null }
  /** It takes the place of an earlier proposal, of which no task has begun. */
  | ({ type: "plan-proposed" } & Proposal)
  | { type: "plan-accepted" }
  | { type: "spec-edited"; text: string }
  /** From here on a resume reads these files, as it does any other run's. */
  | { type: "plan-saved"; planPath: string; specPath: string | null };
