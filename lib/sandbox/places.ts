// Where programs keep things. A path starts with `~`, or with a variable from DEFAULTS.

export type Environment = Readonly<Record<string, string | undefined>>;

const DEFAULTS: Record<string, string> = {
  XDG_CONFIG_HOME: "~/.config",
  XDG_CACHE_HOME: "~/.cache",
  XDG_DATA_HOME: "~/.local/share",
  XDG_STATE_HOME: "~/.local/state",
  ZDOTDIR: "~",
  GIT_CONFIG_GLOBAL: "~/.gitconfig",
  npm_config_cache: "~/.npm",
  PNPM_HOME: "$XDG_DATA_HOME/pnpm",
  CARGO_HOME: "~/.cargo",
  GOPATH: "~/go",
  GOMODCACHE: "$GOPATH/pkg/mod",
  GRADLE_USER_HOME: "~/.gradle",
  CLAUDE_CONFIG_DIR: "~/.claude",
  CODEX_HOME: "~/.codex",
  COPILOT_HOME: "~/.copilot",
  GEMINI_CLI_HOME: "~",
  GNUPGHOME: "~/.gnupg",
  GH_CONFIG_DIR: "$XDG_CONFIG_HOME/gh",
  DOCKER_CONFIG: "~/.docker",
  KUBECONFIG: "~/.kube",
  CLOUDSDK_CONFIG: "$XDG_CONFIG_HOME/gcloud",
  GOOGLE_APPLICATION_CREDENTIALS: "$CLOUDSDK_CONFIG",
  AWS_SHARED_CREDENTIALS_FILE: "~/.aws",
  NETRC: "~/.netrc",
};

export function expand(place: string, home: string, env: Environment): string {
  const [, start = "", rest = ""] = /^(~|\$\w+)(.*)$/.exec(place) ?? [];
  if (!start) return place;
  if (start === "~") return home + rest;
  const value = env[start.slice(1)];
  if (value?.startsWith("/")) return value + rest;
  return expand((DEFAULTS[start.slice(1)] ?? "~") + rest, home, env);
}

function within(folder: string, names: string): string[] {
  return names.split(" ").map((name) => `${folder}/${name}`);
}

/** What is in these later runs as the user, outside any sandbox. */
export const START_UP_FILES = [
  ...within("~", ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases"),
  ...within("~", ".kshrc .cshrc .tcshrc .login .zshenv"),
  ...within("$ZDOTDIR", ".zshenv .zprofile .zshrc .zlogin .zlogout"),
  ...within("$XDG_CONFIG_HOME", "fish/config.fish fish/conf.d nushell git"),
  "$GIT_CONFIG_GLOBAL",
  "~/.gitconfig",
  "~/.ssh",
];

/** Each tool's package caches. A missing one is made only if its tool is installed. */
export const CACHES: Record<string, string[]> = {
  sh: ["$XDG_CACHE_HOME"],
  npm: ["$npm_config_cache"],
  pnpm: ["$PNPM_HOME/store", "$XDG_STATE_HOME/pnpm"],
  yarn: ["~/.yarn/berry"],
  bun: ["~/.bun/install/cache"],
  cargo: within("$CARGO_HOME", "registry git"),
  go: ["$GOMODCACHE", "$GOPATH/pkg/sumdb"],
  mvn: within("~/.m2", "repository wrapper"),
  java: within("$GRADLE_USER_HOME", "caches wrapper daemon native .tmp"),
  dotnet: ["~/.nuget/packages"],
  dart: ["~/.pub-cache"],
};

export const MAC_CACHES = ["~/Library/Caches", "~/Library/pnpm/store"];

export interface AgentState {
  /** Its sessions and its login. */
  folders: string[];
  /** Settings, hooks and instructions, which the agent obeys when the user next starts it. */
  settings: string[];
  /** Hidden from every process but the agent's own. */
  logins: string[];
}

/** By the name of the agent's program. */
export const AGENT_STATE: Record<string, AgentState> = {
  claude: {
    folders: ["$CLAUDE_CONFIG_DIR"],
    settings: within(
      "$CLAUDE_CONFIG_DIR",
      "settings.json settings.local.json CLAUDE.md hooks commands agents skills plugins local",
    ),
    logins: ["$CLAUDE_CONFIG_DIR/.credentials.json"],
  },
  codex: {
    folders: ["$CODEX_HOME"],
    settings: within("$CODEX_HOME", "config.toml hooks.json AGENTS.md rules prompts"),
    logins: ["$CODEX_HOME/auth.json"],
  },
  opencode: {
    folders: ["$XDG_DATA_HOME/opencode", "$XDG_STATE_HOME/opencode", "$XDG_CONFIG_HOME/opencode"],
    settings: within(
      "$XDG_CONFIG_HOME/opencode",
      "opencode.json opencode.jsonc config.json AGENTS.md plugin plugins tool tools agent agents",
    ),
    logins: ["$XDG_DATA_HOME/opencode/auth.json"],
  },
  qwen: {
    folders: ["~/.qwen"],
    settings: within("~/.qwen", "settings.json QWEN.md commands extensions"),
    logins: ["~/.qwen/oauth_creds.json"],
  },
  gemini: {
    folders: ["$GEMINI_CLI_HOME/.gemini"],
    settings: within(
      "$GEMINI_CLI_HOME/.gemini",
      "settings.json GEMINI.md commands extensions hooks skills agents policies",
    ),
    logins: ["$GEMINI_CLI_HOME/.gemini/oauth_creds.json"],
  },
  copilot: {
    folders: ["$COPILOT_HOME"],
    settings: within(
      "$COPILOT_HOME",
      "settings.json mcp-config.json copilot-instructions.md hooks agents skills extensions installed-plugins",
    ),
    logins: [],
  },
  aider: { folders: ["~/.aider"], settings: [], logins: [] },
};

export interface Credential {
  places: string[];
  /** Withheld for as long as the first of the places is hidden. */
  variables?: RegExp;
}

export const CREDENTIALS: Credential[] = [
  { places: ["~/.ssh"] },
  {
    places: ["~/.aws", "$AWS_SHARED_CREDENTIALS_FILE"],
    variables: /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$/,
  },
  { places: ["~/.azure"], variables: /^(AZURE|ARM)_CLIENT_SECRET$/ },
  { places: ["$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS"] },
  { places: ["$GH_CONFIG_DIR"], variables: /^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/ },
  { places: ["$XDG_CONFIG_HOME/glab-cli"], variables: /^GITLAB_(ACCESS_)?TOKEN$/ },
  {
    places: [
      ...["$GNUPGHOME", "$DOCKER_CONFIG", "$KUBECONFIG", "$NETRC", "~/.kube", "~/.netrc"],
      ...within("~", ".git-credentials .pgpass .pypirc .vault-token .password-store .oci"),
      ...within("~", ".gem/credentials .terraform.d/credentials.tfrc.json"),
      ...within("$CARGO_HOME", "credentials credentials.toml"),
      ...within("$XDG_CONFIG_HOME", "git/credentials hub doctl rclone op"),
      ...within("$XDG_DATA_HOME", "keyrings kwalletd"),
      "$XDG_CACHE_HOME/huggingface/token",
    ],
  },
  {
    places: [
      ...within("~", ".mozilla .thunderbird snap/firefox snap/chromium .var/app"),
      ...within(
        "$XDG_CONFIG_HOME",
        "mozilla google-chrome google-chrome-beta chromium BraveSoftware microsoft-edge vivaldi opera",
      ),
      ...within("$XDG_CACHE_HOME", "mozilla google-chrome chromium"),
      ...within("~/Library", "Safari Cookies"),
      ...within("~/Library/Application Support", "Google/Chrome Chromium Firefox BraveSoftware"),
      "~/Library/Application Support/Microsoft Edge",
    ],
  },
];

/** They name sockets that `strict` closes, so a program had better not count on them. */
export const SOCKET_VARIABLES =
  /^(SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|TMUX)$/;
