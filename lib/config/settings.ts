import type { SandboxSettings } from "@/lib/sandbox/mode";

export const ROLES = [
  "worker",
  "resolver",
  "reviewer",
  "tester",
  "fixer",
  "planner",
  "judge",
] as const;
export type Role = (typeof ROLES)[number];

export const MOST_CANDIDATES = 10;

export const APPLY_MODES = ["commits", "squash", "uncommitted", "none"] as const;
export type ApplyMode = (typeof APPLY_MODES)[number];

/** Any program as an agent. */
export interface CustomProvider {
  command: string[];
  /** `false` judges its work by exit code and diff. */
  resultBlock?: boolean;
  /** It speaks the Agent Client Protocol on stdin and stdout. */
  acp?: boolean;
}

export interface AgentChoice {
  provider?: string;
  model?: string;
}

/** The mildest finding that goes to the fixer. */
export type BlockAt = "major" | "blocker" | "never";

/** A code reviewer of the user's own. */
export interface Reviewer extends AgentChoice {
  id: string;
  instructions: string;
  /** Globs of the files that it reads; by default all. A leading `!` leaves files out. */
  files?: string[];
  blockAt?: BlockAt;
}

/** An entry of a reviewers file, where the id `tester` is the live tester's. */
export interface FileReviewer extends Reviewer {
  name: string;
  /** The file at the repository's root that it follows, if that exists. */
  guide: { name: string; text: string } | null;
}

/** In seconds, not counting machine sleep. */
export interface Timeouts {
  agent: number;
  idle: number;
  gate: number;
  signing: number;
  lease: number;
  notify: number;
  preview: number;
}

/** A run's settings with every default filled in. Frozen in its log, so fields are only added. */
export interface Settings extends SandboxSettings {
  setup: string[];
  /** Globs of the files that `setup` depends on. Null leaves that to each command. */
  setupInputs: string[] | null;
  validate: string[];
  /** Gate commands whose failure is shown but blocks nothing. */
  advisory: string[];
  allowRedBase: boolean;
  gateRetries: number;
  validateAt: "task" | "end";
  concurrency: number;
  gateConcurrency: number;
  /** Someone set `gateConcurrency`, so it holds for all of the repository's runs together. */
  sharesGates: boolean;
  /** The runs that name the same group have this many agents between them. */
  group: { name: string; agents: number } | null;
  attempts: number;
  /** `false` tells agents to decide by themselves. A planner may still ask. */
  questions: boolean;
  /** A number stops an agent after that many rounds of the same calls, whatever they gave. */
  loopDetection: boolean | number;
  /** How many times each task is built side by side. */
  candidates: number;
  /** The candidates take these in turn. With none, each has the agent that its task would. */
  candidateProviders: string[];
  fixPasses: number;
  /** How often an agent may be sent to one pull request unasked, in its whole life. */
  prRounds: number;
  /** `false` skips the reviewer and the tester, and keeps the final gate. */
  review: boolean;
  /** `false` does the same for the round on a batch's joined result only. */
  jointReview: boolean;
  reviewers: Reviewer[];
  /** The path that `--reviewers` gave. */
  reviewersFile: string | null;
  /** Those of a reviewers file, which take the place of the built-in reviewer and tester. */
  fileReviewers: FileReviewer[] | null;
  humanReview: boolean;
  /** `false` turns off the two extra runs that test the tests. */
  proof: boolean;
  apply: ApplyMode;
  /** A shell command that gets the path of a commit message, and may reject it. */
  commitCheck: string | null;
  /** Null leaves it to git's `format.signOff`. */
  signOff: boolean | null;
  /** Null when no agent was named or found; only `command` tasks can run then. */
  provider: string | null;
  model: string | null;
  providers: Record<string, CustomProvider>;
  roles: Partial<Record<Role, AgentChoice & { attempts?: number }>>;
  /** `full` lifts the agents' own limits. The user sets it; a repository's config cannot. */
  permissions: "narrow" | "full";
  fallback: string[];
  budgetUsd: number | null;
  budgetTokens: number | null;
  timeouts: Timeouts;
  /** Globs of ignored files to copy into each worktree. */
  copy: string[];
  /** A shell command that runs when a run ends or needs someone. */
  notify: string | null;
  /** A shell command that serves the product on `WEFT_PORT`. */
  preview: string | null;
  /** Globs of files that may land although they look like junk or secrets. */
  allowFiles: string[];
}

export const DEFAULT_SETTINGS: Settings = {
  setup: [],
  setupInputs: null,
  validate: [],
  advisory: [],
  allowRedBase: false,
  gateRetries: 1,
  validateAt: "task",
  concurrency: 3,
  gateConcurrency: 3,
  sharesGates: false,
  group: null,
  attempts: 3,
  questions: true,
  loopDetection: true,
  candidates: 1,
  candidateProviders: [],
  fixPasses: 3,
  prRounds: 3,
  review: true,
  jointReview: true,
  reviewers: [],
  reviewersFile: null,
  fileReviewers: null,
  humanReview: false,
  proof: true,
  apply: "commits",
  commitCheck: null,
  signOff: null,
  provider: null,
  model: null,
  providers: {},
  roles: {},
  permissions: "narrow",
  fallback: [],
  budgetUsd: null,
  budgetTokens: null,
  timeouts: {
    agent: 3600,
    idle: 900,
    gate: 1800,
    signing: 30,
    lease: 120,
    notify: 30,
    preview: 120,
  },
  copy: [],
  notify: null,
  preview: null,
  allowFiles: [],
  sandbox: null,
  defaultSandbox: null,
  allowWrite: [],
  allowRead: [],
};

/** Settings from a log lack those that were added since it was written. */
export function withDefaults(stored: Settings): Settings {
  const timeouts = { ...DEFAULT_SETTINGS.timeouts, ...stored.timeouts };
  return { ...DEFAULT_SETTINGS, ...stored, timeouts };
}
