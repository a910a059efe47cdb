import type { Commands } from "@/lib/agents/commands";
import type { Usage } from "@/lib/agents/report";
import type { AgentChoice, Role, Settings } from "@/lib/config/settings";
import type { Task, TaskId } from "@/lib/plan/plan";
import type { Survey, TrialName, TrialOutcome } from "@/lib/proof/types";
import type { Failure } from "./attempts/failure";
import type { SetupTime } from "./attempts/setup-time";
import type { CandidateEvent } from "./candidates/types";
import type { ClientEvent } from "./clients/types";
import type { PullRequestEvent, Pushed } from "./delivery/types";
import type { FleetEvent } from "./fleet/types";
import type { LockstepEvent } from "./lockstep/types";
import type { NoteEvent } from "./notes/types";
import type { PlanningEvent } from "./planning/types";
import type { PoolEvent } from "./pool/types";
import type {
  Addressee,
  AttemptId,
  Build,
  CaseResult,
  Control,
  Edits,
  FindingId,
  GateId,
  GatePurpose,
  GateResult,
  Hold,
  Inputs,
  Landing,
  Origin,
  Outcome,
  Placement,
  Policy,
  ProviderPause,
  RaisedFinding,
  Sha,
  Start,
} from "./state";

export interface RunStarted {
  type: "run-started";
  id: string;
  kind: Policy["name"];
  origin: Origin;
  settings: Settings;
  inputs: Inputs;
  branch: string;
  target: string;
  base: Sha;
  /** Where the target and `base` parted, if that is not at `base`. */
  targetSeen?: Sha;
}

export type LifeEvent =
  | { type: "driver-started"; pid: number }
  | { type: "driver-failed"; message: string }
  | { type: "driver-revived" }
  | { type: "stop-requested" }
  /** Gives fresh attempts and fix passes. */
  | { type: "run-resumed" }
  | {
      type: "inputs-changed";
      origin: Origin;
      settings: Settings;
      inputs: Inputs;
      target: string;
      changes: string[];
      /** What the result is judged by changed, so it is gated and reviewed again. */
      voidsReview: boolean;
    }
  | { type: "hold-placed"; hold: Hold }
  | { type: "hold-lifted"; kind: Hold["kind"] }
  | { type: "provider-paused"; provider: string; pause: ProviderPause }
  | { type: "noticed"; text: string; work: TaskId | null }
  | { type: "job-set-up"; job: AttemptId | GateId; setup: SetupTime }
  | { type: "alerted"; key: string }
  | { type: "needs-dismissed"; keys: string[] }
  | { type: "budget-renewed" }
  | { type: "target-check-requested" }
  | { type: "target-checked" }
  | { type: "applied"; commit: Sha; mode: Settings["apply"] };

export type GraphEvent =
  /** `unplanned` tasks were added to the live run, and are not expected in its plan. */
  | { type: "tasks-added"; tasks: Task[]; control: Control; unplanned?: true }
  | { type: "task-edited"; task: Task }
  /** How the plan on disk has the task now; null when it is gone from there. */
  | { type: "task-reread"; work: TaskId; planned: Task | null }
  /** A landed task goes by another name, so that a new task can have its own. */
  | { type: "task-renamed"; work: TaskId; to: TaskId }
  | { type: "task-joined"; work: TaskId }
  /** The task's edits were made elsewhere, and go to the train as if its agent had finished. */
  | {
      type: "edits-brought";
      work: TaskId;
      edits: Edits;
      message: string;
      summary: string | null;
      decisions: string[];
    };

export type WorkEvent =
  /** Its edits as they are go to the gate again, with fresh attempts for a repair. */
  | { type: "work-readied"; work: TaskId }
  /** Its brief changed, so its edits go back to a worker before they may land. */
  | { type: "work-outdated"; work: TaskId }
  | { type: "control-changed"; work: TaskId; control: Control; skipGate: boolean }
  | { type: "work-failed"; work: TaskId }
  /** It waits for an answer, though no agent of its own asked. */
  | { type: "work-blocked"; work: TaskId; question: string }
  | { type: "work-cancelled"; work: TaskId; reason: string }
  /** Back to pending with fresh attempts, keeping edits that have not landed. */
  | { type: "work-reopened"; work: TaskId; agent: AgentChoice | null }
  | { type: "answered"; work: TaskId; answer: string }
  | {
      type: "attempt-started";
      attempt: AttemptId;
      work: TaskId;
      role: Role;
      provider: string | null;
      model: string | null;
      holder: string | null;
      start: Start;
    }
  | { type: "attempt-refunded"; attempt: AttemptId }
  | { type: "attempt-placed"; attempt: AttemptId; placement: Placement }
  | { type: "session-opened"; attempt: AttemptId; session: string }
  /** All that a live attempt has used so far. Its end gives the total in place of this. */
  | { type: "usage-reported"; attempt: AttemptId; usage: Usage }
  /** The edits so far in a worktree that is held from outside. Subtasks start from them. */
  | { type: "work-checkpointed"; work: TaskId; edits: Edits }
  | {
      type: "attempt-ended";
      attempt: AttemptId;
      outcome: Outcome;
      edits: Edits | null;
      usage: Usage;
    };

export type MessageEvent =
  | { type: "message-sent"; message: string; to: Addressee; text: string; during: AttemptId[] }
  | { type: "message-handed-over"; message: string; attempt: AttemptId }
  | { type: "message-delivered"; message: string; attempt: AttemptId };

export type TrainEvent =
  | { type: "car-boarded"; work: TaskId; into: TaskId | null }
  | { type: "car-built"; work: TaskId; build: Build }
  /** `edits` is where the next attempt starts. */
  | { type: "car-ejected"; work: TaskId; failure: Failure; edits: Edits }
  | { type: "message-proposed"; work: TaskId; text: string; attempt: AttemptId | null }
  /** The car leaves the train with its edits as they are, to get a new commit message. */
  | { type: "message-rejected"; work: TaskId; failure: Failure; role: Role; byAgent: boolean }
  /** The branch is to become one commit on `parents`, with `message` unless that is rejected. */
  | { type: "squash-planned"; work: TaskId; parents: Sha[]; message: string }
  | { type: "landing-announced"; work: TaskId; commit: Sha; onto: Sha }
  | { type: "landing-withdrawn" }
  | { type: "landed"; work: TaskId; commit: Sha }
  /** Done with no commit: there was nothing to land. */
  | { type: "work-settled"; work: TaskId }
  | {
      type: "gate-started";
      gate: GateId;
      purpose: GatePurpose;
      work: TaskId | null;
      commit: Sha;
      commands: string[];
      commitCheck?: string;
      alone?: true;
    }
  | { type: "gate-ended"; gate: GateId; result: GateResult }
  | { type: "gates-serialized" }
  /** Someone else moved the run's branch; `lost` is the landed work it no longer holds. */
  | { type: "branch-moved"; tip: Sha; lost: TaskId[]; foreign: boolean }
  /** The target was rewritten, and the branch starts again from it. `lost` has to land again. */
  | { type: "base-moved"; base: Sha; lost: TaskId[] }
  | { type: "branch-doubted" }
  | { type: "branch-cleared" }
  /** `edits` lead from where the target and the run parted to the target's commit. */
  | { type: "target-moved"; work: TaskId; edits: Edits; pushed?: Pushed; replaces?: Landing };

export type ReviewEvent =
  | { type: "review-requested" }
  | { type: "review-finished" }
  /** `surveys` is absent in older logs, whose rounds did not test the tests. */
  | { type: "round-opened"; commit: Sha; surveys?: true }
  | { type: "tests-surveyed"; survey: Survey }
  | { type: "trial-ended"; trial: TrialName; outcome: TrialOutcome }
  | { type: "round-gated"; verdict: "passed" | "failed" }
  /** `check` is absent in older logs, where `kind` names a built-in one. */
  | {
      type: "review-assigned";
      work: TaskId;
      kind: "review" | "test";
      check?: string;
      /** These are absent for a built-in check. */
      title?: string;
      reviewer?: string;
      findings: FindingId[];
    }
  | {
      type: "cases-reported";
      cases: CaseResult[];
      nothingToRun: boolean;
      couldNotRun?: string;
      commands?: Commands;
    }
  | { type: "finding-raised"; finding: RaisedFinding; held: boolean }
  /** What an open finding from the proof stands for has changed. */
  | { type: "finding-revised"; finding: FindingId; change: Partial<RaisedFinding> }
  | { type: "finding-judged"; finding: FindingId; fixed: boolean; evidence: string }
  | { type: "finding-noted"; finding: FindingId; note: string; unchanged?: true }
  | { type: "finding-held"; finding: FindingId }
  /** `asksApproval`: it stood in the result's way, and closing it is not yet an approval. */
  | { type: "finding-resolved"; finding: FindingId; asksApproval?: true }
  | { type: "finding-reopened"; finding: FindingId; reply?: string }
  /** Only a comment that has not been sent is edited. */
  | { type: "comment-edited"; finding: RaisedFinding }
  /** `commit` is what a person reviewed; it is absent when the changes come from the forge. */
  | { type: "changes-requested"; findings: FindingId[]; commit?: Sha; awaitsFixer?: true }
  | { type: "run-dropped" }
  | { type: "fix-assigned"; work: TaskId; findings: FindingId[] }
  | { type: "approved"; commit: Sha; overrode: FindingId[] };

/** A past-tense fact. Stored for good, so types and optional fields are only ever added. */
export type RunEvent =
  | RunStarted
  | LifeEvent
  | PlanningEvent
  | GraphEvent
  | WorkEvent
  | CandidateEvent
  | MessageEvent
  | TrainEvent
  | ReviewEvent
  | NoteEvent
  | PullRequestEvent
  | PoolEvent
  | LockstepEvent
  | ClientEvent
  | FleetEvent;

/** An event with its place in the log (from 1), its time, and who asked for it if anyone did. */
export type Recorded<Event = RunEvent> = Event & { seq: number; at: number; by?: string };
