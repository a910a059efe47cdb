import { readCodexEvent } from "@/lib/agents/streams/codex";
import { type Adapter, type Launch, option, otherFolders } from "@/server/agents/adapters/adapter";
import { CodexConversation } from "@/server/agents/adapters/codex-conversation";
import { childEnvironment } from "@/server/process/environment";

const MODES = { read: null, write: "workspace-write", full: "danger-full-access" };

/** Null for a reader, which gets a profile. Chromium cannot start in its sandbox on macOS. */
export function sandboxMode(
  { access, role }: Pick<Launch, "access" | "role">,
  platform = process.platform,
): string | null {
  return MODES[role === "tester" && platform === "darwin" ? "full" : access];
}

/**
 * Only a permission profile can open single folders in a read-only sandbox. A Codex that ignores
 * the profile falls back on `sandbox_mode`, and so writes nothing.
 */
function readOnlyExcept(folders: string[]): string[] {
  const rules = ['":root"="read"', ...folders.map((folder) => `${JSON.stringify(folder)}="write"`)];
  return [
    'sandbox_mode="read-only"',
    'default_permissions="weft"',
    `permissions.weft.filesystem={${rules.join(",")}}`,
  ];
}

function sandbox(launch: Launch): string[] {
  const mode = sandboxMode(launch);
  if (mode === null) return readOnlyExcept(launch.extraFolders);
  // Without the network nothing can listen even on loopback: no app, and few test suites.
  return [`sandbox_mode="${mode}"`, "sandbox_workspace_write.network_access=true"];
}

function settings(launch: Launch, ...more: string[]): string[] {
  return ['approval_policy="never"', ...sandbox(launch), ...more].flatMap((each) => ["-c", each]);
}

const codexExec: Adapter = {
  readEvent: readCodexEvent,
  invocation: (launch) => ({
    args: [
      ...["exec", "--json", ...settings(launch)],
      ...option("--sandbox", sandboxMode(launch)),
      ...(launch.access === "write" ? otherFolders(launch) : []).flatMap((folder) => [
        "--add-dir",
        folder,
      ]),
      ...option("--model", launch.model),
      ...option("resume", launch.session),
      "-",
    ],
  }),
};

export const codex: Adapter = {
  converse: (line, launch) => new CodexConversation(line, launch, sandboxMode(launch)),
  older: {
    adapter: codexExec,
    isNeeded: ({ hadSession, mayLackSession }) => !hadSession && !mayLackSession,
  },
  invocation(launch) {
    // The server ignores an exported key and must log in with it, which must not be stored.
    const hasKey = Boolean(childEnvironment(launch.env).CODEX_API_KEY);
    const login = hasKey ? ['cli_auth_credentials_store="ephemeral"'] : [];
    return { args: ["app-server", ...settings(launch, ...login)] };
  },
};
