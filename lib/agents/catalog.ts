export type BuiltInName = "claude" | "codex" | "opencode" | "qwen" | "aider";

export interface BuiltInAgent {
  name: BuiltInName;
  label: string;
  program: string;
  installCommand: string;
  loginCommand: string;
  reportsCost: boolean;
  /** What it keeps to itself until an attempt ends. */
  reportsAtEnd?: string;
  /** `false` judges its work by exit code and diff. */
  resultBlock: boolean;
  /** The command with which a person takes over a session, in its worktree. */
  interactiveResume(session: string): string[] | null;
}

/** In the order in which they are looked for on PATH. */
export const BUILT_IN_AGENTS: readonly BuiltInAgent[] = [
  {
    name: "claude",
    label: "Claude Code",
    program: "claude",
    installCommand: "npm install -g @anthropic-ai/claude-code",
    loginCommand: "claude auth login",
    reportsCost: true,
    reportsAtEnd: "its cost and its output tokens",
    resultBlock: true,
    interactiveResume: (session) => ["claude", "--resume", session],
  },
  {
    name: "codex",
    label: "Codex",
    program: "codex",
    installCommand: "npm install -g @openai/codex",
    loginCommand: "codex login",
    reportsCost: false,
    reportsAtEnd: "its tokens",
    resultBlock: true,
    interactiveResume: (session) => ["codex", "resume", session],
  },
  {
    name: "opencode",
    label: "OpenCode",
    program: "opencode",
    installCommand: "npm install -g opencode-ai",
    loginCommand: "opencode auth login",
    reportsCost: true,
    resultBlock: true,
    interactiveResume: (session) => ["opencode", "--session", session],
  },
  {
    name: "qwen",
    label: "Qwen Code",
    program: "qwen",
    installCommand: "npm install -g @qwen-code/qwen-code",
    loginCommand: "qwen",
    reportsCost: false,
    resultBlock: true,
    interactiveResume: (session) => ["qwen", "--resume", session],
  },
  {
    name: "aider",
    label: "Aider (untested)",
    program: "aider",
    installCommand: "python -m pip install aider-install && aider-install",
    loginCommand: "aider",
    reportsCost: false,
    resultBlock: false,
    interactiveResume: () => null,
  },
];

export function builtInAgent(name: string): BuiltInAgent | undefined {
  return BUILT_IN_AGENTS.find((agent) => agent.name === name);
}
