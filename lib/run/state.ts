import type { Usage } from "@/lib/agents/report";
import type { AgentChoice, Role, Settings } from "@/lib/config/settings";
import type { PlanFormat, PlanSelection, Task, TaskId, TestCase } from "@/lib/plan/plan";
import type { TrialName } from "@/lib/proof/types";
import type { Failure } from "./attempts/failure";
import type { SetupTime } from "./attempts/setup-time";
import type { Candidate, CandidateWish, Contest } from "./candidates/types";
import type { Dispatch, Integration, RoleSession } from "./clients/types";
import type { PullRequest, Pushed } from "./delivery/types";
import type { Fleet } from "./fleet/types";
import type { AttemptId, FindingId, GateId, Sha } from "./ids";
import type { Joint } from "./joint/types";
import type { Lockstep, Membership } from "./lockstep/types";
import type { Notes } from "./notes/types";
import type { Planning, Request } from "./planning/types";
import type { Ceilings } from "./pool/types";
import type { Finding, Round } from "./review/types";
import type { ReadonlyTable } from "./table";

// The rest of Weft takes every part of a run from here.
export type * from "./ids";
export type * from "./review/types";

/** Edits kept in git: the difference from `base` to `head`. */
export interface Edits {
  base: Sha;
  head: Sha;
  files: string[];
}

/** Files copied from the user's checkout, so that no agent can change them. */
export interface Inputs {
  spec: { name: string; text: string } | null;
  reviewGuide: string | null;
  testingGuide: string | null;
  cases: TestCase[];
  /** What the repositories of a project agree on. */
  contract?: string;
}

/** Where a run came from; resume reads the same places again. */
export interface Origin {
  /** The root of the checkout it was started in. */
  checkout: string;
  /** Null on a detached HEAD. */
  startBranch: string | null;
  /** For a run that is one of a project's. */
  project?: Membership;
  /** Absolute paths; null for a run without that file. */
  planPath: string | null;
  specPath: string | null;
  format: PlanFormat;
  selection: PlanSelection;
  /** The runs with the same tasks that a resume with `--again` was told to disregard. */
  despite?: string[];
  /** Settings given by flag or form, which beat the config file. */
  overrides: Partial<Settings>;
  /** For a run that began with a text, in place of a plan. */
  request?: Request;
  /** Its pull request is opened once the result is applied. */
  opensPullRequest?: boolean;
  /** For a run that joins the results of others. */
  joint?: Joint;
  /** Its result goes into a joint run, which is where a person has their say. */
  isPart?: true;
}

/**
 * Everything an agent is sent to do is work: the user's tasks, and what Weft adds. A `merge` brings
 * in a target branch that moved. `task`, `fix` and `merge` ride the train. A `candidate` and a
 * `judge` have the `task` that they stand in for, with its id.
 */
export type WorkKind =
  "task" | "fix" | "merge" | "review" | "test" | "plan" | "candidate" | "judge";

export type Phase =
  | "pending"
  | "running"
  /** Its agent finished; it waits for its subtasks, a claim, or a person's `merge`. */
  | "ready"
  /** On the train. */
  | "landing"
  /** It asked for help. */
  | "blocked"
  | "failed"
  | "cancelled"
  | "done";

/** Who starts a task and who lands it: Weft by itself, or someone outside when they say so. */
export interface Control {
  starts: "auto" | "manual";
  lands: "auto" | "manual";
}

export const AUTOMATIC: Control = { starts: "auto", lands: "auto" };
export const MANUAL: Control = { starts: "manual", lands: "manual" };

/** How the log names the holder of an attempt that a person works on. */
export const PERSON = "a person";

/** How a run treats its target. */
export interface Policy {
  /** The `kind` of the stored run, and of its status. */
  name: "sealed" | "open";
  applies: "at-end" | "each-landing";
  reviews: "always" | "on-request";
  /** The target's new commits are taken in before anything starts or lands, not only at the end. */
  followsTarget: boolean;
}

export interface Work {
  id: TaskId;
  kind: WorkKind;
  task: Task;
  /** The task as the plan on disk last had it; null when it is not there. */
  planned: Task | null;
  /** Its brief changed, and no worker has started on the new one yet. */
  outdated: boolean;
  phase: Phase;
  control: Control;
  attempts: AttemptId[];
  /** The attempt whose result counts. Any other is superseded. */
  current: AttemptId | null;
  /** Attempts spent since the last resume, by role. */
  spent: Partial<Record<Role, number>>;
  /** The latest edits, from which the next attempt or the train goes on. */
  saved: Edits | null;
  /** It arrived with its edits made, and with these words about them. */
  brought?: { message: string; decisions: string[] };
  /** Why the last try did not land. */
  setback: Failure | null;
  /** The paths a resolver must settle; empty when none is needed. */
  conflicts: string[];
  question: string | null;
  answers: { question: string; answer: string }[];
  summary: string | null;
  /** The message for its commit. `attempt` is null for one that was given as an answer. */
  proposal: { text: string; attempt: AttemptId | null } | null;
  /** `commitCheck` rejected its message, and all that it needs is a new one: from whom. */
  rewording: { role: Role; byAgent: boolean } | null;
  /** How often an agent was asked for one since the last resume. */
  rewordings: number;
  /** The agent reported that nothing needed changing. */
  unchanged: boolean;
  /** Chosen on a retry; beats the task's and the role's. */
  agent: AgentChoice | null;
  /** A person turned the gate off for it. */
  skipGate: boolean;
  /** Its saved edits are gated on resume, before any agent starts. */
  recheck: boolean;
  /** The commit it landed as. */
  commit: Sha | null;
  /** The squash that has since taken the place of that commit. */
  squashedInto?: Sha;
  /** For a `merge`, the target's commit; for a `review` or `test`, the commit under review. */
  subject: Sha | null;
  /** For a `merge` of the pull request's branch, in place of the target. */
  pushed?: Pushed;
  /** For a `merge`, the earlier merge whose place it takes if that is still the branch's tip. */
  replaces?: Landing;
  /** For a `merge` that makes the branch one commit, in place of a `subject`: its parents. */
  squashOnto?: Sha[];
  /** It was joined to its parent, so the two are gated together and land as one commit. */
  joined: boolean;
  /** For a `review` by a reviewer of the user's own, its id. */
  reviewer?: string;
  /** The findings it was given to fix or to judge. */
  findings: FindingId[];
  cancelReason: string | null;
  /** For a task that has had candidates, oldest first. */
  contests?: readonly Contest[];
  /** A retry asked for candidates, and they have yet to start. */
  wish?: CandidateWish;
  candidate?: Candidate;
  dispatch: Dispatch | null;
  integration: Integration | null;
}

export type Outcome =
  | { kind: "done"; summary: string; unchanged: boolean }
  | { kind: "needs-help"; question: string }
  | { kind: "failed"; failure: Failure }
  /**
   * Stopped, lost with its driver, or held up by its provider: no attempt is spent. `isInDoubt`:
   * nobody can tell whether its agent got a message, so its session is not gone on with.
   */
  | { kind: "interrupted"; cause: Interruption; why: string; isInDoubt?: true };

export type Interruption = "stopped" | "login" | "lost" | ProviderPause["reason"];

/** Where an attempt's worktree starts. */
export type Start =
  | { kind: "fresh"; base: Sha }
  | { kind: "continue"; edits: Edits }
  /** The edits merged onto a newer commit, conflict markers and all. */
  | { kind: "merge"; edits: Edits; onto: Sha };

/** Where an attempt works, recorded before its agent starts so that recovery finds the edits. */
export interface Placement {
  worktree: string;
  /** The commit its edits are measured from. */
  base: Sha;
  /** The commit checked out: `base` with any earlier edits. */
  head: Sha;
  conflicts: string[];
}

export interface Attempt {
  id: AttemptId;
  work: TaskId;
  role: Role;
  /** 1, 2, … for this work and role. */
  number: number;
  /** Only an agent's attempt is run by Weft. The rest of its life is the same for all three. */
  by: "agent" | "person" | "client";
  /** Null for a `command` task, and for an attempt that is not an agent's. */
  provider: string | null;
  model: string | null;
  /** The name of the person or client; null for an agent. */
  holder: string | null;
  /** The remote worker that took it. */
  worker?: string;
  /** It was asked only for a new commit message, so it spends no attempt and its edits are left. */
  rewords?: true;
  start: Start;
  placement: Placement | null;
  setup?: SetupTime;
  session: string | null;
  startedAt: number;
  endedAt: number | null;
  outcome: Outcome | null;
  /** It failed, but the service turned out to be the cause, so it is not among those spent. */
  refunded?: true;
  /** Why the train turned its edits away. */
  rejection: Failure | null;
  edits: Edits | null;
  usage: Usage;
}

/** Whom a message is for: the agents of one piece of work, or every agent in a role. */
export type Addressee = { work: TaskId } | { role: Role };

export interface Message {
  id: string;
  to: Addressee;
  text: string;
  at: number;
  /** The attempts that it was meant for and that were under way when it was sent. */
  sentDuring: readonly AttemptId[];
  /** On record before an agent can have it, where `deliveredTo` is on record only after. */
  handedTo: readonly AttemptId[];
  deliveredTo: readonly AttemptId[];
}

export type Build =
  | { onto: Sha; kind: "commit"; commit: Sha }
  | { onto: Sha; kind: "conflict"; paths: string[] }
  | { onto: Sha; kind: "fault"; message: string };

/** Finished work on the train. */
export interface Car {
  work: TaskId;
  /** The parent task it lands into; null for the run's branch. */
  into: TaskId | null;
  build: Build | null;
  gate: GateId | null;
}

/** `branch` checks commits that someone else put on the run's branch. A trial lands nothing. */
export type GatePurpose = "base" | "car" | "final" | "branch" | "candidate" | TrialName;

export type GateResult =
  /** `warnings` are the advisory commands that failed. A remote worker names the `tree` it tested. */
  | {
      kind: "passed";
      flaky: boolean;
      warnings: string[];
      tree?: Sha;
      /** Of the base: whether it passed with `CI` set. Older runs never set it. */
      ci?: boolean;
    }
  /** `beside` other gates, which may be the cause; `ofMessage` if `commitCheck` is what failed. */
  | {
      kind: "failed";
      command: string;
      cause: string;
      tail: string;
      tree?: Sha;
      beside?: true;
      ofMessage?: true;
    }
  /** No longer needed, or lost with its process; it blames nobody. */
  | { kind: "dropped"; lostWorker?: true };

export interface Gate {
  id: GateId;
  purpose: GatePurpose;
  work: TaskId | null;
  commit: Sha;
  commands: string[];
  /** Judges the commit's message, before the commands. */
  commitCheck?: string;
  startedAt: number;
  endedAt: number | null;
  result: GateResult | null;
  /** It repeats one that failed beside others, and nothing starts meanwhile. */
  alone?: true;
  /** The gates that ran at some time while it did. Empty again once it has ended. */
  company: readonly GateId[];
  setup?: SetupTime;
  /** The remote worker that took it. */
  worker?: string;
}

export interface Landing {
  work: TaskId;
  commit: Sha;
  parent: Sha;
  at: number;
}

/** Something outside the log that stops the run until a person acts. */
export interface Hold {
  kind: "branch" | "apply" | "login" | "signing" | "forge";
  message: string;
  hint: string;
  /** Git itself failed. */
  isFault?: true;
  /** Its cause may pass, so it is lifted at this time without anyone's word. */
  until?: number;
  /** The forge was down or busy, so the next look at the pull request tries again. */
  isPassing?: true;
}

export interface ProviderPause {
  reason: "usage-limit" | "overloaded" | "silent" | "unreachable" | "outage" | "no-credit";
  until: number;
  message: string;
  /** When another run met it, if this one has only heard of it. */
  metAt?: number;
}

export interface Run {
  id: string;
  policy: Policy;
  /** The number of the last event folded in. */
  seq: number;
  startedAt: number;
  updatedAt: number;
  origin: Origin;
  settings: Settings;
  inputs: Inputs;
  branch: string;
  target: string;
  base: Sha;
  /** The newest commit on the run's branch. */
  tip: Sha;
  /** The result's diff is measured from here: the base, or the target once it is merged in. */
  diffBase: Sha;
  /** The target's newest commit that the run has taken up or given it; null if unknown. */
  targetSeen: Sha | null;
  /** Commits on the branch that no gate has seen, such as someone else's, until they pass. */
  foreign: { gate: GateId | null } | null;
  /** Null unless a planner writes its plan. */
  planning: Planning | null;
  /** In plan order. */
  work: ReadonlyTable<Work>;
  /** The user's tasks. It is replaced only when the graph changes, so it serves as a cache key. */
  tasks: readonly Task[];
  /** The tasks that were in its plan on disk, and are no longer. */
  removed: readonly TaskId[];
  /** Counts changes to the graph. */
  revision: number;
  attempts: ReadonlyTable<Attempt>;
  gates: ReadonlyTable<Gate>;
  /** Attempts and gates that have not ended. */
  liveAttempts: readonly AttemptId[];
  liveGates: readonly GateId[];
  /** One has failed only because of the others. */
  gatesTakeTurns: boolean;
  train: readonly Car[];
  /** Recorded before the branch moves, so that recovery knows what to look for. */
  announced: { work: TaskId; commit: Sha; onto: Sha } | null;
  landings: readonly Landing[];
  rounds: readonly Round[];
  findings: ReadonlyTable<Finding>;
  notes: Notes;
  /** Fix passes since the last resume or request for changes. */
  fixPassesSpent: number;
  /** An open run is reviewed only on request. */
  reviewRequested: boolean;
  approval: { commit: Sha; overrode: FindingId[]; at: number } | null;
  pullRequest: PullRequest | null;
  roleSession: RoleSession | null;
  /** Null when its agents and gates run on the driver's machine. */
  fleet: Fleet | null;
  /** What its driver last found to be in the way, of the limits that runs share. */
  ceilings: Ceilings;
  /** Someone outside saw the target move, and waits for the driver to take it in. */
  targetUnchecked: boolean;
  /** What a person said of the result, and of which commit, oldest first. */
  humanReviews: readonly { verdict: "changes-requested" | "approved"; commit: Sha; at: number }[];
  /** A person closed an unfixed finding that held the result up, and has yet to approve it. */
  awaitsApproval: boolean;
  /** A person gave the result up. Nothing moves until a resume. */
  dropped: boolean;
  applied: { commit: Sha; mode: Settings["apply"]; at: number } | null;
  /** It matters only to a run of a project. */
  lockstep: Lockstep;
  holds: readonly Hold[];
  pauses: ReadonlyTable<ProviderPause>;
  /** What was said to its agents with `weft tell`, oldest first. */
  messages: readonly Message[];
  /** Things the user should know that stop nothing. */
  notices: readonly { text: string; work: TaskId | null; at: number }[];
  /** The keys of the alerts that the `notify` command was run for. */
  alerted: readonly string[];
  /** The keys of the needs that a person has taken off their list. */
  dismissedNeeds: readonly string[];
  /** The sum of the known costs of the attempts that have ended; null when none is known. */
  costUsd: number | null;
  /** The part of `costUsd` from before the budget was last renewed. */
  settledCostUsd: number;
  /** The input and output tokens of the attempts that have ended since then. */
  spentTokens: number;
  /** The last driver to start. Whether it is alive is for its lock to say. */
  driverPid: number | null;
  /** Why that driver gave up, if it did. */
  driverFault: string | null;
  /** How often a watch has replaced a driver that died, since the last resume. */
  revivals: number;
  stopRequested: boolean;
}
