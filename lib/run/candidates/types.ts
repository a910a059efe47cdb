import type { TaskId } from "@/lib/plan/plan";
import type { Failure } from "@/lib/run/attempts/failure";
import type { GateId } from "@/lib/run/ids";
import type { Notes } from "@/lib/run/notes/types";

/** What a retry asks for, in place of the settings. */
export interface CandidateWish {
  count: number;
  providers?: string[];
}

/** What a piece of work has besides, if it is one of several builds of its task. */
export interface Candidate {
  /** 1, 2, … in its contest. */
  number: number;
  gate: GateId | null;
  /** They join the run's own only if it is chosen. */
  notes: Notes;
}

export interface Choice {
  winner: TaskId;
  /** `gate`: it alone passed. `default`: nothing showed it to be the best. */
  by: "judge" | "gate" | "default";
  why: string;
}

/** One time that a task is built several times side by side. */
export interface Contest {
  candidates: readonly TaskId[];
  /** A judge is replaced if what it compares changes, so only the last can count. */
  judges: readonly TaskId[];
  /** Null leaves them to the settings. */
  providers: readonly string[] | null;
  isOpen: boolean;
  /** Null while it is open, and if a retry took its place. */
  choice: Choice | null;
}

export type CandidateEvent =
  /** The task's next start opens a contest, whatever it has been through. */
  | { type: "candidates-requested"; work: TaskId; wish: CandidateWish }
  | { type: "contest-opened"; work: TaskId; candidates: TaskId[] }
  | { type: "judge-assigned"; work: TaskId; judge: TaskId }
  /** The task goes on from where the winner is. `rejection` is the gate that the winner failed. */
  | { type: "candidate-chosen"; work: TaskId; choice: Choice; rejection?: Failure };
