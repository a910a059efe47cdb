import type { Access } from "@/lib/agents/permissions";
import type { EventReader, Fault } from "@/lib/agents/streams/fact";
import type { Role } from "@/lib/config/settings";
import { onlyLooks } from "@/lib/run/attempts/roles";
import type { Conversation, Line } from "@/server/agents/conversation";
import type { AgentRequest } from "@/server/agents/request";
import type { Variables } from "@/server/process/environment";

export interface Launch {
  access: Access;
  role: Role;
  model: string | null;
  session: string | null;
  cwd: string;
  worktree: string;
  extraFolders: string[];
  prompt: string;
  promptFile: string;
  env: Variables;
}

/** A process that ended before the model had answered. */
export interface FalseStart {
  /** Its error and its last output. */
  said: string;
  hadSession: boolean;
  /** It spoke, and was to resume a session, which it may not know. */
  mayLackSession: boolean;
}

export interface Adapter {
  invocation(launch: Launch): { args: string[]; env?: Record<string, string> };
  /** For a CLI that is given its prompt, and then only prints events. */
  readEvent?: EventReader;
  /** For a CLI that listens on stdin as it works. One with neither prints plain text. */
  converse?(line: Line, launch: Launch): Conversation;
  /** For a version of it, or a script in front of it, that takes only a prompt. */
  older?: { adapter: Adapter; isNeeded(falseStart: FalseStart): boolean };
  /** Finds a failure in the last words of a CLI that reports success regardless. */
  faultInText?(text: string): Fault | null;
  /** What it prints when it dies at the start because another copy of it was starting too. */
  startupClash?: RegExp;
}

/** A tester builds and starts the app, so it writes; its worktree is thrown away. */
export function accessFor({ permissions, role, readOnly }: AgentRequest): Access {
  if (permissions === "full") return "full";
  if (role === "tester") return "write";
  return readOnly || onlyLooks(role) ? "read" : "write";
}

/** The folders to open besides the working folder, which may be only a part of the worktree. */
export function otherFolders({ cwd, worktree, extraFolders }: Launch): string[] {
  return cwd === worktree ? extraFolders : [worktree, ...extraFolders];
}

export function option(flag: string, value: string | null): string[] {
  return value === null ? [] : [flag, value];
}
