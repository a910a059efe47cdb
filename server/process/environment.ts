import { secretsIn } from "@/lib/agents/redact";
import { queueSecrets } from "@/lib/queue/address";
import { forgeSecrets } from "@/server/forge/connections";
import { shipped } from "@/server/paths";

const WEFT_SECRET = /^WEFT_(PASSWORD|QUEUE|QUEUE_FROM_FLAG|.*TOKEN)$/;

const OUTER_RUN = [
  "WEFT_RUN",
  "WEFT_TASK",
  "WEFT_PORT",
  "WEFT_ROLE",
  "WEFT_REVIEWER",
  "WEFT_CANDIDATE",
  "WEFT_ATTEMPT",
  "WEFT_CONTEXT",
  "WEFT_EVIDENCE",
  "WEFT_SOCKET",
];

/** Set inside git hooks and aliases; they would point a child's git at the user's checkout. */
const GIT_REPOSITORY = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_COMMON_DIR",
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_GRAFT_FILE",
  "GIT_SHALLOW_FILE",
  "GIT_NAMESPACE",
  "GIT_PREFIX",
  "GIT_QUARANTINE_PATH",
];

/** Listed by name, because the CLIs' login settings share these prefixes. */
const AGENT_NESTING = [
  "CLAUDECODE",
  "CLAUDE_PID",
  "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_CODE_CHILD_SESSION",
  "CLAUDE_CODE_MESSAGING_SOCKET",
  "CLAUDE_CODE_MESSAGING_TOKEN",
  "CODEX_THREAD_ID",
  "CODEX_SESSION_ID",
  "CODEX_CI",
  "CODEX_SANDBOX",
  "CODEX_SANDBOX_NETWORK_DISABLED",
  "OPENCODE",
  "OPENCODE_PID",
  "QWEN_CODE",
  "QWEN_CODE_SESSION_ID",
  "QWEN_CODE_PROJECT_DIR",
  "QWEN_CODE_LAUNCHER_PID",
  "QWEN_CODE_NO_RELAUNCH",
  "GEMINI_CLI",
  "GEMINI_CLI_IN_SHELL",
];

const WITHHELD = new Set([...OUTER_RUN, ...GIT_REPOSITORY, ...AGENT_NESTING]);

/** Npm sets these for a script of the package that it runs. The user's own settings stay. */
const OF_NPM_SCRIPT =
  /^(INIT_CWD|npm_(?!config_).*|npm_config_((local_|global_)?prefix|user_agent|node_gyp|npm_version|init_module|yes|call|package))$/;

/** Changes to the inherited variables. Undefined removes one. */
export type Variables = Record<string, string | undefined>;

/** Under `npm start`, PATH begins with the tools that Weft itself is built with. */
function withoutOwnTools(searchPath: string): string {
  const isOwn = (folder: string): boolean =>
    folder.endsWith("/node-gyp-bin") ||
    (process.env.npm_package_json === shipped("package.json") &&
      folder.endsWith("/node_modules/.bin") &&
      shipped("/").startsWith(folder.slice(0, -"node_modules/.bin".length))) ||
    folder === shipped("node_modules", ".bin");
  return searchPath
    .split(":")
    .filter((folder) => !isOwn(folder))
    .join(":");
}

/** The environment of an agent, a gate or a terminal: ours, less what is not theirs, plus `extra`. */
export function childEnvironment(extra: Variables): Record<string, string> {
  const isWithheld = (name: string): boolean =>
    WITHHELD.has(name) ||
    WEFT_SECRET.test(name) ||
    (process.env.npm_execpath !== undefined && OF_NPM_SCRIPT.test(name));
  const inherited: Variables = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !isWithheld(name)),
  );
  inherited.PATH &&= withoutOwnTools(inherited.PATH);
  // Inside OpenCode this holds the outer session's config; anywhere else it is the user's own.
  if (process.env.OPENCODE) delete inherited.OPENCODE_CONFIG_CONTENT;
  return Object.fromEntries(
    Object.entries({ ...inherited, ...extra }).filter(
      (entry): entry is [string, string] => entry[1] !== undefined,
    ),
  );
}

/** What must not reach a log: our own secrets, and those handed to the child. */
export function knownSecrets(extra: Variables = {}): string[] {
  return [
    ...secretsIn(process.env),
    ...secretsIn(extra),
    ...forgeSecrets(),
    ...queueSecrets(process.env.WEFT_QUEUE),
  ];
}
