import type { Mailbox } from "@/lib/agents/letters";
import type { Usage } from "@/lib/agents/report";
import type { CustomProvider, Role } from "@/lib/config/settings";
import type { Variables } from "@/server/process/environment";
import type { Enclosure } from "@/server/process/supervise";

export interface AgentRequest {
  provider: string;
  /** Any program, in place of a built-in adapter. */
  custom: CustomProvider | null;
  model: string | null;
  role: Role;
  readOnly: boolean;
  permissions: "narrow" | "full";
  /** The worktree, or a folder inside it. */
  cwd: string;
  worktree: string;
  /** Must stand on its own even when resuming, since the session may be gone. */
  prompt: string;
  /** Added to the inherited variables. */
  env: Variables;
  /** For the agent to read and write. Never under `.git`: Claude Code refuses to write there. */
  extraFolders: string[];
  /**
   * Only for a session that began in this worktree: elsewhere Codex edits the old one, and
   * OpenCode hangs. `usedSoFar` is the sum over the session's earlier attempts.
   */
  resume: { session: string; usedSoFar: Usage } | null;
  logFolder: string;
  marker: string;
  sandbox?: Enclosure;
  /** In seconds. */
  timeouts: { agent: number; idle: number };
  loopDetection?: boolean | number;
  mailbox?: Mailbox;
  /** Called before each of the agent's processes, with the texts of all the messages for it. */
  onStart?(start: { prompt: string; messages: string[]; isFirst: boolean }): void;
  onSession(session: string): void;
  /** All that this attempt has used so far, each time that changes. It must not throw. */
  onUsage?(usage: Usage): void;
}
