import type { EventReader, Fault } from "@/lib/agents/streams/fact";
import type { AgentRequest } from "@/server/agents/request";
import type { Variables } from "@/server/process/environment";

/** What the agent may do to its worktree: only read it, also change it, or anything anywhere. */
export type Access = "read" | "write" | "full";

export interface Launch {
  access: Access;
  model: string | null;
  session: string | null;
  cwd: string;
  worktree: string;
  extraFolders: string[];
  promptFile: string;
  env: Variables;
}

export interface Adapter {
  invocation(launch: Launch): { args: string[]; env?: Record<string, string> };
  /** Null for a CLI that prints plain text. */
  readEvent: EventReader | null;
  /** Finds a failure in the output of a plain-text CLI that exits with 0 regardless. */
  faultInText?(text: string): Fault | null;
  /** What it prints when it dies at the start because another copy of it was starting too. */
  startupClash?: RegExp;
}

/** A tester builds and starts the app, so it writes; its worktree is thrown away. */
export function accessFor({ permissions, role, readOnly }: AgentRequest): Access {
  if (permissions === "full") return "full";
  if (role === "tester") return "write";
  return readOnly || role === "reviewer" || role === "planner" ? "read" : "write";
}

/** The folders to open besides the working folder, which may be only a part of the worktree. */
export function otherFolders({ cwd, worktree, extraFolders }: Launch): string[] {
  return cwd === worktree ? extraFolders : [worktree, ...extraFolders];
}

export function option(flag: string, value: string | null): string[] {
  return value === null ? [] : [flag, value];
}

/** What a reader may run where shell commands are allowed by name. */
export const READING_COMMANDS = [
  "git log",
  "git diff",
  "git show",
  "git status",
  "git blame",
  "git ls-files",
];
