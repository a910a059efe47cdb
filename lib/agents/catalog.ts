export type BuiltInName = "claude" | "codex" | "opencode" | "qwen" | "aider" | "gemini" | "copilot";

/** How an agent is paid for. */
export interface Account {
  program: string;
  loginCommand: string;
  /** Exported, the first of these takes the place of its login. */
  keys: string[];
}

export interface BuiltInAgent extends Account {
  name: BuiltInName;
  label: string;
  installCommand: string;
  reportsTokens: boolean;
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
    keys: ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"],
    reportsTokens: true,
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
    keys: ["CODEX_API_KEY"],
    reportsTokens: true,
    reportsCost: false,
    resultBlock: true,
    interactiveResume: (session) => ["codex", "resume", session],
  },
  {
    name: "opencode",
    label: "OpenCode",
    program: "opencode",
    installCommand: "npm install -g opencode-ai",
    loginCommand: "opencode auth login",
    keys: [],
    reportsTokens: true,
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
    keys: [],
    reportsTokens: true,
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
    keys: [],
    reportsTokens: false,
    reportsCost: false,
    resultBlock: false,
    interactiveResume: () => null,
  },
  {
    name: "gemini",
    label: "Gemini CLI",
    program: "gemini",
    installCommand: "npm install -g @google/gemini-cli",
    loginCommand: "gemini",
    keys: [],
    reportsTokens: true,
    reportsCost: false,
    reportsAtEnd: "its tokens",
    resultBlock: true,
    interactiveResume: (session) => ["gemini", "--resume", session],
  },
  {
    name: "copilot",
    label: "Copilot CLI",
    program: "copilot",
    installCommand: "npm install -g @github/copilot",
    loginCommand: "copilot login",
    keys: ["COPILOT_PROVIDER_API_KEY", "COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"],
    reportsTokens: true,
    reportsCost: false,
    reportsAtEnd: "its tokens",
    resultBlock: true,
    interactiveResume: (session) => ["copilot", `--resume=${session}`],
  },
];

export function builtInAgent(name: string): BuiltInAgent | undefined {
  return BUILT_IN_AGENTS.find((agent) => agent.name === name);
}
